"""The parametric bootstrap: simulate the data from the model, fit it again, and repeat."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mmmlang.data.weights import weights_for
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.ir.rules import NOTHING
from mmmlang.limits import Limit
from mmmlang.models.reports.coordinates import Coordinates, Layout
from mmmlang.models.reports.folds import sequences_in
from mmmlang.models.reports.intervals import FREE_PARAMETERS, Uncertainty, uncertainty_of
from mmmlang.models.reports.likelihood import BOUNDARY, Block, Likelihood, Study, values_of
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.execution.side_by_side import Work, keeper, side_by_side
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.output.progress import progress
from mmmlang.values.shapes import Several

_SECONDS_PER_STEP = 2e-6  # of one refit, roughly
_MOSTLY_PYTHON = 0.02  # seconds; threads cannot share a refit that is shorter
_MOST_ITERATIONS = 1000
_SEQUENCES = Limit(1_000_000, "weighted sequences in a bootstrap")
_TOLERANCE = 1e-6


def _replicate(likelihood: Likelihood, seed: int) -> Floats | MmmError:
    try:
        values = likelihood.replicate(np.random.default_rng(seed))
    except MmmError as error:
        return error
    return np.append(values, values_of(likelihood.derived(values)))


def _replicates(likelihood: Likelihood, count: int, rng: np.random.Generator) -> Floats:
    """Replicates x numbers. Each has its own seed, so any workers give the same answer."""
    seeds = rng.integers(1 << 62, size=count).tolist()
    seconds, found = float(likelihood.steps().sum()) * _SECONDS_PER_STEP, []
    if seconds < _MOSTLY_PYTHON:
        fits = side_by_side(Work.PYTHON, partial(_replicate, likelihood), seeds)
    else:
        shared = [keeper(count, count * seconds)(likelihood)] * count
        fits = side_by_side(Work.PORTABLE, _replicate, seeds, count * seconds, shared)
    with progress("bootstrap", count) as advance:
        for each in fits:
            found.append(each)
            advance("")
    refusals = [each for each in found if isinstance(each, MmmError)]
    if len(refusals) > count / 10:
        message = f"{len(refusals)} of {count} simulated data sets could not be fitted"
        raise MmmError(f"{message}: {refusals[0].message}", hint=refusals[0].hint)
    return np.array([each for each in found if not isinstance(each, MmmError)])


def bootstrapped(
    likelihood: Likelihood,
    everything: Layout,
    weights: Floats,
    level: float,
    count: int,
    rng: np.random.Generator,
) -> Uncertainty:
    """Percentile intervals. The curvature still says which parameters can have none.

    A refit begins at the estimates, so one that is not identified would seem not to vary.
    """
    is_small = len(Coordinates(Layout(likelihood.blocks))) <= FREE_PARAMETERS.most
    if is_small or likelihood.counts(weights) is not None:
        error, low, high, notes = uncertainty_of(likelihood, everything, weights, level)
    else:
        error, low, high = np.full((3, len(everything.values)), np.nan)
        notes = np.where(everything.is_at_limit & (everything.notes == ""), BOUNDARY, "")
        notes = everything.notes + notes.astype(object)
    at = np.flatnonzero(notes == "")
    values, found = everything.values[at], _replicates(likelihood, count, rng)[:, at]
    turns = np.flatnonzero(everything.ranges[at] == "angle")
    found[:, turns] = values[turns] + np.angle(np.exp(1j * (found[:, turns] - values[turns])))
    # A replicate may have nothing to say of a row, or give a stay with no end.
    found = np.where(np.isnan(found).all(axis=0), values, found)
    error[at] = np.nanstd(np.where(np.isinf(found), np.nan, found), axis=0, ddof=1)
    tails = [(1 - level) / 2, (1 + level) / 2]
    low[at], high[at] = np.nanquantile(found, tails, axis=0, method="inverted_cdf")
    return Uncertainty(error, low, high, notes)


def repeated(study: Study, weights: Floats) -> Study:
    """Each sequence as often as it counts, since a copy of the data needs as many."""
    sequences = sequences_in(study.data)
    if (weights_for(weights, len(sequences)) % 1).any():
        hint = "a weight is how many times its sequence was seen; or leave out method="
        raise MmmError("a bootstrap needs weights that are whole numbers", hint=hint)
    _SEQUENCES.check(weights.sum(), "leave out method=")
    which = np.arange(len(sequences)).repeat(weights.astype(np.int64)).tolist()

    def each_repeated(listed: Sequence[Any]) -> Several:
        return Several(listed[at] for at in which)

    return study._replace(
        data=each_repeated(sequences),
        labels=study.labels and list(each_repeated(study.labels)),
        states=None if study.states is None else each_repeated(sequences_in(study.states)),
    )


def samples_of(model: Any, lengths: Ints, rng: np.random.Generator) -> Several:
    drawn: list[Any] = [None] * len(lengths)
    for length in np.unique(lengths).tolist():
        places = np.flatnonzero(lengths == length).tolist()
        samples = model.drawn(length, len(places), SampleOptions(int(rng.integers(1 << 62))))
        for place, sample in zip(places, samples, strict=True):
            drawn[place] = sample
    return Several(drawn)


def simulated(model: Any, like: Sequences, rng: np.random.Generator, ends: bool) -> Sequences:
    """As many sequences, with the same lengths and gaps unless the model `ends` them."""
    lengths = like.lengths
    if ends:
        lengths = np.full(len(lengths), 100 * int(lengths.max()))
    copy: Sequences = model.encoder.encode(samples_of(model, lengths, rng)).sequences
    if ends:
        return copy
    # A sequence that came to a final symbol is shorter than its original.
    rows = np.arange(len(copy.steps)) + np.repeat((like.offsets - copy.offsets)[:-1], copy.lengths)
    return copy._replace(steps=np.where(like.steps[rows] == NOTHING, NOTHING, copy.steps))


def joined(batches: Sequence[Sequences]) -> Sequences:
    steps = np.concatenate([batch.steps for batch in batches])
    return Sequences(steps, offsets_of(np.concatenate([batch.lengths for batch in batches])))


def best_shares(blocks: Sequence[Block], gradient: Callable[[Floats], Floats]) -> Floats:
    """EM from these shares. An expected count is a share times its slope."""
    layout = Layout(blocks)
    values = layout.values
    for _ in range(_MOST_ITERATIONS):
        counts = values * gradient(values)
        totals = layout.row_totals(counts)
        old, values = values, np.divide(counts, totals, out=values.copy(), where=totals > 0)
        used = (counts > 1e-200) & (old > 0)
        if counts[used] @ np.log(values[used] / old[used]) < _TOLERANCE:
            break
    return values


def matching(overlap: Floats) -> Ints:
    """For each refitted state (rows), the original state (columns) that it stands for."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(overlap, maximize=True)[1])


def renamed(states: Alphabet, places: Ints) -> Alphabet:
    order = places.tolist()
    values, names = [states.values[at] for at in order], [states.names[at] for at in order]
    return Alphabet(tuple(values), tuple(names))


def by_name(wanted: Sequence[Block], found: Sequence[Block]) -> Floats:
    """The values of `found` in the order of `wanted`. One that it lacks has gone to 0."""
    named = {name: value for b in found for name, value in zip(b.names, b.values, strict=True)}
    return np.array([named.get(name, 0.0) for block in wanted for name in block.names])
