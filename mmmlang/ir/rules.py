"""A set of `key{weights}` rules, stored sparsely. Every kind of model is built from these."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, Node, offsets_of, owners_of
from mmmlang.ir.stored import stored

NOTHING = -1  # in a key or a context: no history this far back. In data: a missing observation.
FIRST_PATTERN = -2  # pattern i stands in a key as FIRST_PATTERN - i


class Pattern(NamedTuple):
    """`a|b` lists its symbols, `-a` negates one, and `*` negates none."""

    symbols: tuple[int, ...]
    negated: bool

    @property
    def breadth(self) -> tuple[int, int]:
        """Sorts from narrow to broad. A plain name, the narrowest, would be (0, 0)."""
        return (2, -len(self.symbols)) if self.negated else (1, len(self.symbols))


@stored("rules")
@dataclass(frozen=True, eq=False)
class Rules(Node):
    """Rule r has the positive `weights[starts[r]:starts[r + 1]]` on ascending `targets`."""

    keys: Ints  # rules x highest order, most recent last, padded in front with NOTHING
    starts: Ints
    targets: Ints
    weights: Floats
    patterns: tuple[Pattern, ...] = ()
    # The rule of each weight that fitting took to zero, which is still a parameter.
    emptied: Ints = field(default_factory=lambda: np.zeros(0, np.int32), compare=False)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def order(self) -> int:
        return int(self.keys.shape[1])

    @cached_property
    def orders(self) -> Ints:
        # By columns, since numpy is slow to reduce short rows.
        return sum(self.keys.T != NOTHING, np.zeros(len(self), np.int32))

    @property
    def patterned(self) -> Flags:
        """Which rules have a pattern in their key."""
        if not self.patterns:
            return np.zeros(len(self), np.bool_)
        return np.asarray((self.keys <= FIRST_PATTERN).any(axis=1))

    @property
    def owners(self) -> Ints:
        """The rule of each weight."""
        return owners_of(self.starts)

    @property
    def declared_sizes(self) -> Ints:
        """How many weights each rule had before it was fitted."""
        return np.asarray(np.diff(self.starts) + np.bincount(self.emptied, minlength=len(self)))

    def totals(self, weights: Floats) -> Floats:
        """Per-weight numbers, summed by rule."""
        return np.add.reduceat(weights, self.starts[:-1]) if len(self) else np.zeros(0)

    def shares(self) -> Floats:
        """The weights as probabilities within their rules."""
        if not len(self):
            return self.weights
        sizes = np.diff(self.starts)
        # Scaling by the largest first keeps a sum of huge weights finite.
        scaled = self.weights / np.repeat(
            np.maximum.reduceat(self.weights, self.starts[:-1]), sizes
        )
        return np.asarray(scaled / np.repeat(self.totals(scaled), sizes))

    def entries(self, rules: Ints, targets: Ints) -> Ints:
        """Where the weight of each (rule, target) is stored, or -1 if it has none."""
        stride = max(int(self.targets.max(initial=0)), int(targets.max(initial=0))) + 1
        stored = np.concatenate([self.owners * stride + self.targets, [2**63 - 1]])
        wanted = rules.astype(np.int64) * stride + targets
        found = stored.searchsorted(wanted)
        return np.where(stored[found] == wanted, found, -1)

    def reweighted(self, weights: Floats) -> "Rules":
        """The same keys with new weights. A rule with no evidence keeps the weights it had."""
        if weights.min(initial=1) > 0:
            return replace(self, weights=weights + 0.0)
        owners = self.owners
        weights = np.where((self.totals(weights) > 0)[owners], weights, self.weights)
        kept = weights > 0
        starts = offsets_of(np.bincount(owners[kept], minlength=len(self)))
        emptied = np.concatenate([self.emptied, owners[~kept]]).astype(np.int32)
        return Rules(self.keys, starts, self.targets[kept], weights[kept], self.patterns, emptied)


def rules_from_entries(
    keys: Ints, owners: Ints, targets: Ints, weights: Floats, patterns: tuple[Pattern, ...] = ()
) -> Rules:
    """Rules from (rule, target, weight) triples in any order. Repeats add up and zeros go."""
    kept = weights > 0
    stride = int(targets.max(initial=0)) + 1
    cells = (owners.astype(np.int64) * stride + targets)[kept]
    order = cells.argsort(kind="stable")  # they mostly come in sorted runs, which this merges
    cells, is_first = cells[order], np.ones(len(order), np.bool_)
    is_first[1:] = cells[1:] != cells[:-1]
    owners, targets = np.divmod(cells[is_first], stride)
    return Rules(
        keys.astype(np.int32),
        offsets_of(np.bincount(owners, minlength=len(keys))),
        targets.astype(np.int32),
        np.bincount(is_first.cumsum() - 1, weights[kept][order]).astype(np.float64),
        patterns,
    )


def rules_from_rows(rows: Floats, first_key: int = 0) -> Rules:
    """A first-order rule for each row of a matrix. With `first_key=NOTHING`, row 0 is the start."""
    owners, targets = np.nonzero(rows)
    keys = np.arange(first_key, first_key + len(rows))[:, None]
    return rules_from_entries(keys, owners, targets, rows[owners, targets])
