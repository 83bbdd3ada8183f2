"""Tells the line breaks that end a statement from those inside brackets."""

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

from mmmlang import limits
from mmmlang.errors import Source, Span

_OPENING = {"OPEN_ROUND", "OPEN_SQUARE", "OPEN_CURLY"}
_CLOSING = {"CLOSE_ROUND", "CLOSE_SQUARE", "CLOSE_CURLY"}
_HAS_BLOCK = {"FOR", "IF", "DEF"}
# After any other token, a { opens a record.
_ENDS_HEADING = {
    "NAME", "NUMBER", "TEXT", "DOUBLE_END", "SINGLE_END", "TRUE", "FALSE", "NONE", "ELSE", *_CLOSING
}  # fmt: skip


class Brackets(PostLex):
    """Drops the line breaks inside brackets, other than those directly inside a block."""

    always_accept = ("_END",)

    def begin(self, source: Source) -> None:
        self._source = source
        self.unclosed: list[Token] = []

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        # For each depth, the kind of token that began the statement there: "" before there is one,
        # and None inside brackets that hold no statements.
        leaders: list[str | None] = [""]
        previous = "_END"
        for token in stream:
            kind = token.type
            if leaders[-1] is None:
                if kind == "_END" and token != ";":
                    continue
            elif kind == "_END":
                leaders[-1] = ""
            elif not leaders[-1]:
                leaders[-1] = kind
            if kind in _OPENING:
                follows_heading = leaders[-1] in _HAS_BLOCK and previous in _ENDS_HEADING
                leaders.append("" if kind == "OPEN_CURLY" and follows_heading else None)
                self._open(token)
            elif kind in ("DOUBLE_START", "SINGLE_START"):
                leaders.append(
                    kind
                )  # a line break in an f-string is kept, for the parser to refuse
            elif kind in ("DOUBLE_END", "SINGLE_END"):
                leaders.pop()
            previous = kind
            yield token
            # Only now has the parser accepted that this bracket closes the last open one.
            if kind in _CLOSING:
                leaders.pop()
                self.unclosed.pop()

    def _open(self, bracket: Token) -> None:
        self.unclosed.append(bracket)
        if len(self.unclosed) > limits.NESTING.most:
            start = bracket.start_pos or 0
            raise limits.NESTING.error().at(Span(self._source, start, start + 1))
