"""One variable's mixture of tables, as the named parameters of a summary."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.mixture import Mixture
from mmmlang.limits import Limit
from mmmlang.models.reports.likelihood import UNIDENTIFIED, Block
from mmmlang.runtime.chains.resolver import NO_RULE, rule_by_source
from mmmlang.runtime.mixture.network import Network, table_rows

TABLE_CELLS = Limit(2_000_000, "cells in the tables of a summary")


class TableNames(NamedTuple):
    title: str
    sources: Sequence[str]
    targets: Sequence[str]


class TableParameters:
    """The values are the tables' weights, and then the chances in each table's rules.

    A cell indexes the values and, after them, the chances that are not learned.
    """

    def __init__(
        self,
        network: Network,
        variable: int,
        tables: Mixture,
        names: Sequence[TableNames],
        is_open: bool,
        holds_defaults: bool,
    ) -> None:
        """With `is_open` a zero was estimated, not declared."""
        own, size = network.tables(variable), int(network.sizes[variable])
        self._names, self._count = names, len(tables)
        TABLE_CELLS.check(int(network.sizes[network.source[own]].sum()) * size)
        # With no zeros declared, the tables can trade a common row and give the same model.
        self._trades = is_open and len(tables) > 1
        note = UNIDENTIFIED if self._trades else ""
        titles = [f"weight of {each.title}" for each in names]
        self.blocks = [Block(titles, network.share[own].copy(), "shares", None, note, "weight")]
        self._cells: list[Ints] = []  # by table: (1 + sources) x targets
        self._keyed: list[Ints] = []  # by table: the sources whose rows are learned
        rows, first = [], len(tables)
        for k, (table, named) in enumerate(zip(tables, names, strict=True)):
            sources = int(network.sizes[table.source])
            chances = table_rows(network, variable, own.start + k, np.arange(-1, sources))
            rule_of = rule_by_source(table.rules, sources)
            if holds_defaults:
                rule_of[np.append(table.rules.orders, 0)[rule_of] == 0] = NO_RULE
            if table.source == variable:
                rule_of[1:][network.final[variable, :sources]] = NO_RULE
            rule_of[0] = rule_of[0] if table.lag else NO_RULE  # an emission always has a state
            cells, labels, lengths = np.full(chances.shape, -1), list[str](), []
            for rule in np.unique(rule_of[rule_of != NO_RULE]).tolist():
                served = np.flatnonzero(rule_of == rule)
                targets = np.flatnonzero((chances[served[0]] > 0) | is_open)
                cells[np.ix_(served, targets)] = first + len(labels) + np.arange(len(targets))
                key = "|".join(named.sources[i - 1] if i else "start" for i in served.tolist())
                labels += [f"{named.title}: {key} -> {named.targets[t]}" for t in targets.tolist()]
                lengths.append(len(targets))
            values = np.zeros(len(labels))
            values[cells[cells >= 0] - first] = chances[cells >= 0]
            self.blocks.append(Block(labels, values, "shares", offsets_of(lengths), note, "table"))
            self._cells.append(cells)
            self._keyed.append(np.flatnonzero(rule_of[1:] != NO_RULE))
            rows.append(chances)
            first += len(labels)
        self.size = first
        self._held = np.concatenate(
            [c[cells < 0] for c, cells in zip(rows, self._cells, strict=True)]
        )
        for cells in self._cells:
            count = int(np.count_nonzero(cells < 0))
            cells[cells < 0] = first + np.arange(count)
            first += count

    def cells(self, seen: Ints, targets: Ints) -> Ints:
        """Cases x tables."""
        return np.column_stack([own[seen[:, k] + 1, targets] for k, own in enumerate(self._cells)])

    def terms(self, values: Floats, cells: Ints) -> Floats:
        """Each table's chance of each case."""
        return np.asarray(np.append(values, self._held)[cells])

    def chances(self, values: Floats, cells: Ints, about: Floats) -> Floats:
        """The chance of each case, to first order in `values - about`.

        Along a ridge of equal models the weights times the tables stay the same. That is a curve,
        and this makes it a straight line, where a difference finds exactly no curvature.
        """
        weights, moved = about[: self._count], (values - about)[: self._count]
        return np.asarray(self.terms(values, cells) @ weights + self.terms(about, cells) @ moved)

    def slopes(self, about: Floats, cells: Ints) -> tuple[Ints, Floats]:
        """For each case, the cells that its chance depends on, and its slope along each."""
        places = np.hstack([np.broadcast_to(np.arange(self._count), cells.shape), cells])
        weights = np.broadcast_to(about[: self._count], cells.shape)
        slopes = np.hstack([self.terms(about, cells), weights])
        return np.minimum(places, self.size - 1), slopes * (places < self.size)

    def gradient(self, values: Floats, cells: Ints, counts: Floats, about: Floats) -> Floats:
        chances = self.chances(values, cells, about)
        ratios = np.divide(counts, chances, out=np.zeros(len(counts)), where=chances > 0)
        places, slopes = self.slopes(about, cells)
        return np.bincount(places.ravel(), (slopes * ratios[:, None]).ravel(), self.size)

    def matrices(self, values: Floats) -> list[Floats]:
        """By table, sources x targets, times its weight."""
        return [values[k] * self.terms(values, own[1:]) for k, own in enumerate(self._cells)]

    def effects(self, values: Floats) -> list[Block]:
        """What the data can tell: how far each source moves a chance from its table's average."""
        if not self._trades:
            return []
        rows = (own[keyed] for own, keyed in zip(self.matrices(values), self._keyed, strict=True))
        effects = np.concatenate(
            [(own - own.sum(axis=0) / max(len(own), 1)).ravel() for own in rows]
        )
        return [Block(self._effect_names, effects, "real", group="effect")]

    @cached_property
    def _effect_names(self) -> list[str]:
        return [
            f"effect of {named.title}: {named.sources[source]} -> {target}"
            for named, keyed in zip(self._names, self._keyed, strict=True)
            for source in keyed
            for target in named.targets
        ]
