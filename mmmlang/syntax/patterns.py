"""The text of a pattern, such as `c4:...:(d4:e4)+`, to its tree."""

import json
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from mmmlang import limits
from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir.patterns import ANY_RUN, ANY_STEP, Either, Item, OneStep, Pattern, Repeat, Row
from mmmlang.syntax.tables import parser_for

_MARKS = {"?": (0, 1), "+": (1, None)}
_QUOTE_IT = 'a value with marks in it goes in double quotes, or in a list: ["like this?"]'


@cache
def _parser() -> Lark:
    return parser_for("pattern")


def parse_pattern(text: str) -> Pattern:
    source = Source("pattern", text)
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as failure:
        raise _diagnosis(failure, source) from None
    return _pattern(tree, source, 0)


def _pattern(node: Any, source: Source, depth: int) -> Pattern:
    if isinstance(node, Token):
        fixed: dict[str, Pattern] = {"ANY_STEP": ANY_STEP, "ANY_RUN": ANY_RUN}
        return fixed.get(node.type) or OneStep((_item(node, source),))
    if node.data == "excluded":
        return OneStep(tuple(_item(each, source) for each in node.children), negated=True)
    if node.data == "repeated":
        part, mark = node.children
        return Repeat(_pattern(part, source, depth), *_times(mark, source))
    limits.NESTING.check(depth)
    parts = tuple(
        _pattern(each, source, depth + (node.data == "pattern")) for each in node.children
    )
    if node.data == "pattern":
        return Row(parts)
    plain = [part for part in parts if isinstance(part, OneStep) and not part.negated]
    if len(plain) == len(parts):
        return OneStep(tuple(item for part in plain for item in part.items))
    return Either(parts)


def _span(token: Token, source: Source) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def _item(token: Token, source: Source) -> Item:
    if token.type == "WORD":
        return Item(str(token), True, _span(token, source))
    try:
        return Item(json.loads(token, strict=False), False, _span(token, source))
    except ValueError:
        raise MmmError("cannot read this text", _span(token, source), "check its \\") from None


def _times(mark: Token, source: Source) -> tuple[int, int | None]:
    if mark in _MARKS:
        return _MARKS[mark]
    first, comma, last = (part.strip() for part in mark[1:-1].partition(","))
    least = int(first or 0)
    most = int(last) if last else None if comma else least
    if most is not None and most < least:
        hint = f"write {{{most},{least}}}"
        raise MmmError("the smaller count comes first", _span(mark, source), hint)
    return least, most


def _diagnosis(failure: UnexpectedInput, source: Source) -> MmmError:
    text, at = source.text, failure.pos_in_stream or 0
    if isinstance(failure, UnexpectedToken) and failure.token.type == "$END":
        is_open = text.count("(") > text.count(")")
        hint = "a ( is never closed" if is_open else "a name, * or ... should follow"
        return MmmError("the pattern ends too soon", Span(source, len(text), len(text) + 1), hint)
    found, before = text[at], text[:at].rstrip()[-1:]
    follows_a_step = before not in ("", ":", "|", "(", "-")
    if found == "{":
        hint = "a count follows a step or a bracket, and is {3}, {2,4} or {2,}"
    elif found == "*" and follows_a_step:
        hint = "* is any one step; + repeats, and {0,} may also leave out"
    elif found == "-" and before == "|":
        hint = "one - comes first, and excludes them all: -a|b"
    elif follows_a_step and found not in ")?+":
        hint = "join steps with a colon, as in a:b"
    else:
        hint = _QUOTE_IT
    return MmmError(f"unexpected {found!r} in a pattern", Span(source, at, at + 1), hint)
