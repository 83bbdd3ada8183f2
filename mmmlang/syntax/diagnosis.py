"""Turns a failure of the parser into a message about what the writer probably meant."""

import re
import unicodedata

from lark import Token, UnexpectedInput, UnexpectedToken

from mmmlang.errors import MmmError, Source, Span, did_you_mean
from mmmlang.syntax.words import KINDS

_KIND = f"(?:{'|'.join(KINDS)})"
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_OPEN_TEMPLATE = re.compile(r"""\bf(?:"(?:\{[^{}]*\}|[^"{])*+|'(?:\{[^{}]*\}|[^'{])*+)$""")
_FUNCTION = "write: def f(x) { y = x + 1; y * y }, or def f(x) = x + 1"
_IF = "write: if x > 0 { print(x) } else { print(0) }"
_FIELD = "a field is {value} or {value:.2f}, and a plain brace is doubled: {{ or }}"

# (what the statement looks like, the fault, what to do): habits from other languages.
_STATEMENT_HABITS = [
    (r"(import|from)\s+\w", "mmm has no import", 'write: use music, or use "other.mmm"'),
    (r"while\b", "mmm has no while", "loop a fixed number of times: for i in range(100) { ... }"),
    (r"def\s+\w+\s*\(.*\)\s*->|def\s+\w+\s*\([^={]*:.*\)", "a function has no types", _FUNCTION),
    (
        r"def\s+\w+\s*\(.*\)\s*(:|(#.*)?$)",
        "a function's body goes in braces, or after =",
        _FUNCTION,
    ),
    (
        r"(\}\s*)?(if|else)\b[^{]*(:|$)",
        "the body of an if goes in braces, which open on its line",
        _IF,
    ),
    (r"else\b", "this else follows no if", _IF),
    (r"(function|func|fn)\s+\w+\s*\(", "a function is made with def", "write: def f(x) = x + 1"),
    (r"(let|var|const)\s+\w+\s*=", "a name needs no keyword before it", "write: x = 1"),
    (r"(class\s+\w|try\s*[:{])", "mmm has no classes or exceptions", "call mmm from Python"),
    (r"for\s*\(", "a loop's heading has no brackets", "write: for i in range(10) { print(i) }"),
    (r"use\s+\w+[./]", "a file to use goes in quotes", 'write: use "other.mmm", or use music'),
    (rf"{_KIND}\s+\w+\s*[:=]", "a model's body goes in braces", "write: chain name { ... }"),
    (
        rf"(?!pipeline){_KIND}\s+\w+\s*\(",
        "options follow with, and the order is that of the keys",
        "write: chain name with backoff=true { ... }",
    ),
    (rf"\w+\s*=\s*{_KIND}\s*\{{", "the name follows the kind", "write: chain name { ... }"),
    (r"\w+(-\w+)+\s*=(?!=)", "a name cannot hold -", "use _ instead: my_model"),
    (r"\d+[^\W\d]\w*\s*=(?!=)", "a name cannot start with a digit", "start it with a letter"),
    (r"\|>", "this |> has no value before it", "put the value first: x |> f()"),
    (r"for\b[^{]*(:|$)", "a loop's body goes in braces", "write: for x in xs { print(x) }"),
    (r"print\s+[\w\"']", "print needs brackets", "write: print(x)"),
    (r"\w+\s*([-+*/]=|\+\+|--$)", "mmm has no += or the like", "write: x = x + 1"),
    (r"\w+(\[.*\]|\.\w+)\s*=(?!=)", "values cannot be changed", "make a new one, and name it"),
    (r"(//|/\*)", "a comment starts with #", None),
    (r".*\blambda\b", "functions cannot be passed around", "write: [f(x) for x in xs]"),
]
# (what stands before the fault, what starts at it, the fault, what to do)
_EXPRESSION_HABITS = [
    (r"", r"(elif|elsif|elseif)\b", "mmm has no elif", "write: else if"),
    (r"\b(elif|elsif|elseif)\s+", "", "mmm has no elif", "write: else if"),
    (
        r"\breturn\s+(\[.*)?",
        "",
        "mmm has no return",
        "leave it out: the last expression is the result",
    ),
    (r"\}\s*else\s*|^\s*else\s*", "", "the body of an else goes in braces", _IF),
    (r"[=(,]\s*if\s+", "", "if with braces gives no value here", "write: a if test else b"),
    (r"\bif\b[^{]*", r"=", "a condition compares with ==", "write: if x == 1 { ... }"),
    (r"(\"\"|'')", r"[\"']", "text stays on one line", "use one pair of quotes, with \\n inside"),
    (r"\}\s*", r"else\b", "this else follows no if", _IF),
    (r"\.format", r"\(", "scripts have no methods", 'write: f"{x:.2f}"'),
    (r"\|>\s*", r"\s*(#.*)?$", "a line cannot end with |>", "start the next line with it"),
    (r"-", ">", "mmm has no -> between values", "the pipe is |>"),
    (r"", r"\\\s*$", "a line does not go on after \\", "it goes on while a bracket is open"),
    (r"[(,=]\s*", r"(~|\.\.?)?/\w", "a path is text", 'put it in quotes: "data/words.txt"'),
    (r"[(,]\s*", r"\*+[\w\[]", "arguments cannot be unpacked", "give each one: f(x[0], x[1])"),
    (r"\{\s*\w+\s*", r"for\b", "mmm has no sets", "write: unique([f(x) for x in xs])"),
    (r"\{\s*\w+", r"[.(\[].*:", "a computed key goes in round brackets", "write: {(x.name): 1}"),
    (r"\([^\[]*", r"for\b", "a comprehension goes in [ ]", "write: sum([f(x) for x in xs])"),
    (r"=\s*\d+\s*", r":\s*\w", "a:b is only a slice", "write: range(1, 5)"),
]
_TOKEN_HABITS = {
    "is": "compare with == or !=",
    "?": "choose with: a if test else b",
    "$": "a name stands bare, and a field follows a dot: table.column",
    "&&": "write and",
    "||": "write or",
    "%>%": "the pipe is |>",
    "|": "the pipe is |>, and either-or is or",
    "!": "write not, or != to compare",
    "^": "a power is written **",
    "=": "== compares; = gives a name a value, in a statement or a call",
}


def diagnose(
    failure: UnexpectedInput, source: Source, unclosed: list[Token], bare: bool
) -> MmmError:
    text = source.text
    if isinstance(failure, UnexpectedToken):
        at_end = failure.token.type == "$END"
        start = len(text.rstrip()) if at_end else failure.token.start_pos or 0
        expected = set(failure.expected)
    else:
        start = failure.pos_in_stream or 0
        expected = set(getattr(failure, "allowed", None) or ())
    found = re.match(r"\w+|&&|\|[|>]|%>%|\S|", text[start:])
    span = Span(source, start, start + (found.end() if found else 0))
    opener = unclosed[-1] if unclosed else None
    return (
        _pasted_character(span)
        or (_among_groups(span, opener) if bare or "GROUP" in expected else None)
        or _in_template(span, opener, expected)
        or _unclosed_bracket(span, opener)
        or _habit(span, expected)
        or _unexpected(span, expected)
    )


def _pasted_character(span: Span) -> MmmError | None:
    letter = span.source.text[span.start : span.start + 1]
    if not letter or letter.isascii() or letter.isalnum():
        return None
    kind, name = unicodedata.category(letter), unicodedata.name(letter, "character").lower()
    if kind in ("Pi", "Pf"):
        return MmmError("this is a curly quote", span, 'retype it as a straight quote: "')
    if kind in ("Zs", "Cf"):
        return MmmError(f"there is a {name} here", span, "retype it as an ordinary space")
    hint = "retype it as a hyphen: -" if kind == "Pd" or name == "minus sign" else None
    return MmmError(f"unexpected {name} {letter!r}", span, hint)


def _among_groups(span: Span, opener: Token | None) -> MmmError | None:
    rest = span.source.text[span.start :]
    if not rest.strip():
        return None
    line = rest.partition("\n")[0]
    if rest[0] == "{":
        if re.match(r"\{\s*\{", rest):
            return MmmError(
                "braces cannot be nested", span, 'a value with braces is quoted: {"{}"}'
            )
        return MmmError("this { is never closed", span, "add } before the next group")
    if rest[0] == "[":
        hint = "a list of symbols is values with spaces between, and no braces: [c4 f#4 -1]"
        return MmmError("cannot read this list of symbols", span, hint)
    if rest[0] in ",;":
        return MmmError(f"unexpected {rest[0]!r} between groups", span, "remove it")
    if rest[0] == "}":
        return MmmError("this } closes nothing", span, "remove it, or add the { that is missing")
    if re.match(r"(\w+\s*)?[-=]>\s*\w+\s*([=}]|$)", line):
        return MmmError("a transition is not an arrow", span, "write from:{to=1}, as in a:{b=1}")
    if opener is not None and re.match(rf"\w+\s*(=|\(|\|>)|({_KIND}|for|def) ", line):
        return _never_closed(opener, span.source)
    if (stray := re.match(r"[\w*:| \t-]*+([^{}\s])(?=[^{}]*\{)", line)) is not None:
        at = Span(span.source, span.start + stray.start(1), span.start + stray.end(1))
        hint = "names are letters, digits and _; the value goes in the braces: cs4{c#4}"
        if stray[1] == ",":
            hint = "a history is a:b{...}, and either of two is a|b:{...}"
        return _pasted_character(at) or MmmError(f"{stray[1]!r} cannot stand in a key", at, hint)
    hint = "a symbol is name{value} and a rule is key{name=weight}, with the key on one line"
    return MmmError(f"stray text {span.text!r}", span, hint)


def _in_template(span: Span, opener: Token | None, expected: set[str]) -> MmmError | None:
    text, first = span.source.text, span.start - span.column + 1
    if expected & {"DOUBLE_TEXT", "SINGLE_TEXT"}:
        if span.text == "}":
            return MmmError("this } closes no field", span, _FIELD)
        return MmmError("this text is never closed", span, "add the closing quote on this line")
    if opener is None or opener != "{":
        return None
    start = opener.start_pos or 0
    if not _OPEN_TEMPLATE.search(text[:start].rpartition("\n")[2][-500:]):
        return None
    if span.text == "!":
        return MmmError("a field has no !r or !s", span, "leave it out: {value}")
    if span.text == "}" and not text[start + 1 : span.start].strip():
        return MmmError("this field is empty", span._replace(start=start), _FIELD)
    if span.text in ("", '"', "'") or start < first:
        return MmmError("this field is never closed", Span(span.source, start, start + 1), _FIELD)
    return None


def _unclosed_bracket(span: Span, opener: Token | None) -> MmmError | None:
    if span.text in _CLOSER.values():
        if opener is None:
            return MmmError(f"this {span.text} closes nothing", span, "remove it")
        if span.text != _CLOSER[opener]:
            return _never_closed(opener, span.source)
    elif opener is not None:
        rest = span.source.text[opener.start_pos :]
        if not span.text or rest.count(opener) > rest.count(_CLOSER[opener]):
            on_a_later_line = "\n" in span.source.text[opener.start_pos : span.start]
            if span.start >= len(span.source.text.rstrip()) or on_a_later_line:
                return _never_closed(opener, span.source)
    return None


def _never_closed(opener: Token, source: Source) -> MmmError:
    start = opener.start_pos or 0
    span = Span(source, start, start + 1)
    return MmmError(f"this {opener} is never closed", span, f"add the matching {_CLOSER[opener]}")


def _habit(span: Span, expected: set[str]) -> MmmError | None:
    text = span.source.text
    before = text[span.start - span.column + 1 : span.start]
    line = (before + text[span.start :].partition("\n")[0]).strip()
    if span.text in ('"', "'") and text[span.start + 1 :].partition("\n")[0].count(span.text) == 0:
        return MmmError(
            "this text is never closed", span, f"add the closing {span.text} on this line"
        )
    if span.text == "(" and (method := re.search(r"(\w*)\.(?!format$)(\w+)\s*$", before)):
        hint = f"write: {method[1] or 'x'} |> {method[2]}(...)"
        return MmmError("scripts have no methods", span, hint)
    if re.search(r"\bdef\s.*\)\s*=\s*\{\s*\w+\s*$", text[: span.start][-300:]):
        return MmmError("a body in braces has no = before it", span, _FUNCTION)
    rest = text[span.start :].partition("\n")[0]
    for lead, fault, message, advice in _EXPRESSION_HABITS:
        if re.match(fault, rest) and re.search(f"{lead}$", before[-200:]):
            return MmmError(message, span, advice)
    if re.search(r"\|>\s*\w+\s*$", before):
        return MmmError("|> needs a call on its right", span, "add brackets: x |> f()")
    for pattern, message, hint_for_habit in _STATEMENT_HABITS:
        if re.match(pattern, line):
            return MmmError(message, span, hint_for_habit)
    if re.match(rf"({_KIND})\s*\{{", line):
        return MmmError(
            "this declaration needs a name", span, f"write: {line.split('{')[0].strip()} mine {{"
        )
    if (heading := re.match(r"(\w+)\s+\w+.*\{", line)) and before.strip() == heading[1]:
        first = span.start - len(before.lstrip())
        hint = did_you_mean(heading[1], KINDS) or f"the kinds are: {', '.join(KINDS)}"
        span = Span(span.source, first, first + len(heading[1]))
        return MmmError(f"{heading[1]!r} is not a kind of declaration", span, hint)
    if span.text == "{" and re.search(r"[=(,]\s*[\w:]+$", before):
        return MmmError(
            "a transition string in a script is text", span, 'write: parse("a{x}:{a=1}")'
        )
    if span.text == "=" and re.search(r"[{,]\s*\w+\s*$", before) and "COLON" in expected:
        return MmmError("a record pairs keys and values with :", span, "write: {a: 1, b: 2}")
    return None


def _unexpected(span: Span, expected: set[str]) -> MmmError:
    what = repr(span.text) if span.text else "end of line"
    if span.text in _TOKEN_HABITS:
        hint = _TOKEN_HABITS[span.text]
    elif "NUMBER" in expected:
        hint = "a value belongs here"
    elif expected == {"NAME"}:
        hint = "a name belongs here"
    elif expected & {"_OVER", "_WITH"} and span.text.isalpha():
        hint = did_you_mean(span.text, ("over", "with")) or "the body follows in { }"
    elif not span.text:
        hint = "the statement is not complete"
    elif span.text == ",":
        hint = "a list goes in square brackets: [1, 2]"
    else:
        hint = "is a comma, an operator or a line break missing before it?"
    return MmmError(f"unexpected {what}", span, hint)
