"""A chain's likelihood, which is a count for each weight of its rules."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.ir.arrays import Flags, Floats, Ints, log_of, offsets_of, owners_of
from mmmlang.ir.rules import NOTHING
from mmmlang.models.chain.chain import Chain
from mmmlang.models.reports import long_run
from mmmlang.models.reports.bootstrap import joined, simulated
from mmmlang.models.reports.coordinates import Layout
from mmmlang.models.reports.likelihood import (
    Block,
    Likelihood,
    Study,
    key_names,
    names_of,
    own_likelihood,
)
from mmmlang.runtime.chains.counting import closed, distinct_rows, padded_corpus
from mmmlang.runtime.chains.finals import holds_any
from mmmlang.runtime.chains.resolver import NO_RULE, resolve_all
from mmmlang.runtime.chains.scoring import chances_after
from mmmlang.runtime.parameters import is_learned_chain
from mmmlang.runtime.sequences import Sequences

_MOST_CELLS = 10_000  # a larger chain lists only the moves that it has seen


class Uses(NamedTuple):
    """Sequence `sequences[i]` used the value `places[i]`, `counts[i]` times."""

    sequences: Ints
    places: Ints
    counts: Floats


class ChainLikelihood(Likelihood):
    def __init__(self, model: Chain, study: Study) -> None:
        study.allow(model.noun, "skip")
        self._model, self._study = model, study
        ir, symbols = model.ir, len(model.ir.alphabet)
        rules, self._symbols = ir.rules, names_of(ir.alphabet)
        # Shorter keys serve first steps. Mostly they only tally all steps, and are left out.
        self._has_start = study.is_cluster or (bool(ir.final) and ir.end is None)
        self._backs_off = ir.backoff and not is_learned_chain(ir) and not self._has_start
        self._is_listed = (rules.orders == rules.order) | self._has_start | self._backs_off
        listed = np.flatnonzero(self._is_listed)
        is_open = is_learned_chain(ir) or bool(ir.smooth)
        if is_open and len(listed) * symbols <= _MOST_CELLS:
            owners, targets = np.repeat(listed, symbols), np.tile(np.arange(symbols), len(listed))
        else:
            kept = self._is_listed[rules.owners]
            owners, targets = rules.owners[kept], rules.targets[kept].astype(np.int64)
        self._owners, self._targets = owners, targets
        shares = self.unsmoothed
        if ir.smooth:
            shares = self._smoothed(shares)
        starts = offsets_of(np.bincount(owners)[listed])
        self.blocks = [Block(self._names(), shares, "shares", starts, group="transitions")]

    @cached_property
    def unsmoothed(self) -> Floats:
        rules = self._model.ir.rules
        return np.asarray(np.append(rules.shares(), 0)[rules.entries(self._owners, self._targets)])

    def _smoothed(self, shares: Floats) -> Floats:
        ir, table = self._model.ir, self._model.table
        if isinstance(ir.smooth, str):
            keys = np.full((len(shares), table.order), NOTHING)
            keys[:, table.order - ir.rules.order :] = ir.rules.keys[self._owners]
            return chances_after(table, keys, self._targets)
        rest = table.rest[self._owners]
        return np.asarray(shares * (1 - rest) + rest / table.symbols)

    def _names(self) -> list[str]:
        ir = self._model.ir
        names, first = self._symbols, "start ->" if self._has_start and ir.rules.order else "* ->"
        heads = [f"{key} ->" if key else first for key in key_names(ir.rules, names)]
        pairs = zip(self._owners.tolist(), self._targets.tolist(), strict=True)
        return [f"{heads[owner]} {names[target]}" for owner, target in pairs]

    def _places(self, rules: Ints, targets: Ints) -> Ints:
        """Where the value of each (rule, target) is, or -1."""
        symbols = len(self._model.ir.alphabet)
        cells = np.append(self._owners * symbols + self._targets, np.iinfo(np.int64).max)
        found = cells.searchsorted(wanted := rules * symbols + targets)
        return np.where((cells[found] == wanted) & (rules != NO_RULE), found, -1)

    @cached_property
    def _batches(self) -> list[Sequences]:
        encoder = self._model.encoder
        return list(Parsed(self._study.data).each(lambda batch: encoder.encode(batch).sequences))

    @cached_property
    def _uses(self) -> Uses:
        firsts = offsets_of([len(batch.lengths) for batch in self._batches])
        each = map(self._uses_in, self._batches, firsts.tolist())
        return Uses(*map(np.concatenate, zip(*each, strict=True)))

    def _uses_in(self, data: Sequences, first: int) -> Uses:
        ir, order, skip = self._model.ir, self._model.table.order, self._study.skip
        windows = padded_corpus(data, order, skip, ir.end, ir.final).windows()
        data = closed(data, ir.end, ir.final)
        counted = np.flatnonzero(data.after_skip(skip) & (data.steps != NOTHING))
        sequences = owners_of(data.offsets)[counted]
        behind = np.minimum(counted - data.offsets[sequences], order)
        cases, which, _ = distinct_rows(np.vstack([behind, *windows.T], dtype=np.int32).T)
        sequences, counts = sequences + first, np.ones(len(which))
        if self._study.is_cluster:  # it is summed over and over, so folding it pays
            pairs, _, counts = distinct_rows(np.column_stack([sequences, which]))
            sequences, which = pairs.T
        places = self._places_of(cases[:, 0], cases[:, 1:-1], cases[:, -1])[:, which].ravel()
        used = np.flatnonzero(places >= 0)
        steps = used % max(len(which), 1) if self._backs_off else used
        return Uses(sequences[steps], places[used], counts[steps])

    def _places_of(self, behind: Ints, contexts: Ints, targets: Ints) -> Ints:
        """Lengths of key x cases: the value that each counts toward, or -1.

        As in `fit`, a window with a gap in it is left out. A case has `behind` steps before it.
        """
        ir, table, places = self._model.ir, self._model.table, []
        known = np.logical_and.accumulate(contexts[:, ::-1] != NOTHING, axis=1).sum(axis=1)
        going = ~holds_any(contexts, ir.final)
        contexts = np.where(np.arange(table.order, 0, -1) <= known[:, None], contexts, NOTHING)
        for length in range(ir.rules.order + 1) if self._backs_off else [ir.rules.order]:
            found = resolve_all(table.tree._replace(backoff=False), contexts, length)
            is_whole: Flags = known >= (np.minimum(behind, length) if self._has_start else length)
            places.append(np.where(is_whole & going, self._places(found, targets), -1))
        return np.array(places)

    @cached_property
    def _scored(self) -> Any:
        return self._model.all_scores(self._study.data, self._study.skip)

    def steps(self) -> Floats:
        return np.asarray(self._scored.count_steps(), float)

    def scores(self, values: Floats) -> Floats:
        own, uses, scores = self.values, self._uses, self._scored.log_likelihood
        if np.array_equal(values, own):
            return np.asarray(scores)
        ratios = np.divide(values, own, out=np.ones(len(own)), where=own > 0)
        gains = np.bincount(uses.sequences, uses.counts * log_of(ratios)[uses.places], len(scores))
        return np.asarray(scores + gains)

    def counts(self, weights: Floats) -> Floats:
        uses = self._uses
        return np.bincount(uses.places, uses.counts * weights[uses.sequences], len(self._owners))

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        return np.divide(self.counts(weights), values, out=np.zeros(len(values)), where=values > 0)

    def replicate(self, rng: np.random.Generator) -> Floats:
        ir, like = self._model.ir, joined(self._batches)
        ends = ir.end is not None or bool(
            ir.final and like.sums(np.isin(like.steps, ir.final)).all()
        )
        uses = self._uses_in(simulated(self._model, like, rng, ends), 0)
        counts = np.bincount(uses.places, uses.counts, len(self._owners))
        totals = Layout(self.blocks).row_totals(counts)
        unknown = np.full(len(counts), np.nan)
        return np.asarray(np.divide(counts, totals, out=unknown, where=totals > 0))

    @cached_property
    def _histories(self) -> "_Histories | None":
        """Every history as a state of a first-order chain, if there are few enough."""
        model, symbols = self._model, len(self._model.ir.alphabet)
        order = max(model.order, 1)
        if symbols**order > long_run.MOST_STATES or model.order == 0:
            return None
        contexts = np.indices((symbols,) * order).reshape(order, -1).T
        following = (np.arange(len(contexts)) * symbols % len(contexts))[:, None] + np.arange(
            symbols
        )
        if (end := model.ir.end) is not None:
            following[:, end] = np.ravel_multi_index((end,) * order, (symbols,) * order)
        rules = resolve_all(model.table.tree, contexts, order)
        rules[holds_any(contexts, model.ir.final) | ~self._is_listed[rules]] = NO_RULE
        places = self._places(rules[:, None], np.arange(symbols))
        return _Histories(model.transitions.reshape(-1, symbols), places, following)

    @cached_property
    def _staying(self) -> Ints:
        """The symbols whose stays have one mean, whatever came before."""
        ir, is_plain = self._model.ir, self._model.order == 1 and self._histories
        symbols = range(len(ir.alphabet) if is_plain else 0)
        return np.array([each for each in symbols if each not in (*ir.final, ir.end)], np.int64)

    @cached_property
    def _settles(self) -> bool:
        histories = None if self._model.ir.final else self._histories
        return histories is not None and long_run.has_one_long_run(histories.matrix(self.values))

    def derived(self, values: Floats) -> list[Block]:
        if (histories := self._histories) is None:
            return []
        names, staying, chances = self._symbols, self._staying, histories.at(values)
        lengths = long_run.stay_lengths(chances[staying, staying])
        blocks = [long_run.stays([names[i] for i in staying], lengths)]
        if self._settles:
            blocks.append(
                long_run.long_run(names, long_run.settled(histories.matrix(values)) @ chances)
            )
        return blocks

    def derived_slopes(self) -> Floats:
        values, staying = self.values, self._staying
        if (histories := self._histories) is None:
            return np.zeros((0, len(values)))
        slopes = np.zeros((len(staying), len(values) + 1))
        lengths = np.nan_to_num(self.derived(values)[0].values, posinf=0)
        slopes[np.arange(len(staying)), histories.places[staying, staying]] = lengths**2
        if self._settles:
            slopes = np.vstack([slopes, histories.long_run_slopes(values)])
        return slopes[:, :-1]


class _Histories(NamedTuple):
    """Each array is histories x symbols."""

    chances: Floats
    places: Ints  # among the values, or -1 for a chance that is not one of them
    following: Ints

    def at(self, values: Floats) -> Floats:
        given = np.append(values, np.nan)[self.places]
        return np.where(np.isnan(given), self.chances, given)

    def matrix(self, values: Floats) -> Floats:
        matrix = np.zeros((len(self.chances),) * 2)
        np.put_along_axis(matrix, self.following, self.at(values), axis=1)
        return matrix

    def long_run_slopes(self, values: Floats) -> Floats:
        """Symbols x values, and a last column for the chances that are not values.

        A move is worth its own symbol, and the extra visits to come from where it leads.
        """
        matrix, chances = self.matrix(values), self.at(values)
        shares, places = long_run.settled(matrix), self.places.ravel() % (len(values) + 1)
        to_come = np.linalg.solve(np.eye(len(matrix)) - matrix + shares, chances)
        worths = (
            own[self.following] + is_own
            for own, is_own in zip(to_come.T, np.eye(chances.shape[1]), strict=True)
        )
        size = len(values) + 1
        return np.array([np.bincount(places, (shares[:, None] * w).ravel(), size) for w in worths])


own_likelihood.register(Chain, ChainLikelihood)
