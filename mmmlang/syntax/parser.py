"""Source text to statements."""

import threading
from functools import cache

from lark import Lark, UnexpectedInput

from mmmlang import limits
from mmmlang.errors import MmmError, Source, Span
from mmmlang.syntax import tree
from mmmlang.syntax.brackets import Brackets
from mmmlang.syntax.builder import TreeBuilder
from mmmlang.syntax.tables import parser_for
from mmmlang.syntax.words import is_transition_string as is_transition_string

_one_at_a_time = threading.Lock()  # a parser's builder and brackets belong to one source


def parse_source(source: Source, bare: bool | None = None) -> tuple[tree.Statement, ...]:
    """The statements of a script, or the one nameless declaration that a bare string is."""
    limits.SOURCE.check(len(source.text))
    if bare is None:
        bare = is_transition_string(source.text)
    text = _without_quotes(source.text) if bare else source.text
    with _one_at_a_time:
        return _parse(text, source, bare, is_inner=False)


def _parse(text: str, source: Source, bare: bool, is_inner: bool) -> tuple[tree.Statement, ...]:
    parser, builder, brackets = _parser("string" if bare else "script", is_inner)
    builder.begin(source, None if is_inner else _formula_at)
    brackets.begin(source)
    try:
        return tuple(map(_with_help_quoted, parser.parse(text)))  # type: ignore[call-overload]
    except UnexpectedInput as failure:
        from mmmlang.syntax.diagnosis import diagnose

        raise diagnose(failure, source, brackets.unclosed, bare) from None
    finally:
        builder.begin(Source("", ""))


def _formula_at(span: Span) -> tree.Expression:
    """The grammar lexes a rule's braces whole, so a second parser reads the formulas in them."""
    text = " " * span.start + span.text.replace("\n", " ")  # positions stay as written
    match _parse(text, span.source, bare=False, is_inner=True):
        case [tree.Evaluation(formula)]:
            return formula
    raise MmmError("weights must be separated by |", span, "write {a=3|b=exp(0.4*water)}")


def _with_help_quoted(statement: tree.Statement) -> tree.Statement:
    """A function is not a value, so the statement `help(fit)` stands for `help("fit")`."""
    match statement:
        case tree.Evaluation(
            tree.Call(tree.Name("help"), [tree.Argument(None, tree.Name() as name)]) as call
        ):
            quoted = tree.Argument(None, tree.Literal(name.text, name.span))
            return tree.Evaluation(call._replace(arguments=(quoted,)))
    return statement


def _without_quotes(text: str) -> str:
    """Blanks one pair of quotes around the whole text, so that positions stay as written."""
    core = text.strip()
    if len(core) > 1 and core[0] == core[-1] and core[0] in "\"'":
        return " " * (text.index(core[0]) + 1) + core[1:-1]
    return text


@cache
def _parser(start: str, is_inner: bool) -> tuple[Lark, TreeBuilder, Brackets]:
    """The inner parser runs while the outer one is part of the way through its source."""
    builder, brackets = TreeBuilder(), Brackets()
    parser = parser_for(start, transformer=builder, postlex=brackets if start == "script" else None)
    return parser, builder, brackets
