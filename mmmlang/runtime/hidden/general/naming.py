"""The numbers of general transitions as named parameters, and back."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, offsets_of
from mmmlang.ir.hidden.effects import CONSTANT
from mmmlang.ir.hidden.parameters import NOT_NEGATIVE, POSITIVE, REAL, SHARES, Parameter
from mmmlang.ir.hidden.stays import COUNTS, Stay
from mmmlang.ir.source import rule_groups
from mmmlang.runtime.hidden.general.estimating import Values
from mmmlang.runtime.hidden.general.structure import Structure


def parameters(structure: Structure, values: Values, states: Alphabet) -> list[Parameter]:
    """The shares, the coefficients, and then each stay's numbers. An empty one is left out."""
    rules, plain = structure.rules, structure.is_plain
    keys = [line.partition("{")[0][:-1] or "start" for line in rule_groups(rules, states, states)]
    pairs = zip(structure.owners.tolist(), rules.targets.tolist(), strict=True)
    moves = [f"{keys[rule]} -> {states.names[target]}" for rule, target in pairs]
    found = []
    if len(entries := np.flatnonzero(plain[structure.owners])):
        details, rows = [moves[entry] for entry in entries], offsets_of(structure.sizes[plain])
        unowned = np.full(len(entries), -1)
        found.append(Parameter("", values.shares[entries], SHARES, unowned, details, rows))
    if len(entries := structure.logits.entries):
        terms = {at: term.text() for at, term in enumerate(structure.ir.terms)}
        terms[CONSTANT] = "constant"
        numbers = structure.term_numbers().tolist()
        details = [f"{moves[e]}: {terms[term]}" for e, term in zip(entries, numbers, strict=True)]
        found.append(Parameter("", values.coefficients, REAL, np.full(len(entries), -1), details))
    return found + [each for stay in values.stays for each in _of_stay(stay)]


def _of_stay(stay: Stay) -> Iterator[Parameter]:
    if stay.kind == "table":
        counts = np.flatnonzero(stay.numbers)
        shares, owners = stay.numbers[counts] / stay.numbers.sum(), np.full(len(counts), stay.state)
        details = [str(stay.least + count) for count in counts.tolist()]
        yield Parameter("stay", shares, SHARES, owners, details, offsets_of([len(counts)]))
        return
    for at, name in enumerate(COUNTS[stay.kind]):
        bounds = POSITIVE if at else NOT_NEGATIVE
        yield Parameter(f"stay.{name}", stay.numbers[at : at + 1], bounds, np.array([stay.state]))


def taken(structure: Structure, old: Values, values: Iterator[Floats]) -> Values:
    """Takes an array for each of `parameters`."""
    shares, stays = old.shares.copy(), []
    if (plain := structure.is_plain).any():
        shares[plain[structure.owners]] = next(values)
    coefficients = next(values) if len(old.coefficients) else old.coefficients
    for stay in old.stays:
        numbers = stay.numbers.copy()
        if stay.kind == "table":
            numbers[numbers > 0] = next(values)
        else:
            numbers[:] = [next(values)[0] for _ in numbers]
        stays.append(replace(stay, numbers=numbers))
    return Values(shares, coefficients, tuple(stays))


def free_count(structure: Structure, only_nonzero: bool) -> int:
    """A term that every weight of a rule has counts once less, since only differences matter."""
    logits = structure.logits
    sizes = structure.sizes if only_nonzero else structure.rules.declared_sizes
    slopes = np.column_stack([structure.owners[logits.entries], logits.columns])[logits.columns < 0]
    places, counts = np.unique(slopes, axis=0, return_counts=True)
    counts = np.minimum(counts, structure.sizes[places[:, 0]] - 1) * structure.is_free[places[:, 0]]
    stays = sum(stay.parameters for stay in structure.ir.stays)
    return int((sizes - 1)[structure.is_free].sum() + counts.sum()) + stays
