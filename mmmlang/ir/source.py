"""The pieces of source that the declarations of all kinds of model are made of."""

from collections.abc import Iterable, Iterator

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.rules import Pattern, Rules
from mmmlang.ir.values import Value, quote, spell_weight

_WIDTH = 96
_RESERVED = {
    "and", "assert", "def", "else", "false", "for", "if", "in", "none", "not", "or", "true",
}  # fmt: skip


def symbol_lines(alphabet: Alphabet) -> Iterator[str]:
    return _filled(symbol_groups(alphabet))


def named_values(alphabet: Alphabet) -> list[str]:
    """States or classes: a bare name where that spells the value."""
    pairs = zip(alphabet.names, alphabet.spellings, strict=True)
    return [name if name == spelling else f"{name}{{{spelling}}}" for name, spelling in pairs]


def list_option(option: str, items: Iterable[str]) -> str:
    listed = ", ".join(items)
    return f" with {option}=[{listed}]" if listed else ""


def final_list(alphabet: Alphabet, final: tuple[int, ...]) -> str:
    """By name where an expression can hold that, or else by value."""

    def item(symbol: int) -> str:
        name, value = alphabet.names[symbol], alphabet.values[symbol]
        if word_of(name) == name:
            return name
        if alphabet.values.count(value) == 1 and (isinstance(value, str) or repr(value) == name):
            return quote(value) if isinstance(value, str) else name
        return quote(name)

    return f"[{', '.join(map(item, final))}]" if final else ""


def word_of(name: str) -> str:
    return name if name.isidentifier() and name not in _RESERVED else quote(name)


def value_option(option: str, value: Value) -> str:
    return f"{option}={quote(value) if isinstance(value, str) else str(value).lower()}"


def options_text(
    alphabet: Alphabet, backoff: bool, smooth: float | str, end: int | None, final: str
) -> str:
    options = ["backoff=true"] if backoff else []
    if smooth:
        options.append(f"smooth={quote(smooth) if isinstance(smooth, str) else repr(smooth)}")
    if end is not None:
        options.append(value_option("end", alphabet.values[end]))
    if alphabet.unknown is not None:
        options.append(value_option("unknown", alphabet.unknown))
    if final:
        options.append(f"final={final}")
    if alphabet.columns:
        options.append(f"columns=[{', '.join(map(quote, alphabet.columns))}]")
    return " with " + ", ".join(options) if options else ""


def symbol_groups(alphabet: Alphabet) -> Iterator[str]:
    for name, spelling in zip(alphabet.names, alphabet.spellings, strict=True):
        yield f"{name}{{{spelling}}}"


def rule_groups(rules: Rules, sources: Alphabet, targets: Alphabet) -> Iterator[str]:
    patterns = [_pattern(pattern, sources) + ":" for pattern in reversed(rules.patterns)]
    # The negative codes of padding and patterns index this from its end.
    positions = np.array([*(name + ":" for name in sources.names), *patterns, ""], object)
    colons = np.array(["", ":"], object).take(rules.orders == 0)
    pieces = [colons.tolist(), *positions[rules.keys.T].tolist(), weight_texts(rules, targets)]
    return map("".join, zip(*pieces, strict=True))


def weight_texts(rules: Rules, targets: Alphabet) -> list[str]:
    """Joins every piece of every rule at once, and then cuts the text at each rule's end."""
    distinct = np.unique(rules.weights)
    spelled = [spell_weight(weight) for weight in distinct.tolist()]
    which = distinct.searchsorted(rules.weights)
    which[rules.starts[1:] - 1] += len(distinct)
    endings = [f"={text}{mark}" for mark in ("|", "}\n{") for text in spelled]
    pieces: list[str] = [""] * (2 * len(which))
    pieces[::2] = np.array(targets.names, object)[rules.targets].tolist()
    pieces[1::2] = np.array(endings, object)[which].tolist()
    return ("{" + "".join(pieces)).split("\n")[:-1]


def _pattern(pattern: Pattern, sources: Alphabet) -> str:
    names = "|".join(sources.names[symbol] for symbol in pattern.symbols)
    return names if not pattern.negated else f"-{names}" if names else "*"


def block(heading: str, *parts: Iterable[str]) -> list[str]:
    return [f"{heading} {{", *["  " + line for part in parts for line in part], "}"]


def _filled(groups: Iterable[str]) -> Iterator[str]:
    """Short groups, several to a line."""
    line = ""
    for group in groups:
        if line and len(line) + len(group) >= _WIDTH:
            yield line
            line = ""
        line = f"{line} {group}" if line else group
    if line:
        yield line
