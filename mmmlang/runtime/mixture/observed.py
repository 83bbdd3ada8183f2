"""Learning and scoring where every variable is observed: mixed and factorial models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.mixture import Mixture, TableIR
from mmmlang.ir.rules import NOTHING, rules_from_entries
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.em import Problem
from mmmlang.runtime.mixture.network import Network, looked_at, terms_of
from mmmlang.runtime.mixture.update import MixtureState, MixtureUpdate, expected
from mmmlang.runtime.sequences import Sequences


class Cases(NamedTuple):
    """A corpus folded into its distinct cases, so that EM costs by them and not by its length."""

    seen: Ints
    targets: Ints
    counts: Floats


def complete_windows(data: Sequences, variable: int, sources: Ints, lags: Ints) -> Flags:
    """The steps where neither the variable nor anything that it looks at is missing."""
    if data.steps.min(initial=0) != NOTHING:
        return np.ones(len(data.steps), np.bool_)
    present = (looked_at(data, sources, lags, 0) != NOTHING).all(axis=1)
    return np.asarray(present & (data.steps[:, variable] != NOTHING))


def windows_of(
    data: Sequences, variable: int, sources: Ints, lags: Ints, skip: int, end: int
) -> Ints:
    """For each step that can be learned from: what each table looks at, then the variable's own
    symbol a step before, and then the target.
    """
    windows = looked_at(data, np.append(sources, [variable] * 2), np.append(lags, [1, 0]), end)
    used = complete_windows(data, variable, sources, lags) & data.after_skip(skip)
    return windows if used.all() else windows[used]


def window_weights(
    data: Sequences, variable: int, sources: Ints, lags: Ints, skip: int, weights: Floats | None
) -> Floats | None:
    """For each of `windows_of`, the weight of its sequence."""
    if weights is None:
        return None
    used = complete_windows(data, variable, sources, lags) & data.after_skip(skip)
    return np.asarray(weights.repeat(data.lengths)[used])


def cases_of(windows: Ints, counts: Floats, final: Sequence[int]) -> Cases:
    """No table has a say in the step after a final symbol, so none learns from it."""
    going = ~np.isin(windows[:, -2], final)
    if going.any():
        windows, counts = windows[going], counts[going]
    distinct, which, _ = distinct_rows(np.delete(windows, -2, axis=1))
    return Cases(distinct[:, :-1], distinct[:, -1], np.bincount(which, counts))


def counted_tables(cases: Cases, sources: Ints, lags: Ints, learns_start: bool = False) -> Mixture:
    """Plain pair counts with equal weights. Each table's default is the overall frequencies.

    With `learns_start`, it is those of the first steps, where every table uses its default.
    """
    tables, is_first = [], (cases.seen == NOTHING).all(axis=1)
    defaults = cases.counts * is_first if learns_start and is_first.any() else cases.counts
    for k, (source, lag) in enumerate(zip(sources.tolist(), lags.tolist(), strict=True)):
        keyed = cases.seen[:, k] != NOTHING
        keys, owners = np.unique(cases.seen[keyed, k], return_inverse=True)
        rules = rules_from_entries(
            np.append(NOTHING, keys)[:, None][:, : min(1, len(keys))],
            np.concatenate([np.zeros(len(keyed), np.int64), owners + 1]),
            np.concatenate([cases.targets, cases.targets[keyed]]),
            np.concatenate([defaults, cases.counts[keyed]]),
        )
        tables.append(TableIR(source, lag, 1.0, rules))
    return tuple(tables)


class ObservedEm(Problem[list[MixtureState]]):
    """The likelihood is concave in weight times table, so one start is enough."""

    def __init__(self, updates: Sequence[MixtureUpdate], cases: Sequence[Cases]) -> None:
        self._work = [
            (u, u.cells(c.seen, c.targets), c.counts) for u, c in zip(updates, cases, strict=True)
        ]

    def step(self, parameters: list[MixtureState]) -> tuple[float, list[MixtureState]]:
        objective, following = 0.0, []
        for (update, cells, counts), state in zip(self._work, parameters, strict=True):
            evidence = expected(state, cells, counts)
            objective += evidence.log_likelihood + state.log_prior
            following.append(update.step(state, evidence))
        return objective, following


def step_terms(network: Network, variable: int, data: Sequences) -> Floats:
    """Steps x tables: weight times probability. NaN where the window has a missing observation."""
    sources, lags = network.source[network.tables(variable)], network.lag[network.tables(variable)]
    seen, last = looked_at(data, sources, lags, network.end), None
    if network.final[variable].any():
        sources, lags = np.append(sources, variable), np.append(lags, 1)
        last = looked_at(data, sources[-1:], lags[-1:], network.end)[:, 0]
    terms = terms_of(network, variable, seen, data.steps[:, variable], last)
    terms[~complete_windows(data, variable, sources, lags)] = np.nan
    return terms


def table_posteriors(terms: Floats, data: Sequences) -> Floats:
    totals = terms.sum(axis=1, keepdims=True)
    for step in np.flatnonzero(totals == 0)[:1]:
        raise data.impossible(int(step))
    return np.asarray(terms / totals)
