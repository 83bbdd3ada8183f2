"""One entry at the prompt: a `:command`, or source to run."""

import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mmmlang.errors import MmmError, Source, counted, one_of
from mmmlang.formats.files import read_source, write_text
from mmmlang.ide.completion import entry_for, fields_of
from mmmlang.ir import program as ir
from mmmlang.ir.listing import listing_of
from mmmlang.models.model import Untrained, Weighted
from mmmlang.registry import all_verbs
from mmmlang.repl.workspace import Workspace
from mmmlang.values.display import abridged, cut, describe, widened, width_of
from mmmlang.values.fields import HasFields
from mmmlang.values.output.terminal import Terminal
from mmmlang.values.table import Table

_HABITS = {"help": "help", **dict.fromkeys(["exit", "exit()", "quit", "quit()"], "quit")}
_KEYS = """
help(verb) explains a verb, and help() lists them. _ is the last value.
Tab completes. Enter runs, unless a bracket is open. Alt-Enter adds a line.
An if waits one line for its else. Enter on that empty line runs it.
Ctrl-R searches earlier entries. Ctrl-C stops a run, and keeps your names."""


def enter(workspace: Workspace, text: str) -> None:
    """Raises EOFError when it is time to leave. Any other failure is reported."""
    with reporting():
        if command := re.fullmatch(r"\s*:(\w++)(?!\s*[:{|])\s*(.*?)\s*", text, re.DOTALL):
            _command(workspace, command[1], command[2])
        elif asked := re.fullmatch(r"\s*help\s*\(\s*(\w+)\s*\)\s*", text):
            _help(workspace, asked[1])
        elif (word := text.strip()) in _HABITS and word not in workspace.session.names:
            _command(workspace, _HABITS[word], "")
        elif re.match(r"\s*else\s", text):
            raise MmmError("this else follows no if", hint="enter the if and its else together")
        else:
            workspace.run(_source(text), echo=True)


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except MmmError as error:
        terminal = Terminal.attached(sys.stderr) or Terminal()
        sys.stdout.flush()
        print(terminal.styled("error:", "red"), error, file=sys.stderr)
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
    except EOFError:
        raise
    except Exception:  # a fault in mmm itself should not cost the user their names
        traceback.print_exc()


def _source(text: str) -> Source:
    return Source("<repl>", f"_ {text}" if text.lstrip().startswith("|>") else text)


def _command(workspace: Workspace, name: str, argument: str) -> None:
    if name not in COMMANDS:
        raise MmmError(f"there is no command :{name}", hint=one_of(name, COMMANDS))
    action, takes, _ = COMMANDS[name]
    if bool(argument) != bool(takes) and not takes.startswith("["):
        fault = "takes nothing" if argument else "needs something"
        raise MmmError(f":{name} {fault} after it", hint=f"write :{name} {takes}".rstrip())
    action(workspace, argument)


def _path(argument: str) -> Path:
    return Path(os.path.expanduser(argument.strip("\"'")))  # noqa: PTH111 (raises on ~nobody)


def _load(workspace: Workspace, argument: str) -> None:
    workspace.run(read_source(_path(argument)), echo=False)


def _save(workspace: Workspace, argument: str) -> None:
    if not (script := workspace.script()):
        raise MmmError("nothing has run yet, so there is nothing to save")
    write_text(_path(argument), script)
    print(f"wrote {counted(len(script.splitlines()), 'line')} to {_path(argument)}")


def _names(workspace: Workspace, _: str) -> None:
    width = (Terminal.attached() or Terminal()).width
    rows = {name: _summary(value, width) for name, value in workspace.session.names.items()}
    widest = max(map(width_of, rows), default=0)
    for name, summary in sorted(rows.items()):
        print(cut(f"{widened(name, widest)}  {summary}", width))
    for name in sorted(workspace.session.scope.functions):
        if entry := entry_for(workspace.session, name):
            print(cut(f"def {entry.usage}", width))


def _summary(value: Any, width: int) -> str:
    if isinstance(value, Table):
        return f"a table of {counted(len(value), 'row')}: {', '.join(value.as_dict())}"
    if isinstance(value, HasFields) and not isinstance(value, Untrained):
        return value.noun
    return abridged(value, width // 2)


def _time(workspace: Workspace, code: str) -> None:
    started = time.perf_counter()
    workspace.run(_source(code), echo=True)
    seconds = time.perf_counter() - started
    print(f"took {seconds:.2f} s" if seconds >= 1 else f"took {seconds * 1000:.1f} ms")


def _ir(workspace: Workspace, code: str) -> None:
    session = workspace.session
    if isinstance(model := session.names.get(code), Weighted):
        program: ir.Program = (ir.Evaluate(ir.Constant(model.ir)),)
    elif code in session.scope.functions:
        program = (ir.Define(session.scope.functions[code][1]),)
    else:
        program = session.check(_source(code))
    print(listing_of(program))


def _help(workspace: Workspace, name: str) -> None:
    entry, names = entry_for(workspace.session, name), workspace.session.names
    if not name:
        for command, (_, takes, purpose) in COMMANDS.items():
            print(f"{f':{command} {takes}':14}{purpose}")
        print(_KEYS)
    elif entry is not None and not entry.topic:
        print(f"def {entry.usage}")
    elif name in names:
        fields = ", ".join(fields_of(names[name]))
        print(f"{name} is {describe(names[name])}" + (f", with: {fields}" if fields else ""))
        if entry is not None:
            all_verbs()["help"].function(name)
    else:
        all_verbs()["help"].function(name)


def _quit(workspace: Workspace, _: str) -> None:
    raise EOFError


class Command(NamedTuple):
    action: Callable[[Workspace, str], None]
    takes: str
    purpose: str


COMMANDS = {
    "load": Command(_load, "FILE", "run a script here, and keep its names"),
    "save": Command(_save, "FILE", "write the statements that worked, as a script"),
    "names": Command(_names, "", "list the names and functions"),
    "time": Command(_time, "CODE", "run code, and say how long it took"),
    "ir": Command(_ir, "CODE", "show what code, a model or a function compiles to"),
    "help": Command(_help, "[NAME]", "show this list, or explain a verb or a name"),
    "quit": Command(_quit, "", "leave; so does Ctrl-D"),
}
