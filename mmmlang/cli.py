"""The `mmm` command. Each subcommand imports only what it needs, so that it starts quickly."""

import argparse
import atexit
import gc
import sys
from collections.abc import Callable, Sequence
from typing import Any

from mmmlang import __version__, streams
from mmmlang.errors import MmmError, Source, one_of

_USAGE = """\
mmm                                    start the REPL, or run piped input as a script
       mmm FILE [name=value ...] [--seed N]   run a script; name=value overrides an assignment
       mmm -i FILE [name=value ...]           run a script, and stay in the REPL
       mmm -e CODE [name=value ...]           run code, and print its last expression
       mmm check FILE...                      report errors and warnings without running
       mmm ir FILE                            print what a file compiles to
       mmm generate COUNT ORDER STRING        sample a transition string (athenaCL's AUmg)
       mmm analyze ORDER VALUE...             learn a transition string (athenaCL's AUma)"""


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        streams.leave_ascii_locale()
        atexit.register(gc.freeze)  # a last collection over numba's objects would take 0.2 s
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    streams.prepare()
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
        return status
    except MmmError as error:
        _report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0
    finally:
        streams.flush_or_discard()


def _dispatch(arguments: list[str]) -> int:
    command = _COMMANDS.get(arguments[0]) if arguments else None
    try:
        return command(arguments[1:]) if command else _run(arguments)
    except SystemExit:  # argparse has printed, perhaps the help or the version
        sys.stdout.flush()
        raise


def _report(error: MmmError) -> None:
    streams.flush_or_discard()
    print(f"error: {error}", file=sys.stderr)


def _number(kind: Callable[[str], Any], what: str, least: int = 0) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            if least <= (number := kind(text)) < float("inf"):
                return number
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {what}, {least} or more")

    return convert


_whole = _number(int, "a whole number")


def _source(path: str) -> Source:
    from pathlib import Path

    from mmmlang.formats.files import read_source, source_in

    return source_in(sys.stdin.buffer, "<stdin>") if path == "-" else read_source(Path(path))


def _run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mmm", _USAGE, "A small language for Markov models.")
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("-e", dest="code", help="run this code instead of a file")
    parser.add_argument("-i", dest="stay", action="store_true", help="stay in the REPL afterwards")
    parser.add_argument("--seed", type=_whole, metavar="N", help="make the run repeatable")
    jobs = _number(int, "a whole number", 1)
    parser.add_argument("--jobs", type=jobs, metavar="N", help="use N cores, not all of them")
    parser.add_argument("--cluster", metavar="ADDRESS", help="send large jobs to a Dask scheduler")
    parser.add_argument("--version", action="version", version=f"mmm {__version__}")
    options = parser.parse_intermixed_args(arguments)
    words = options.words
    source = None
    if options.code is not None:
        source = Source("<code>", options.code)
    elif words:
        source = _source(words.pop(0))
    given = _overrides(words, source, parser) if source else {}

    from mmmlang.connection import using_workers

    with using_workers(options.jobs, options.cluster):
        _run_source(source, given, options)
    return 0


def _run_source(source: Source | None, given: dict[str, Any], options: argparse.Namespace) -> None:
    if (options.stay or source is None) and sys.stdin.isatty():
        from mmmlang.repl.loop import interact

        interact(options.seed, source, given)
        return

    from mmmlang.music.live.stage import play_out
    from mmmlang.registry import all_verbs
    from mmmlang.session import Session
    from mmmlang.syntax.words import is_transition_string

    session = Session(options.seed)

    def run(script: Source, shows_value: bool = False) -> None:
        value = session.run(script, given if script is source else None)
        if value is not None and (shows_value or is_transition_string(script.text)):
            all_verbs()["print"].function(value)

    if source is not None:
        run(source, shows_value=options.code is not None)
    if source is None or options.stay:
        run(_source("-"))
    sys.stdout.flush()
    play_out()


def _overrides(words: list[str], source: Source, parser: argparse.ArgumentParser) -> dict[str, Any]:
    from mmmlang.compiler.overrides import first_assignments, override_value

    assigned = first_assignments(source) if words else {}
    given = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            parser.error(f"{word!r} is not name=value")
        if name not in assigned:
            hint = f" ({one_of(name, assigned)})" if assigned else ""
            parser.error(f"{source.name} has no top-level assignment to {name!r}{hint}")
        given[name] = override_value(text, assigned[name])
    return given


def _check(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "mmm check", description="Report errors, and likely mistakes in rules, without running."
    )
    parser.add_argument("files", nargs="+", metavar="FILE")
    files = parser.parse_args(arguments).files

    from mmmlang.session import warnings_of

    status = 0
    for path in files:
        try:
            for warning in warnings_of(_source(path)):
                print(f"warning: {warning}", file=sys.stderr)
        except MmmError as error:
            _report(error)
            status = 1
    return status


def _ir(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mmm ir", description="Print what a file compiles to.")
    parser.add_argument("file", metavar="FILE")
    source = _source(parser.parse_args(arguments).file)

    from mmmlang.ir.listing import listing_of
    from mmmlang.session import Session

    print(listing_of(Session().compile(source)))
    return 0


def _as_values(arguments: list[str]) -> list[str]:
    """Moves the options first, so that a value or key such as -2 or -a:{b=1} is not read as one."""
    options: list[str] = []
    values: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            values += words
        elif word in ("-h", "--help", "--seed") or word.startswith("--seed="):
            options += [word, next(words, "")] if word == "--seed" else [word]
        else:
            values.append(word)
    return [*options, "--", *values]


def _generate(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mmm generate", description="Sample a transition string.")
    parser.add_argument("count", type=_whole, metavar="COUNT")
    parser.add_argument("order", type=_number(float, "a number"), metavar="ORDER")
    parser.add_argument("string", nargs="+", metavar="STRING")
    parser.add_argument("--seed", type=_whole, metavar="N", help="make the run repeatable")
    options = parser.parse_args(_as_values(arguments))

    gc.disable()  # collecting would take a good part of this short run
    try:
        from mmmlang.compiler.declarations import compile_model
        from mmmlang.ir.chain import ChainIR
        from mmmlang.models.chain.chain import Chain

        chain = compile_model(Source("<string>", " ".join(options.string)))
        if not isinstance(chain, ChainIR):
            raise MmmError("generate takes a chain", hint="sample other models with mmm -e")
        ordered = Chain(chain).at_order(options.order)
        print(",".join(ordered.sample_as_written(options.count, options.seed)))
    finally:
        gc.freeze()
        gc.enable()
    return 0


def _analyze(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mmm analyze", description="Learn a transition string.")
    parser.add_argument("order", type=_whole, metavar="ORDER")
    parser.add_argument("values", nargs="+", metavar="VALUE")
    options = parser.parse_args(_as_values(arguments))

    from mmmlang.models.chain.analysis import analysis_of

    print(analysis_of(options.values, options.order).source())
    return 0


_COMMANDS = {"check": _check, "ir": _ir, "generate": _generate, "analyze": _analyze}
