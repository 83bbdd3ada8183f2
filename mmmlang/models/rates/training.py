"""From a model's moves and its data to fitted rates."""

from dataclasses import dataclass, replace

import numpy as np

from mmmlang.data.symbols import no_data
from mmmlang.data.weights import weights_for
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats, flags_of, read_only
from mmmlang.ir.rates import RatesIR
from mmmlang.ir.rules import NOTHING
from mmmlang.models.rates.visits import Visits
from mmmlang.models.requests import Training
from mmmlang.models.training import ITERATIONS
from mmmlang.runtime.em import Stopping
from mmmlang.runtime.rates.exponentials import leads_to
from mmmlang.runtime.rates.fitting import Summit, Surface, climb
from mmmlang.runtime.rates.likelihood import Intervals, Moves, log_chances
from mmmlang.values.display import literal
from mmmlang.values.output.progress import progress
from mmmlang.values.seeds import generator

NO_MOVES = "no subject ever changes state, so there are no rates to learn"
_TOLERANCE = 1e-7
_NEVER = 1e-5  # expected moves in all the data, below which a rate is on its way to 0
_SURELY_EVERY_MOVE = 30  # intervals


@dataclass(frozen=True, kw_only=True)
class RatesOptions:
    seed: int | None = None
    skip: int = 0
    weights: Floats | None = None
    symbols: object = None
    iterations: int | None = None
    tolerance: float | None = None
    restarts: int | None = None


def moves_of(model: RatesIR, kept: Flags | slice = slice(None)) -> Moves:
    exact = flags_of(model.exact, len(model.alphabet))
    return Moves(model.sources[kept], model.targets[kept], exact)


def rates_at(coefficients: Floats, inputs: Floats) -> Floats:
    """Move x case, from term x case; or move x 1, if there are no terms."""
    logs = coefficients[:, :1] + coefficients[:, 1:] @ inputs if len(inputs) else coefficients
    return np.asarray(np.exp(np.minimum(logs, 300.0)))  # leaves room to multiply by any time


def weights_by_interval(visits: Visits, options: RatesOptions) -> Floats:
    weights = weights_for(options.weights, len(visits.states.lengths))[visits.subjects]
    if not weights.any():
        error = no_data(options.skip)
        error.hint = "a subject needs two rows or more, since its first state is given"
        raise error
    return np.asarray(weights)


def fitted_rates(
    model: RatesIR, visits: Visits, options: RatesOptions, tried: Flags | None = None
) -> tuple[RatesIR, Training]:
    """A model with no rates yet has `tried`, the moves to begin with. Others join if they help."""
    weights = weights_by_interval(visits, options)
    _refuse_impossible(model, visits, weights, model.factors > 0)
    _refuse_moves_as_looks(model, visits.intervals)
    if not visits.intervals.times @ weights:
        raise MmmError(
            f"column {model.time!r} never changes, so no time passes to measure rates in"
        )
    coefficients, training = likeliest(model, visits.intervals, weights, options, tried)
    if not np.isfinite(coefficients[:, 0]).any():
        raise MmmError(NO_MOVES)
    firsts, start = visits.first_states() + 1, model.start
    if options.iterations != 0:
        by_subject = weights_for(options.weights, len(firsts))
        start = np.bincount(firsts, by_subject, len(start) + 1)[1:]
    usual = np.where(model.usual != 0, model.usual, _usual(visits.intervals.inputs, weights))
    return replace(model, start=start, usual=usual).with_coefficients(coefficients), training


def likeliest(
    model: RatesIR,
    intervals: Intervals,
    weights: Floats,
    options: RatesOptions,
    tried: Flags | None = None,
) -> tuple[Floats, Training]:
    """The coefficients, with a log rate of -inf for each move that the data does without."""
    stopping = Stopping(
        ITERATIONS if options.iterations is None else options.iterations,
        _TOLERANCE if options.tolerance is None else options.tolerance,
    )
    free = np.column_stack([np.ones(len(model.factors), np.bool_), model.effects])
    used, rng = model.factors > 0 if tried is None else tried, generator(options.seed)
    coefficients, history = np.where(used[:, None], model.coefficients, 0.0), list[float]()
    is_own = tried is None
    with progress("fitting", stopping.iterations) as advance:
        while True:
            surface = Surface(moves_of(model, used), free[used], intervals, weights)
            given = coefficients[used] if is_own else None
            starts = [surface.start(given, may_replace=stopping.iterations > 0)]
            for _ in range((options.restarts or 1) - 1):
                starts.append(surface.at(starts[0].vector + rng.normal(size=free[used].sum())))
            summits = [climb(surface, s, stopping, lambda y: advance(f"{y:.2f}")) for s in starts]
            best = max(summits, key=lambda summit: summit.point.height)
            coefficients[used] = surface.coefficients_of(best.point.vector)
            coefficients[~used, 0] = -np.inf
            history += best.history
            if tried is None or used.all() or not best.converged:
                break
            if not (joining := _would_help(model, coefficients, surface) & ~used).any():
                break
            used, is_own = used | joining, True
    coefficients[np.flatnonzero(used)[_never_made(surface, best)], 0] = -np.inf
    agreed = sum(best.point.height - each.point.height < 0.1 for each in summits)
    return coefficients, Training(
        read_only(np.array(history)), best.converged, starts=len(summits), agreed=agreed
    )


def _would_help(model: RatesIR, coefficients: Floats, surface: Surface) -> Flags:
    """The moves whose rate, made a little above 0, would raise the likelihood."""
    rates = rates_at(coefficients, surface.intervals.inputs)
    rates = np.maximum(rates, 1e-15 / surface.exposures().sum())
    by_rate = log_chances(moves_of(model), rates, surface.intervals, slopes=True)[1]
    return np.asarray(by_rate @ surface.weights > 0)


def _never_made(surface: Surface, summit: Summit) -> Flags:
    rates, lengths = surface.rates(summit.point.vector), surface.intervals.times
    at_most = (rates * lengths) @ surface.weights
    # A subject of tiny weight may be all that makes a move, and must stay possible.
    by_rate = np.diag(summit.point.spread)[surface.free.nonzero()[1] == 0]
    least = _NEVER * surface.weights.min()
    return np.asarray((at_most < least * 100) & (by_rate < least) & summit.converged)


def _usual(inputs: Floats, weights: Floats) -> Floats:
    """0, except for an input whose mean is two deviations from it: there, that to a few digits."""
    usual = np.zeros(len(inputs))
    for term, values in enumerate(inputs):
        mean = np.average(values, weights=weights)
        spread = np.sqrt(np.average((values - mean) ** 2, weights=weights))
        if abs(mean) > 2 * spread and not np.isin(values, (0, 1)).all():
            usual[term] = round(mean, 2 - int(np.floor(np.log10(max(spread, 1e-9 * abs(mean))))))
    return usual


def _refuse_impossible(model: RatesIR, visits: Visits, weights: Floats, kept: Flags) -> None:
    intervals, (sources, targets, exact) = visits.intervals, moves_of(model, kept)
    direct = np.zeros((len(exact), len(exact)), np.bool_)
    direct[sources, targets] = True
    unseen = leads_to(direct & ~exact)
    last = intervals.targets != NOTHING
    begins, ends = intervals.sources[intervals.sources != NOTHING], intervals.targets[last]
    arrives = intervals.arrivals[last]
    has_path = np.where(arrives, (unseen @ direct)[begins, ends], unseen[begins, ends])
    has_time = (intervals.times[last] > 0) | ~intervals.is_whole[last] | (begins == ends)
    has_time |= arrives & direct[begins, ends]
    for at in np.flatnonzero(~(has_path & has_time) & (weights[last] > 0))[:1]:
        begin, end = (literal(model.alphabet.values[own[at]]) for own in (begins, ends))
        claim = f"the model has no way from {begin} to {end}, as the data goes at"
        hint = "a fitted model keeps its zeros; give that move a rate, or fit rates() afresh"
        if has_path[at]:
            claim = f"the state goes from {begin} to {end} in no time at"
            hint = "give the two rows different times, or keep only one"
        error = visits.states.impossible(int(visits.rows[last][at]), claim)
        error.hint = hint
        raise error


def _refuse_moves_as_looks(model: RatesIR, intervals: Intervals) -> None:
    """Looks that never once find the same state were made because it changed."""
    looks = intervals.at(intervals.is_whole & ~intervals.arrivals)
    if len(looks.times) >= _SURELY_EVERY_MOVE and (looks.sources != looks.targets).all():
        states = literal([model.alphabet.values[state] for state in np.unique(intervals.targets)])
        message = "the state changes at every row, as if each move were seen when it happened"
        raise MmmError(
            message, hint=f"if so, say that with exact={states}, or in rates(exact=true)"
        )
