"""Two chains rewritten over the same symbols and keys, so that their rules can be mixed.

A history is resolved by its longest ending that either chain names. So one rule for each such
ending, holding what each chain does after it, reproduces both chains at every order.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, flags_of
from mmmlang.ir.chain import KNESER_NEY, ChainIR
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Pattern, Rules, rules_from_entries
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.chains.moves import chain_moves
from mmmlang.runtime.chains.table import ChainTable

SPELLED_KEYS = limits.Limit(1_000_000, "keys that the patterns of a blended chain stand for")
WEIGHTS = limits.Limit(20_000_000, "weights from one chain of a blend")

_ANY = Pattern((), True)


class Ingredient(NamedTuple):
    chain: ChainIR
    table: ChainTable
    places: Ints  # where each of its symbols is among the blend's


class SameKeys(NamedTuple):
    keys: Ints
    backoff: bool
    entries: list[tuple[Ints, Ints, Floats]]  # by source: rule, symbol and probability

    def mixed(self, shares: Sequence[float]) -> Rules:
        owners, targets, _ = map(np.concatenate, zip(*self.entries, strict=True))
        weights = [own[2] * share for own, share in zip(self.entries, shares, strict=True)]
        patterns = (_ANY,) if (self.keys == FIRST_PATTERN).any() else ()
        return rules_from_entries(self.keys, owners, targets, np.concatenate(weights), patterns)


def on_same_keys(sources: Sequence[Ingredient], symbols: int) -> SameKeys:
    order = max(source.table.order for source in sources)
    # Where both simply back off, so can the blend. Otherwise each order gets keys padded with `*`.
    backoff = all(
        (chain.backoff or not chain.rules.order)
        and chain.smooth != KNESER_NEY
        and not chain.rules.patterns
        for chain, _, _ in sources
    )
    endings = [_endings(source, symbols, order, backoff) for source in sources]
    keys: list[Ints] = []
    entries: list[list[tuple[Ints, Ints, Floats]]] = [[] for _ in sources]
    for length in range(order + 1):
        named = [np.full((int(not backoff or length == 0), order), NOTHING)]
        for (chain, table, _), (own, lengths) in zip(sources, endings, strict=True):
            used = lengths == (length if backoff else min(length, table.order))
            named.append(own[used | ((lengths < length) & chain.backoff & (not backoff))])
        if not len(rows := distinct_rows(np.concatenate(named))[0]):
            continue
        recent = rows[:, order - length :]
        for source, found in zip(sources, entries, strict=True):
            owners, targets, chances = _chances(source, recent, symbols)
            found.append((owners + sum(map(len, keys)), targets, chances))
            WEIGHTS.check(sum(len(each[0]) for each in found))
        recent[recent == NOTHING] = FIRST_PATTERN
        keys.append(rows)
    joined = [tuple(map(np.concatenate, zip(*found, strict=True))) for found in entries]
    return SameKeys(np.concatenate(keys), backoff, joined)  # type: ignore[arg-type]


def _endings(source: Ingredient, symbols: int, order: int, backoff: bool) -> tuple[Ints, Ints]:
    """Each key in the blend's symbols, with its patterns spelled out; and its own length."""
    rules, places = source.chain.rules, source.places
    patterned = rules.patterned
    keys, lengths = [np.append(places, NOTHING)[rules.keys[~patterned]]], [rules.orders[~patterned]]
    # `-x` needs a key for x too, since the rule under `*` is that of a symbol which `-x` matches.
    members = [
        list(range(symbols)) if pattern.negated else places[list(pattern.symbols)].tolist()
        for pattern in rules.patterns
    ]
    spelled = 0
    for rule in np.flatnonzero(patterned).tolist():
        codes = list(
            itertools.dropwhile(
                lambda c: c == NOTHING or (c < 0 and rules.patterns[FIRST_PATTERN - c] == _ANY),
                rules.keys[rule].tolist(),
            )
        )
        choices = [[places[c]] if c >= 0 else members[FIRST_PATTERN - c] for c in codes]
        SPELLED_KEYS.check(spelled := spelled + math.prod(map(len, choices)))
        padding = [[NOTHING]] * (rules.order - len(codes))
        own = np.array(list(itertools.product(*padding, *choices)), int).reshape(-1, rules.order)
        keys.append(own)
        lengths.append(np.full(len(own), rules.orders[rule]))
    wide = np.pad(np.concatenate(keys), ((0, 0), (order - rules.order, 0)), constant_values=NOTHING)
    # A final symbol acts as a key of its own, at every order.
    final = np.full((len(source.chain.final), order), NOTHING)
    final[:, order - 1 :] = places[list(source.chain.final), None]
    spans = range(1, 2 if backoff else source.table.order + 1)
    lengths += [np.full(len(final), span) for span in spans]
    return np.vstack([wide, *[final] * len(spans)]), np.concatenate(lengths)


def _chances(source: Ingredient, recent: Ints, symbols: int) -> tuple[Ints, Ints, Floats]:
    """What the source does after each history. NOTHING there is a symbol that no key names."""
    table = source.table
    own = np.full(symbols + 1, table.symbols)
    own[source.places] = np.arange(table.symbols)
    used = min(table.order, recent.shape[1])
    contexts = np.full((len(recent), table.order), NOTHING)
    contexts[:, table.order - used :] = own[recent[:, recent.shape[1] - used :]]
    orders = np.eye(table.order + 1)[used]
    found = chain_moves(table, orders, contexts, flags_of(None, table.symbols), WEIGHTS.most)
    if found is None:
        raise WEIGHTS.error("a smoothed chain lists every symbol in every rule; fit it unsmoothed")
    return found[0], source.places[found[1]], found[2]
