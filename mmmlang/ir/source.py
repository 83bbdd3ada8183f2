"""A model as source text that parses back to the same model."""

from collections.abc import Iterable, Iterator

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hmm import HmmIR, SymbolEmissions
from mmmlang.ir.mixture import FactorialIR, MixedIR, PartIR, TableIR
from mmmlang.ir.models import ModelIR
from mmmlang.ir.pipeline import PipelineIR, RecogniserIR, written
from mmmlang.ir.rules import Pattern, Rules
from mmmlang.ir.values import quote, spell_weight

_WIDTH = 96
_RESERVED = {
    "and",
    "assert",
    "def",
    "else",
    "false",
    "for",
    "if",
    "in",
    "none",
    "not",
    "or",
    "true",
}


def source_of(model: ModelIR) -> str:
    if isinstance(model, ChainIR) and model.name is None and not _chain_options(model):
        rules = rule_groups(model.rules, model.alphabet, model.alphabet)
        return "".join([*symbol_groups(model.alphabet), *rules])
    return "\n".join(_declaration(model))


def _declaration(model: ModelIR) -> list[str]:
    name = model.name or "learned"
    match model:
        case ChainIR(alphabet, rules):
            heading = f"chain {name}{_chain_options(model)}"
            return _block(heading, _symbols(alphabet), rule_groups(rules, alphabet, alphabet))
        case HmmIR():
            return _block(f"hmm {name}{_listed('columns', map(quote, model.columns))}", _hmm(model))
        case MixedIR(alphabet, tables, smooth, end):
            blocks = (_table(f"lag {table.lag}", table, alphabet, alphabet) for table in tables)
            options = _options(alphabet, False, smooth, end, _final(alphabet, model.final))
            heading = f"mixed {name}{options}"
            return _block(heading, _symbols(alphabet), *blocks)
        case FactorialIR(parts, smooth):
            own = ", ".join(
                f"{_word(p.name)}: {_final(p.alphabet, p.final)}" for p in parts if p.final
            )
            options = _options(parts[0].alphabet, False, smooth, None, own and f"{{{own}}}")
            heading = f"factorial {name}{options}"
            return _block(heading, *(_block(f"part {p.name}", _part(p, parts)) for p in parts))
        case ClassifierIR(labels, models):
            classes = zip(_named(labels), map(_declaration, models), strict=True)
            arrows = ([f"{label} -> {lines[0]}", *lines[1:]] for label, lines in classes)
            shares = _listed("shares", map(spell_weight, model.shares))
            return _block(f"classifier {name}{shares}", *arrows)
        case PipelineIR(parameters, stages):
            listed = ", ".join(f"{key}={written(value)}" for key, value in parameters)
            return _block(f"pipeline {name}({listed})", map(written, stages))
        case RecogniserIR(pipeline, labels):
            heading = (
                f"# Fitted to {' '.join(labels.names)}. Only a .npz file keeps what it learned."
            )
            return [heading, *_declaration(pipeline)]


def _hmm(model: HmmIR) -> Iterator[str]:
    match model.emissions:
        case SymbolEmissions(alphabet, rules):
            yield from _symbols(alphabet)
            emitted = weight_texts(rules, alphabet)
        case numbers:
            by_state = zip(*(array.tolist() for array in numbers.arrays.values()), strict=True)
            emitted = [f"{numbers.name}({', '.join(map(repr, own))})" for own in by_state]
    yield from rule_groups(model.rules, model.states, model.states)
    for state, emission in zip(_named(model.states), emitted, strict=True):
        yield f"{state} -> {emission}"


def _part(part: PartIR, parts: tuple[PartIR, ...]) -> Iterator[str]:
    yield from _symbols(part.alphabet)
    if part.states is not None and part.states.names == part.states.spellings:
        yield f"states [{' '.join(part.states.names)}]"
    elif part.states is not None:
        yield from _block("states", _symbols(part.states))
    for table in part.transitions:
        source = parts[table.source]
        heading = f"from {source.name}" + (f" lag {table.lag}" if table.lag > 1 else "")
        yield from _table(heading, table, source.moves_over, part.moves_over)
    for table in part.emissions:
        source = parts[table.source]
        yield from _table(f"emit {source.name}", table, source.moves_over, part.alphabet)


def _table(heading: str, table: TableIR, sources: Alphabet, targets: Alphabet) -> list[str]:
    heading = f"{heading} = {spell_weight(table.weight)}"
    return _block(heading, rule_groups(table.rules, sources, targets))


def _symbols(alphabet: Alphabet) -> Iterator[str]:
    return _filled(symbol_groups(alphabet))


def _named(alphabet: Alphabet) -> list[str]:
    """States or classes: a bare name where that spells the value."""
    pairs = zip(alphabet.names, alphabet.spellings, strict=True)
    return [name if name == spelling else f"{name}{{{spelling}}}" for name, spelling in pairs]


def _listed(option: str, items: Iterable[str]) -> str:
    listed = ", ".join(items)
    return f" with {option}=[{listed}]" if listed else ""


def _chain_options(chain: ChainIR) -> str:
    final = _final(chain.alphabet, chain.final)
    return _options(chain.alphabet, chain.backoff, chain.smooth, chain.end, final)


def _final(alphabet: Alphabet, final: tuple[int, ...]) -> str:
    """By name where an expression can hold that, or else by value."""

    def item(symbol: int) -> str:
        name, value = alphabet.names[symbol], alphabet.values[symbol]
        if _word(name) == name:
            return name
        if alphabet.values.count(value) == 1 and (isinstance(value, str) or repr(value) == name):
            return quote(value) if isinstance(value, str) else name
        return quote(name)

    return f"[{', '.join(map(item, final))}]" if final else ""


def _word(name: str) -> str:
    return name if name.isidentifier() and name not in _RESERVED else quote(name)


def _options(
    alphabet: Alphabet, backoff: bool, smooth: float | str, end: int | None, final: str
) -> str:
    options = ["backoff=true"] if backoff else []
    if smooth:
        options.append(f"smooth={quote(smooth) if isinstance(smooth, str) else repr(smooth)}")
    if end is not None:
        value = alphabet.values[end]
        options.append(f"end={quote(value) if isinstance(value, str) else str(value).lower()}")
    if final:
        options.append(f"final={final}")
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


def _block(heading: str, *parts: Iterable[str]) -> list[str]:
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
