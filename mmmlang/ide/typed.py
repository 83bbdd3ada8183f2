"""The shape of what has been typed so far: its open brackets, its statements, the open call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pygments.token import Comment, Keyword, Name, Punctuation, String, Whitespace, _TokenType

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


def awaits_else(text: str) -> bool:
    """Whether `text` ends with an `if` statement that an `else` on the next line could continue."""
    for start, end in list(statements(text))[-1:]:
        depth, keywords = 0, []
        for _, kind, mark in _tokens(text[start:end]):
            depth += (mark in _CLOSER) - (mark in _CLOSER.values()) if kind is Punctuation else 0
            if kind is Keyword and depth == 0 and mark in ("if", "else"):
                keywords.append(mark)
        is_if = re.match(r"if\b.*\}$", text[start:end], re.DOTALL) is not None
        return is_if and keywords[-1:] == ["if"]
    return False


def open_call(text: str) -> Bracket | None:
    return next((bracket for bracket in reversed(open_brackets(text)) if bracket.callee), None)


def open_text(text: str) -> str | None:
    """What follows the opening quote, if `text` ends inside quotes."""
    for start, kind, last in _tokens(text)[-1:]:
        is_closed = len(last) > 1 and last[-1] == last[0]
        if kind is String.Interpol and last[-1] not in "{}\"'":  # the plain part of an f-string
            return last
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
        is_separator = kind is Punctuation and mark == ";"
        ends_it = is_separator or ("\n" in text[end:start] and mark not in ("|>", "else"))
        if first is not None and depth == 0 and ends_it:
            yield first, end
            first = None
        if first is None and not is_separator:
            first = start
        if kind is Punctuation:
            depth += (mark in _CLOSER) - (mark in _CLOSER.values())
        end = start + len(mark)
    if first is not None:
        yield first, end
