"""The shape of what has been typed so far: its open brackets, its statements, the open call."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pygments.token import Comment, Name, Punctuation, String, Whitespace, _TokenType

from mmmlang.syntax.lexer import MmmLexer
from mmmlang.syntax.words import is_transition_string

_CLOSER = {"(": ")", "[": "]", "{": "}"}


def _tokens(text: str) -> list[tuple[int, _TokenType, str]]:
    tokens = MmmLexer().get_tokens_unprocessed(text)
    return [token for token in tokens if token[1] not in (Whitespace, Comment.Single)]


@dataclass
class Bracket:
    """An open bracket. If it is a call's, the rest says which argument is being typed."""

    mark: str
    callee: str | None = None
    position: int = 0  # a value that is piped in counts
    keyword: str | None = None
    named: set[str] = field(default_factory=set)


def open_brackets(text: str) -> list[Bracket]:
    """Outermost first. None is open after a wrong closer, since no more typing could mend that."""
    stack: list[Bracket] = []
    tokens = _tokens(text)
    for i, (_, kind, mark) in enumerate(tokens):
        _, previous_kind, previous = tokens[max(i - 1, 0)]
        if kind.parent is String:
            continue
        if mark == "(" and previous_kind is Name.Function:
            stack.append(Bracket(mark, previous, int(i > 1 and tokens[i - 2][2] == "|>")))
        elif kind is Punctuation and mark in _CLOSER:
            stack.append(Bracket(mark))
        elif kind is Punctuation and mark in _CLOSER.values():
            if not stack or _CLOSER[stack.pop().mark] != mark:
                return []
        elif stack and mark == ",":
            stack[-1].position += 1
            stack[-1].keyword = None
        elif stack and mark == "=":
            stack[-1].keyword = previous
            stack[-1].named.add(previous)
    return stack


def open_call(text: str) -> Bracket | None:
    return next((bracket for bracket in reversed(open_brackets(text)) if bracket.callee), None)


def open_text(text: str) -> str | None:
    """What follows the opening quote, if `text` ends inside quotes."""
    for start, kind, last in _tokens(text)[-1:]:
        is_closed = len(last) > 1 and last[-1] == last[0]
        if kind in (String.Double, String.Single) and start + len(last) == len(text):
            return None if is_closed else last[1:]
    return None


def statements(text: str) -> Iterator[tuple[int, int]]:
    """Where each top-level statement of valid source starts and ends, without its comments."""
    if is_transition_string(text):
        yield 0, len(text)
        return
    first: int | None = None
    depth = end = 0
    for start, kind, mark in _tokens(text):
        ends_it = mark == ";" or ("\n" in text[end:start] and mark != "|>")
        if first is not None and depth == 0 and ends_it:
            yield first, end
            first = None
        if first is None and mark != ";":
            first = start
        if kind is Punctuation:
            depth += (mark in _CLOSER) - (mark in _CLOSER.values())
        end = start + len(mark)
    if first is not None:
        yield first, end
