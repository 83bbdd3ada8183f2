"""athenaCL's way of learning a chain: cyclic counts, with names in order of first appearance."""

import itertools
import string
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.containers import one_or_many
from mmmlang.data.symbols import tokens_of
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.rules import rules_from_entries
from mmmlang.ir.values import Value, number_in, spell
from mmmlang.runtime.chains.counting import count_rules, cyclic_corpus


def analysis_of(values: Any, order: int) -> ChainIR:
    tokens = tokens_of(values, "values")
    if not tokens.single or not len(tokens.data.steps):
        raise MmmError("analyze() takes one sequence of one or more values")
    if None in tokens.values:
        raise MmmError("analyze() cannot take missing values", hint="fit(chain(), data) can")
    steps = tokens.data.steps.tolist()
    plain = [tokens.values[step] for step in steps]
    given = one_or_many(values)[0]
    if isinstance(given, list):  # 1 and 1.0 are one value elsewhere, and two texts here
        plain = [
            own if type(own) in (int, float) else value
            for own, value in zip(given, plain, strict=True)
        ]
    texts = tokens_of([v if isinstance(v, str) else spell(v) for v in plain])
    example = dict(zip(texts.data.steps.tolist(), plain, strict=True))
    alphabet = _lettered([example[symbol] for symbol in range(len(texts.values))])

    order = min(order, len(steps) - 1)
    limits.ORDER.check(order)
    rules = count_rules(cyclic_corpus(texts.data.steps, order), len(alphabet), order)
    alphabetical = np.append(np.argsort(np.argsort(np.array(alphabet.names))), -1)
    listed = np.lexsort((*alphabetical[rules.keys].T[::-1], rules.orders))
    owners = np.argsort(listed)[rules.owners]
    return ChainIR(
        alphabet, rules_from_entries(rules.keys[listed], owners, rules.targets, rules.weights)
    )


def _lettered(values: list[Value]) -> Alphabet:
    """Names a..z, aa, ab and so on. Text that spells a number is that number, as written."""
    names = (
        "".join(letters)
        for length in itertools.count(1)
        for letters in itertools.product(string.ascii_lowercase, repeat=length)
    )
    numbers = {
        i: (v, n)
        for i, v in enumerate(values)
        if isinstance(v, str) and (n := number_in(v)) is not None
    }
    return Alphabet(
        tuple(numbers[i][1] if i in numbers else value for i, value in enumerate(values)),
        tuple(itertools.islice(names, len(values))),
        {i: text for i, (text, number) in numbers.items() if repr(number) != text},
    )
