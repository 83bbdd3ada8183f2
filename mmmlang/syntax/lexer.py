"""A Pygments lexer. Unlike the parser it takes any text, so the REPL reads half-typed entries."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, default, include, words
from pygments.token import (
    Comment,
    Error,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
    Whitespace,
    _TokenType,
)

from mmmlang.syntax.words import CONSTANTS, KEYWORDS, KINDS, is_transition_string

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_NAMED = r"([ \t]+)(?!(?:if|in|not|and|or|else|for)\b)(\w+)"
_HEADING = bygroups(Keyword.Declaration, Whitespace, Name.Class)  # type: ignore[no-untyped-call]

_CALL = bygroups(Name.Function, Whitespace, Punctuation)  # type: ignore[no-untyped-call]


def _template(quote: str) -> list[Any]:
    return [
        (rf"(?:[^{quote}\\\n{{}}]|\\[^\n{{}}]?|\{{\{{|\}}\}})++", String.Interpol),
        (r"\{", String.Interpol, "field"),
        (rf"{quote}|(?=\n)", String.Interpol, "#pop"),
    ]


class MmmLexer(RegexLexer):
    """Brackets are `Punctuation` only where they count: not in text, comments or values."""

    name = "mmm"
    aliases = ("mmm",)
    filenames = ("*.mmm",)
    mimetypes = ("text/x-mmm",)

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (rf"(pipeline){_NAMED}", _HEADING),  # its body is calls
            (rf"({'|'.join(KINDS)}){_NAMED}", _HEADING, "heading"),
            include("code"),
        ],
        "blank": [(r"\s+", Whitespace), (r"#.*", Comment.Single)],
        "code": [
            include("blank"),
            ('f"', String.Interpol, "double_template"),
            ("f'", String.Interpol, "single_template"),
            (r'"(?:[^"\\\n]|\\.?)*+"?', String.Double),
            (r"'(?:[^'\\\n]|\\.?)*+'?", String.Single),
            (_NUMBER, Number),
            (r"use(?=[ \t]+[\w\"'])", Keyword.Namespace),
            (words(CONSTANTS, suffix=r"\b"), Keyword.Constant),
            (words(set(KEYWORDS) - {"use"}, suffix=r"\b"), Keyword),
            (r"\w+(?=[ \t]*\()", Name.Function),
            (r"\w+", Name),
            (r"\|>|[<>=!]=|[-+*/%<>=]", Operator),
            (r"[()\[\]{},:;.]", Punctuation),
        ],
        "double_template": _template('"'),
        "single_template": _template("'"),
        "field": [
            (r"(?=\n)", Text, "#pop"),
            (r"""(?::(?:[^"'\n{}]|\{[^\n{}]*+\})*+)?\}""", String.Interpol, "#pop"),
            (r"\{", Punctuation, "record"),
            (r"\[", Punctuation, "index"),
            include("code"),
        ],
        # Inside a field, these keep their own } and : from ending it.
        "record": [(r"\}", Punctuation, "#pop"), (r"\{", Punctuation, "#push"), include("code")],
        "index": [(r"\]", Punctuation, "#pop"), (r"\[", Punctuation, "#push"), include("code")],
        "heading": [
            (r"(?:over|with|lag)\b", Keyword),
            (r"\{", Punctuation, ("#pop", "body")),
            include("code"),
        ],
        "body": [(r"\}", Punctuation, "#pop"), include("groups")],
        "string": [(r"[\"']", String), (r"\}", Punctuation), include("groups")],
        "groups": [
            include("blank"),
            (rf"(part){_NAMED}(?=\s*\{{)", _HEADING, "heading"),
            (r"(?:lag|from|emit)(?=[ \t]+\w[\w \t]*=)", Keyword, "heading"),
            (r"states(?=\s*\[)", Keyword),
            (r'states(?=\s*\{[^{}"]*\{)', Keyword, "heading"),
            (r"->(?=\s*(?:chain|hmm|mixed|factorial|rates)[ \t]+\w[^{}\n]*\{)", Operator, "class"),
            (r"for(?=[ \t]++(?!->)[\w{.])", Keyword, "stay"),
            (r'"(?:[^"\\\n]|\\.)*+"(?=[ \t]*:)', Name.Variable),
            (r"(\w+)([ \t]*)(\()", _CALL, "emission"),
            (r"\w+", Name.Variable),
            (r"->|[*|-]", Operator),
            (r'\{(?!\s*["=])(?=[^{}]*=)', Punctuation, "weights"),
            (r"\{", Punctuation, "value"),
            (r"\[", Punctuation, "values"),
            (r"[\]:,]", Punctuation),
        ],
        "values": [
            include("blank"),
            (r'"(?:[^"\\\n]|\\.)*+"|[^\s\[\]{}]+', Name.Variable),
            (r"\]", Punctuation, "#pop"),
            default("#pop"),
        ],
        "class": [include("blank"), (r"(\w+)([ \t]+)(\w+)", _HEADING, ("#pop", "heading"))],
        "emission": [(r"\)", Punctuation, "#pop"), (r"\(", Punctuation, "#push"), include("code")],
        "stay": [(r"[ \t]+", Whitespace), (_NUMBER, Number), (r"\+", Operator), default("#pop")],
        "weights": [
            (r"\s+", Whitespace),
            (r"\w+(?=\s*=)", Name.Variable),
            (_NUMBER, Number),
            (r"(exp)([ \t]*)(\()", _CALL, "emission"),
            (r"\w+", Text),
            (r"[=|/*]", Operator),
            (r"\}", Punctuation, "#pop"),
        ],
        "value": [
            (r'\s*"(?:[^"\\\n]|\\.)*+"\s*|[^{}]+', String.Symbol),
            (r"\{", Error),
            (r"\}", Punctuation, "#pop"),
        ],
    }

    def get_tokens_unprocessed(
        self, text: str, stack: Iterable[str] = ("root",)
    ) -> Iterator[tuple[int, _TokenType, str]]:
        start = ("string",) if is_transition_string(text) else stack
        return super().get_tokens_unprocessed(text, start)
