"""Symbols and rules as written, to an alphabet and arrays."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, Span, did_you_mean
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import looked_up
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Pattern, Rules, rules_from_entries
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule


class Names(dict[str, int]):
    """Looks up the names of an alphabet, in any letter case."""

    def __init__(self, alphabet: Alphabet, noun: str, where: str) -> None:
        self.alphabet, self._noun, self._where = alphabet, noun, where
        self._folded = {name.casefold(): index for index, name in enumerate(alphabet.names)}

    def __missing__(self, name: str) -> int:
        index = self[name] = self._folded[name.casefold()]
        return index

    def knows(self, name: str) -> bool:
        return name.casefold() in self._folded

    def unknown(self, name: str, within: Span) -> MmmError:
        """The error for an undefined name, placed where the name first stands in `within`."""
        pattern = rf"(?<![\w.=/])(?<!=\s){re.escape(name)}(?!\w)"
        match = re.search(pattern, within.text, re.IGNORECASE)
        if match is not None:
            within = Span(within.source, within.start + match.start(), within.start + match.end())
        symbols = zip(self.alphabet.names, self.alphabet.spellings, strict=True)
        named = [own for own, spelling in symbols if spelling.casefold() == name.casefold()]
        hint = (
            f"rules use names, not values: write {named[0]!r}"
            if named
            else did_you_mean(name, self.alphabet.names)
        )
        return MmmError(f"no {self._noun} named {name!r}{self._where}", within, hint)


def compile_alphabet(
    symbols: Iterable[tree.Symbol], inherited: Alphabet | None = None, noun: str = "symbol"
) -> Alphabet:
    names = list(inherited.names) if inherited else []
    values = list(inherited.values) if inherited else []
    written = dict(inherited.written) if inherited else {}
    taken = {name.casefold() for name in names}
    for symbol in symbols:
        if symbol.name.casefold() in taken:
            hint = None if symbol.name in names else "names ignore letter case"
            raise MmmError(f"{noun} {symbol.name!r} is defined twice", symbol.span, hint)
        taken.add(symbol.name.casefold())
        if symbol.written:
            written[len(names)] = symbol.written
        names.append(symbol.name)
        values.append(symbol.value)
    limits.SYMBOLS.check(len(names))
    return Alphabet(tuple(values), tuple(names), written)


class _Positions(dict[tree.Position | str, int]):
    """The code of each position in a key: a symbol's index, or a pattern's."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.patterns: dict[Pattern, int] = {}

    def __missing__(self, position: tree.Position | str) -> int:
        code = self._names[position] if isinstance(position, str) else self._code(position)
        self[position] = code
        return code

    def _code(self, position: tree.Position) -> int:
        symbols = tuple(sorted({self._names[name] for name in position.names}))
        if len(symbols) == 1 and not position.negated:
            return symbols[0]
        pattern = Pattern(symbols, position.negated)
        return self.patterns.setdefault(pattern, FIRST_PATTERN - len(self.patterns))


class _Columns:
    """Rules and runs of them, end to end."""

    def __init__(self, written: Sequence[tree.Rule | tree.Run]) -> None:
        self.key_sizes: list[int] = []
        self.positions: list[tree.Position | str] = []
        self.sizes: list[int] = []
        self.names: list[str] = []
        self.weights: list[Any] = [()]
        for item in written:
            if isinstance(item, tree.Run):
                self._add(item.key_sizes, item.positions, item.sizes, item.names, item.weights)
            else:
                names, weights = zip(*item.weights, strict=True)
                self._add([len(item.key)], item.key, [len(names)], names, weights)

    def _add(self, key_sizes: Any, positions: Any, sizes: Any, names: Any, weights: Any) -> None:
        self.key_sizes += key_sizes
        self.positions += positions
        self.sizes += sizes
        self.names += names
        self.weights.append(weights)


def compile_rules(written: Sequence[tree.Rule | tree.Run], sources: Names, targets: Names) -> Rules:
    """Keys name `sources` and weights name `targets`."""
    for rule in written:
        if isinstance(rule, tree.Rule) and rule.formulas:
            hint = "only the moves of an hmm or of rates take exp(...); write a number here"
            raise MmmError("this weight cannot depend on inputs", rule.formulas[0].span, hint)
    return compile_factors(written, sources, targets)


def compile_factors(
    written: Sequence[tree.Rule | tree.Run], sources: Names, targets: Names
) -> Rules:
    """The rules without their formulas: of `0.04*exp(0.12*sex)`, only 0.04."""
    columns, positions = _Columns(written), _Positions(sources)
    count, orders = len(columns.sizes), np.array(columns.key_sizes, np.int64)
    if (order := int(orders.max(initial=0))) > limits.ORDER.most:
        raise limits.ORDER.error().at(each_rule(written)[orders.argmax()].span)
    try:
        codes = looked_up(positions, columns.positions, len(columns.positions))
        indices = looked_up(targets, columns.names, len(columns.names))
    except KeyError:
        raise next(_unknown_names(each_rule(written), sources, targets)) from None
    keys = np.full((count, order), NOTHING, np.int32)
    keys[np.arange(order, 0, -1) <= orders[:, None]] = codes
    distinct, which, _ = distinct_rows(keys)
    if len(distinct) < count:
        raise _defined_twice(each_rule(written), which.tolist())
    owners, weights = np.arange(count).repeat(columns.sizes), np.concatenate(columns.weights)
    rules = rules_from_entries(keys, owners, indices, weights, tuple(positions.patterns))
    for empty in np.flatnonzero(np.diff(rules.starts) == 0)[:1]:
        span = each_rule(written)[empty].span
        raise MmmError("the weights of this rule are all 0", span, "make one positive")
    for huge in rules.owners[np.isinf(rules.weights)][:1]:
        raise MmmError("the weights of this rule add up to too much", each_rule(written)[huge].span)
    return rules


def _unknown_names(rules: list[tree.Rule], sources: Names, targets: Names) -> Iterator[MmmError]:
    for key, weights, span, _ in rules:
        for name in (name for position in key for name in position.names):
            if not sources.knows(name):
                yield sources.unknown(name, span)
        for name, _ in weights:
            if not targets.knows(name):
                yield targets.unknown(name, span._replace(start=span.start + span.text.index("{")))


def _defined_twice(rules: list[tree.Rule], keys: list[int]) -> MmmError:
    firsts: dict[int, int] = {}
    again = next(at for at, key in enumerate(keys) if firsts.setdefault(key, at) != at)
    first = rules[firsts[keys[again]]].span
    hint = f"it first stands at line {first.line}, column {first.column}"
    return MmmError("this key is defined twice", rules[again].span, hint)
