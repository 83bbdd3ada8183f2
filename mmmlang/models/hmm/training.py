"""From `fit`'s options to a run of Baum-Welch."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.symbols import encode, no_data, tokens_of, wanted_symbols
from mmmlang.data.weights import with_weights
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.hidden.layout import Layout
from mmmlang.ir.hidden.parameters import names_of
from mmmlang.ir.hidden.plain import HmmIR, NumberEmissions
from mmmlang.models.requests import FinalOptions, HeldTraining, Training
from mmmlang.models.training import added_count, train
from mmmlang.runtime.emissions.diagonal_normal import Normal
from mmmlang.runtime.emissions.families import Family, Symbols
from mmmlang.runtime.emissions.joined import Joined, family_in
from mmmlang.runtime.emissions.restraint import Restraint
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden import finals
from mmmlang.runtime.hidden.baum_welch import BaumWelch, Estimate
from mmmlang.runtime.hidden.general.warming import warmed_starts
from mmmlang.runtime.hidden.moves import split_and_merged
from mmmlang.runtime.hidden.starts import MOST_STEPS, starting_estimates, twins_in, with_states_of
from mmmlang.runtime.hidden.transitions import Transitions
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import items
from mmmlang.values.seeds import generator

STARTS = 10
_PIECES = ("start", "transitions", "emissions")


@dataclass(frozen=True, kw_only=True)
class HmmOptions(FinalOptions):
    states: Any = None
    method: str | None = None
    fixed: Any = None
    any_variance: bool = False  # in features that a pipeline made, a constant one is no fault


def known_states(states: Any, alphabet: Alphabet, data: Sequences) -> Ints | None:
    """The state at each step, or -1 where it is unknown."""
    if states is None:
        return None
    known = encode(tokens_of(states, "states"), alphabet, "state")
    if len(known.offsets) != len(data.offsets):
        given, wanted = (counted(len(each.offsets) - 1, "sequence") for each in (known, data))
        raise MmmError(f"states has {given}, but data has {wanted}")
    for at in np.flatnonzero(known.lengths != data.lengths)[:1]:
        sizes = f"{counted(known.lengths[at], 'state')} for {counted(data.lengths[at], 'step')}"
        raise MmmError(f"sequence {at + 1} has {sizes}", hint="use none where a state is unknown")
    return known.steps


def with_states(shards: Iterable[Shard], options: HmmOptions, alphabet: Alphabet) -> Shards:
    """Where states are known, the data is in memory as they are, and so is one shard."""
    marked = (replace(s, known=known_states(options.states, alphabet, s.data)) for s in shards)
    return Shards(with_weights(marked, options.weights))


def names_in(given: Any, option: str, known: Sequence[str]) -> tuple[str, ...]:
    """The parameters that `shared=` or `fixed=` lists."""
    names = [] if given is None else [given] if isinstance(given, str) else items(given, option)
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise MmmError(f"{option} cannot hold {name!r}", hint=one_of(str(name), known))
    return tuple(dict.fromkeys(names))


def _collapsed(model: HmmIR, family: Family, steps: Floats) -> MmmError:
    column, names = family.collapsed or 0, model.layout.names
    values, counts = np.unique(steps[~np.isnan(steps[:, column]), column], return_counts=True)
    where = f"column {names[column]!r}" if names else f"column {column + 1}"
    at = int(counts.argmax())
    hint = f'use fewer states, hmm(shared=["{family.collapsing}"]), or write none for that value'
    if isinstance(family, Normal):
        variances = family.ir.variances
        spreads = variances.diagonal(0, 1, 2) if variances.ndim == 3 else variances
        means, spreads = (a.reshape(len(a), -1)[:, column] for a in (family.ir.means, spreads))
        at = int(np.abs(values - means[spreads.argmin()]).argmin())
        hint = "use fewer states, share the variance with hmm(shrink=0.5), "
        hint += "or write none for that value"
    seen = counted(counts[at], "time")
    if len(values) <= len(model.states):  # a shared variance would collapse too
        hint = 'so few values are symbols: use emit="symbols", or leave the column out'
    return MmmError(
        f"in every fit a state collapses onto the value {values[at]:g} of {where} (seen {seen})",
        hint=hint,
    )


def _with_finals(
    moves: Transitions,
    family: Family,
    data: Shards,
    options: HmmOptions,
    states: Alphabet,
    is_blank: bool,
) -> tuple[Transitions, Family]:
    """What the data never leaves is absorbing, so that no prior can bring it back to life.

    Where nothing says what the states are (`is_blank`), each final symbol gets one of its own.
    """
    final, known = np.zeros(len(states), np.bool_), data.sample.known
    if is_blank and isinstance(family, Symbols):
        alphabet = family.ir.alphabet
        symbols = np.zeros(len(alphabet), np.bool_)
        if options.final is not None:
            symbols = wanted_symbols(options.final, alphabet)
        elif options.smooth is None:
            symbols = finals.final_symbols((shard.data for shard in data), len(alphabet))
        if 0 < (count := int(symbols.sum())) < min(len(states), len(symbols)):
            final[-count:] = True
            family = Symbols(finals.with_own_states(family.ir, symbols))
        elif count and options.final is not None:
            raise MmmError(
                "each final symbol needs a state, and one must be left for other symbols"
            )
    elif options.final is not None:
        final = wanted_symbols(options.final, states, "state")
    elif known is not None and not options.smooth:
        final = finals.final_states([data.sample.data._replace(steps=known)], len(states))
    return moves.absorbing(final) if final.any() else moves, family


def _restraint(
    model: HmmIR, family: Family, steps: Floats, options: HmmOptions, shrink: float
) -> Restraint:
    known = [*_PIECES, *names_of(model.emissions.parameters())] if options.fixed else []
    restraint = Restraint(
        smooth=added_count(options, "an hmm"),
        shrink=shrink,
        light=options.smooth is None,
        shared=frozenset(model.shared),
        fixed=frozenset(names_in(options.fixed, "fixed", known)),
    )
    if options.any_variance and isinstance(family, Normal):
        return restraint._replace(floor=family.least_variance(steps))
    return restraint if "emissions" in restraint.fixed else family.suited(restraint, steps)


class Blank(NamedTuple):
    """The settings of a model that has no weights yet."""

    in_order: bool = False  # whether its states run left to right
    shrink: float = 0.0


def baum_welch(
    model: HmmIR, moves: Transitions, data: Shards, options: HmmOptions, blank: Blank | None = None
) -> tuple[HmmIR, Training]:
    """With `blank`, the model's weights mean nothing: they show only its shape."""
    # Skipped steps are learned from too. A model that never saw them could find them impossible,
    # and then nothing could be scored given them.
    layout, (in_order, shrink) = model.layout, blank or Blank()
    steps = scored_steps(layout, data, options.skip)
    if options.fixed and blank:
        raise MmmError("fixed= holds weights, and an unfitted model has none", hint="declare them")
    sample, known, family = data.sample.data, data.sample.known, family_in(model.emissions, layout)
    restraint = _restraint(model, family, sample.steps, options, shrink)
    is_free = blank is not None and known is None and not in_order
    if "transitions" not in restraint.fixed:
        moves, family = _with_finals(moves, family, data, options, model.states, is_free)
    begin = Estimate(moves.prepared(restraint, sample), family)
    by_path, rng = options.method == "viterbi", generator(options.seed)

    # The states whose emissions differ from one start to the next.
    unsettled = np.full(moves.states, known is None or bool((known < 0).any()))
    if not blank and options.restarts is None:
        may_move = "emissions" not in restraint.fixed and options.iterations != 0
        unsettled &= twins_in(model.emissions, moves.states) & may_move
    count = (options.restarts or (STARTS if unsettled.any() else 1)) - (not blank)
    if "emissions" in restraint.fixed and count:
        restraint = family.suited(restraint, sample.steps)  # for the starts, whose moves are used

    def starts_for(shape: Estimate) -> Iterable[Estimate]:
        return starting_estimates(shape, in_order, sample, known, restraint, count, rng)

    dropped = repeats = 0
    if blank:
        starts, dropped, repeats = warmed_starts(
            begin, starts_for, count, data.sample, restraint, not options.restarts
        )
    else:
        moving = bool(options.restarts or unsettled.all())
        held = (
            Estimate(
                other.moves if moving else begin.moves,
                _with_states_of(model, other.family, unsettled, restraint),
            )
            for other in starts_for(begin)
        )
        starts = itertools.chain([begin], held)
    searches = is_free and moves.states > 1 and count > 1
    searches = searches and options.tolerance != 0 and options.iterations != 0
    nearby = partial(split_and_merged, sample, restraint, rng) if searches else None
    problem = BaumWelch(begin.moves, data, restraint, by_path)
    best, training = train(problem, starts, options, steps, not by_path, nearby)
    agreed = training.agreed + repeats * (training.agreed == training.starts)
    training = replace(training, starts=training.starts + dropped, agreed=agreed)
    if restraint.fixed:
        training = HeldTraining(**vars(training), fixed=tuple(sorted(restraint.fixed)))
    if best.family.collapsed is not None:
        raise _collapsed(model, best.family, sample.steps)
    emissions = model.emissions if "emissions" in restraint.fixed else best.family.finished()
    order = order_by_mean(best.family, sample.steps) if is_free else None
    rules, transitions = best.moves.finished(order)
    emissions = emissions if order is None else emissions.of_states(order)
    return replace(model, rules=rules, transitions=transitions, emissions=emissions), training


def scored_steps(layout: Layout, data: Shards, skip: int) -> int:
    if layout.is_plain:
        steps = data.observed(skip)
    else:
        scored = (shard.data._replace(steps=layout.scored(shard.data.steps)) for shard in data)
        steps = sum(int(each.observed(skip).sum()) for each in scored)
    if not steps:
        raise no_data(skip)
    return steps


def _with_states_of(model: HmmIR, other: Family, taken: Flags, restraint: Restraint) -> Family:
    emissions = model.emissions
    if "emissions" not in restraint.fixed:
        kept = restraint.fixed | restraint.shared
        emissions = with_states_of(emissions, other.finished(), taken, kept)
    return family_in(emissions, model.layout)


def order_by_mean(family: Family, steps: Floats) -> Ints | None:
    """The states, by the mean of the first channel that emits numbers."""
    for part, own in family.each(steps) if isinstance(family, Joined) else [(family, steps)]:
        if isinstance(part.ir, NumberEmissions) and not part.ir.terms:
            return np.lexsort(part.ir.centres.reshape(len(part.ir.centres), -1).T[::-1])
        if not part.is_symbolic:
            means = np.nansum(part.moments(own[:MOST_STEPS])[0], axis=0)
            return np.lexsort(means.reshape(len(means), -1).T[::-1])
    return None
