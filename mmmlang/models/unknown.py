"""`unknown=`: a symbol for values never seen, which behaves as the rarest ones did.

The values seen once are the best guide to those still to come (Good and Turing's estimate). So
each rule gives the unknown symbol as much weight again as it gives to all of them.
"""

from dataclasses import replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.data.weights import with_weights
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hidden.emissions import SymbolEmissions
from mmmlang.ir.hidden.plain import HmmIR
from mmmlang.ir.mixture import MixedIR
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Rules, rules_from_entries
from mmmlang.ir.values import Value
from mmmlang.models.kinds import model_of
from mmmlang.runtime.emissions.channels import Channels, some_symbols
from mmmlang.runtime.execution.shards import Shard
from mmmlang.values.shapes import several


class _Seen(NamedTuple):
    sequences: Any
    copies: Floats | None  # of each


def with_unknown(model: Any, value: Value, data: Any, weights: Floats | None = None) -> Any:
    """`model` has just been fitted to `data`."""
    first = model.ir
    if isinstance(first, ClassifierIR):
        first = first.models[0]
        if isinstance(data, list):
            data = several([list(item) if isinstance(item, str | tuple) else item for item in data])
    # Fractions of a sequence do not say how often a value was seen.
    seen = _Seen(data, weights if weights is None or not (weights % 1).any() else np.sign(weights))
    value = _distinct_from_data(first, value, seen)
    return type(model)(_extended(model.ir, value, seen), model.training)


def _distinct_from_data(ir: Any, value: Value, data: _Seen) -> Value:
    """A question mark in a text is punctuation, so the unknown symbol then becomes "??".

    An `<unk>` that has replaced the rare words is told apart by outnumbering those left.
    """
    alphabet = getattr(ir, "alphabet", None)
    if alphabet is None or alphabet.unknown is not None or not isinstance(value, str):
        return value
    if (symbol := alphabet.find(value)) is None or not value:
        return value
    counts = _counts(ir, data, alphabet)
    while 0 < counts[symbol] < (counts == 1).sum() and alphabet.find(value) is not None:
        value += value[-1]
    return value


@singledispatch
def _extended(ir: ModelIR, value: Value, data: _Seen) -> ModelIR:
    raise MmmError(f"unknown= does not apply to {model_of(ir).noun}")


@_extended.register
def _chain(ir: ChainIR, value: Value, data: _Seen) -> ModelIR:
    alphabet = _with_symbol(ir.alphabet, value, ir.end, ir.final)
    rules = _giving_unknown(ir.rules, ir.alphabet, alphabet, _rarity(ir, data, ir.alphabet))
    return replace(ir, alphabet=alphabet, rules=rules)


@_extended.register
def _mixed(ir: MixedIR, value: Value, data: _Seen) -> ModelIR:
    alphabet = _with_symbol(ir.alphabet, value, ir.end, ir.final)
    rarity = _rarity(ir, data, ir.alphabet)
    tables = (
        replace(table, rules=_giving_unknown(table.rules, ir.alphabet, alphabet, rarity))
        for table in ir.tables
    )
    return replace(ir, alphabet=alphabet, tables=tuple(tables))


@_extended.register
def _hmm(ir: HmmIR, value: Value, data: _Seen) -> ModelIR:
    emissions = ir.emissions
    if emissions.symbols is None:
        raise MmmError("unknown= does not apply to a model that emits only numbers")
    whole = _with_symbol(emissions.symbols, value)

    def extended(part: Any, alphabet: Alphabet, column: int) -> SymbolEmissions:
        rarity = _rarity(ir, data, part.alphabet, column)
        return SymbolEmissions(
            alphabet, _giving_unknown(part.rules, part.alphabet, alphabet, rarity)
        )

    if not isinstance(emissions, Channels):
        return replace(ir, emissions=extended(emissions, whole, 0))
    name, parts = whole.names[whole.values.index(whole.unknown)], []
    for part, places in zip(emissions.parts, model_of(ir).layout.places, strict=True):
        if part.symbols is not None:
            part = extended(part, some_symbols(whole, {*part.symbols.names, name}), places[0])
        parts.append(part)
    return replace(ir, emissions=replace(emissions, parts=tuple(parts), alphabet=whole))


@_extended.register
def _classifier(ir: ClassifierIR, value: Value, data: _Seen) -> ModelIR:
    """What is rare is judged on all the classes together."""
    return replace(ir, models=tuple(_extended(model, value, data) for model in ir.models))


def _with_symbol(
    alphabet: Alphabet, value: Value, end: int | None = None, final: tuple[int, ...] = ()
) -> Alphabet:
    if (symbol := alphabet.find(value)) is not None:
        if symbol == end or symbol in final:
            raise MmmError(f"the unknown symbol {value!r} cannot also be the end symbol, or final")
        return replace(alphabet, unknown=alphabet.values[symbol])
    if alphabet.columns:
        raise MmmError("unknown= does not apply to joint symbols with named fields")
    name = Alphabet((value,)).names[0]
    while name.casefold() in map(str.casefold, alphabet.names):
        name += "_"
    values, names = (*alphabet.values, value), (*alphabet.names, name)
    return replace(alphabet, values=values, given_names=names, unknown=value)


def _counts(ir: ModelIR, data: _Seen, alphabet: Alphabet, column: int = 0) -> Floats:
    counts = np.zeros(len(alphabet))
    batches = Parsed(data.sequences).each(model_of(ir).encoder.encode)
    for shard in with_weights((Shard(sequences) for sequences, _ in batches), data.copies):
        steps, lengths = shard.data.steps, shard.data.lengths
        codes = steps if steps.ndim == 1 else steps[:, column]
        copies = None if shard.weights is None else shard.weights.repeat(lengths)[codes >= 0]
        counts += np.bincount(codes[codes >= 0].astype(np.int64), copies, len(counts))
    return counts


def _rarity(ir: ModelIR, data: _Seen, alphabet: Alphabet, column: int = 0) -> Floats:
    """How much of each symbol's weight the unknown one gets too."""
    counts = _counts(ir, data, alphabet, column)
    is_rarest = counts == counts[counts > 0].min(initial=np.inf)
    if (counts == 1).any():
        return np.asarray(is_rarest, np.float64)
    # Every value has recurred, so new ones are rare: they get the weight of one step in all.
    return np.asarray(is_rarest / max(counts[is_rarest].sum(), 1))


def _giving_unknown(rules: Rules, old: Alphabet, new: Alphabet, rarity: Floats) -> Rules:
    places, unknown = new.find_all(old.values)[0], new.values.index(new.unknown)
    return rules_from_entries(
        rules.keys,
        np.tile(rules.owners, 2),
        np.append(places[rules.targets], np.full(len(rules.targets), unknown)),
        np.append(rules.weights, rules.weights * rarity[rules.targets]),
        rules.patterns,
    )
