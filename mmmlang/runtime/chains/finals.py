"""Final symbols, which are never left: finding them in data, and what they change in counting."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, owners_of
from mmmlang.ir.chain import KNESER_NEY, Smoothing
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules, rules_from_entries
from mmmlang.runtime.chains.counting import RowTally, padded_corpus
from mmmlang.runtime.chains.resolver import NO_RULE, key_tree, resolve_all
from mmmlang.runtime.sequences import Sequences

_STEPS_AT_ONCE = 1 << 16


def holds_any(contexts: Ints, final: Sequence[int]) -> Flags:
    """Which rows have a final symbol in them."""
    return np.asarray(np.isin(contexts, final).any(axis=1))


def first_departure(data: Sequences, final: Sequence[int]) -> tuple[int, int] | None:
    """The first final symbol that another follows, and the position of that other."""
    if not final:
        return None
    positions = np.flatnonzero(data.steps != NOTHING)
    steps, sequence = data.steps[positions], owners_of(data.offsets)[positions]
    leaves = np.isin(steps[:-1], final) & (steps[1:] != steps[:-1]) & (np.diff(sequence) == 0)
    for step in np.flatnonzero(leaves)[:1]:
        return int(steps[step]), int(positions[step + 1])
    return None


class Journeys:
    """How sequences open and end, gathered a batch at a time.

    `given` lists the final symbols, or is None to have them found. An opening is one of a
    sequence's first `order` steps, with all that came before it.
    """

    def __init__(
        self, symbols: int, given: tuple[int, ...] | None, order: int = 0, skip: int = 0
    ) -> None:
        self._given, self._order, self._skip = given, order, skip
        self._may_be_final = np.ones(symbols, np.bool_)
        if given is not None:
            self._may_be_final = np.isin(np.arange(symbols), given)
        self._openings = RowTally()
        self._openings.add(np.zeros((0, order + 1), np.int32))
        self.endings = np.zeros(symbols)  # by symbol: the weight of the sequences that end in it
        self._times_ended = np.zeros(symbols)  # the same, where each counts at least once

    @property
    def final(self) -> tuple[int, ...]:
        """One ending proves nothing, since every sequence has to stop somewhere."""
        if self._given is not None:
            return self._given
        return tuple(np.flatnonzero(self._may_be_final & (self._times_ended > 1)).tolist())

    def rule_out(self, symbols: Ints) -> None:
        self._may_be_final[symbols] = False

    def add(self, data: Sequences, weights: Floats | None = None) -> None:
        if not self._may_be_final.any():
            return
        seen = data.only(data.steps != NOTHING) if data.steps.min(initial=0) < 0 else data
        lasts = seen.offsets[1:][seen.lengths > 0] - 1
        own = np.ones(len(lasts)) if weights is None else weights[seen.lengths > 0]
        self.endings += np.bincount(seen.steps[lasts], own, len(self.endings))
        self._times_ended += np.bincount(seen.steps[lasts], np.ceil(own), len(self.endings))
        if self._given is None:
            self._rule_out_those_left(seen.steps, lasts)
        if self._order and self._may_be_final.any():
            self._add_openings(data, weights)

    def _rule_out_those_left(self, steps: Ints, lasts: Ints) -> None:
        for first in range(0, len(steps), _STEPS_AT_ONCE):
            piece = steps[first : first + _STEPS_AT_ONCE + 1]
            is_left = piece[:-1] != piece[1:]
            own = slice(*lasts.searchsorted([first, first + len(is_left)]))
            is_left[lasts[own] - first] = False
            self.rule_out(piece[:-1][is_left])
            if not self._may_be_final.any():  # most data settles it in its first few steps
                return

    def _add_openings(self, data: Sequences, weights: Floats | None) -> None:
        rows, offsets = data.heads(self._order)
        heads = Sequences(data.steps[rows], offsets)
        windows = padded_corpus(heads, self._order, 0, None).windows()
        step = (np.arange(len(rows)) - offsets[owners_of(offsets)])[heads.steps != NOTHING]
        is_whole = (windows[:, :-1] != NOTHING).sum(axis=1) == step
        kept = is_whole & ((step == 0) | (step >= self._skip))
        if weights is not None:
            weights = weights.repeat(heads.lengths)[heads.steps != NOTHING][kept]
        self._openings.add(windows[kept], weights)

    def openings(self, rules: Rules, longest: int) -> tuple[Ints, Ints, Floats]:
        """The rule, window and count of each opening that has a key shorter than `longest`."""
        windows, counts = self._openings.total()
        owners = resolve_all(key_tree(rules, False), windows[:, :-1], self._order)
        kept = (owners != NO_RULE) & (rules.orders[owners] < min(longest, rules.order))
        kept &= ~holds_any(windows[:, :-1], self.final)
        return owners[kept], windows[kept], counts[kept]


def opening_steps(order: int, smooth: Smoothing | None) -> int:
    """How many first steps get counts of their own. Kneser-Ney needs its lower orders whole."""
    return min(order, 1) if smooth == KNESER_NEY else order


def without_keys(rules: Rules, dropped: Flags) -> Rules:
    """The other rules. Their patterns, if they have any, must be all that `rules` has."""
    kept = ~dropped[rules.owners]
    keys = rules.keys[~dropped, rules.order - rules.orders[~dropped].max(initial=0) :]
    owners = (np.cumsum(~dropped) - 1)[rules.owners[kept]]
    patterns = rules.patterns if (keys <= FIRST_PATTERN).any() else ()
    return rules_from_entries(keys, owners, rules.targets[kept], rules.weights[kept], patterns)


def journey_rules(counted: Rules, journeys: Journeys, longest: int) -> Rules:
    """Counted rules, less what follows a final symbol, and starting as the sequences did.

    The keys shorter than `longest` that open a sequence keep only those counts.
    """
    rules = without_keys(counted, holds_any(counted.keys, journeys.final))
    arrivals = (rules.orders[rules.owners] == 0) & np.isin(rules.targets, journeys.final)
    once_each = np.minimum(rules.weights, journeys.endings[rules.targets])
    weights = np.where(arrivals, once_each, rules.weights)
    owners, windows, counts = journeys.openings(rules, longest)
    weights[np.isin(rules.owners, owners)] = 0.0
    return rules_from_entries(
        rules.keys,
        np.append(rules.owners, owners),
        np.append(rules.targets, windows[:, -1]),
        np.append(weights, counts),
    )
