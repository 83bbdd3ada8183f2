"""From `fit`'s options to a run of Baum-Welch."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mmmlang.data.symbols import encode, no_data, tokens_of, wanted_symbols
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hmm import Emissions
from mmmlang.ir.rules import Rules
from mmmlang.models.requests import FinalOptions, Training
from mmmlang.models.training import added_count, train
from mmmlang.runtime.emissions.diagonal_normal import Normal
from mmmlang.runtime.emissions.families import Family, Restraint, Symbols
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden import finals
from mmmlang.runtime.hidden.baum_welch import BaumWelch, Estimate
from mmmlang.runtime.hidden.moves import split_and_merged
from mmmlang.runtime.hidden.starts import starting_estimates, twins_in, with_states_of
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.fixed import Topology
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


def with_states(shards: Iterable[Shard], states: Any, alphabet: Alphabet) -> Shards:
    """Where states are known, the data is in memory as they are, and so is one shard."""
    return Shards(replace(s, known=known_states(states, alphabet, s.data)) for s in shards)


def _fixed(given: Any) -> frozenset[str]:
    names = [] if given is None else [given] if isinstance(given, str) else items(given, "fixed")
    for name in names:
        if not isinstance(name, str) or name not in _PIECES:
            raise MmmError(f"fixed cannot hold {name!r}", hint=one_of(str(name), _PIECES))
    return frozenset(names)


def _collapsed(family: Family, column: int, names: Sequence[str], steps: Floats) -> MmmError:
    values, counts = np.unique(steps[~np.isnan(steps[:, column]), column], return_counts=True)
    variances = family.ir.variances
    spreads = variances.diagonal(0, 1, 2) if variances.ndim == 3 else variances
    means, spreads = (a.reshape(len(a), -1)[:, column] for a in (family.ir.means, spreads))
    at = np.abs(values - means[spreads.argmin()]).argmin()
    where = f"column {names[column]!r}" if names else f"column {column + 1}"
    seen = counted(counts[at], "time")
    hint = "use fewer states, share the variance with hmm(shrink=0.5), or write none for that value"
    if len(values) <= len(means):  # a shared variance would collapse too
        hint = 'so few values are symbols: use emit="symbols", or leave the column out'
    return MmmError(
        f"in every fit a state collapses onto the value {values[at]:g} of {where} (seen {seen})",
        hint=hint,
    )


def _with_finals(
    topology: Topology,
    family: Family,
    data: Shards,
    options: HmmOptions,
    states: Alphabet,
    is_blank: bool,
) -> tuple[Topology, Family]:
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
    if final.any():
        topology = Topology(finals.absorbing(topology.rules, final), len(states))
    return topology, family


def _restraint(family: Family, steps: Floats, options: HmmOptions, shrink: float) -> Restraint:
    restraint = Restraint(added_count(options, "an hmm"), 0.0, shrink, options.smooth is None)
    if options.any_variance and isinstance(family, Normal):
        return restraint._replace(floor=family.least_variance(steps))
    return family.suited(restraint, steps)


def baum_welch(
    topology: Topology,
    begin: Estimate | Family,
    data: Shards,
    options: HmmOptions,
    states: Alphabet,
    columns: Sequence[str],
    in_order: bool = False,
    shrink: float = 0.0,
) -> tuple[Rules, Emissions, Training]:
    """`begin` is a model's own weights, or for an untrained model only its kind of emission."""
    # Skipped steps are learned from too. A model that never saw them could find them impossible,
    # and then nothing could be scored given them.
    steps = data.observed(options.skip)
    if not steps:
        raise no_data(options.skip)
    own, family = (begin, begin.family) if isinstance(begin, Estimate) else (None, begin)
    fixed = _fixed(options.fixed)
    if fixed and own is None:
        raise MmmError("fixed= holds weights, and an unfitted model has none", hint="declare them")
    if "transitions" not in fixed:
        is_blank = own is None and not in_order and options.states is None
        topology, family = _with_finals(topology, family, data, options, states, is_blank)
        own = own and Estimate(topology.rules.shares(), family)
    sample, known = data.sample.data, data.sample.known
    restraint = _restraint(family, sample.steps, options, shrink)
    by_path = options.method == "viterbi"
    problem = BaumWelch(topology, data, restraint, fixed, by_path)

    # The states whose emissions differ from one start to the next.
    unsettled = np.full(topology.states, known is None or bool((known < 0).any()))
    if own is not None and options.restarts is None:
        unsettled &= twins_in(family) & ("emissions" not in fixed and options.iterations != 0)
    count = (options.restarts or (STARTS if unsettled.any() else 1)) - (own is not None)
    rng = generator(options.seed)
    starts = starting_estimates(topology, in_order, family, sample, known, restraint, count, rng)
    if own is not None:
        moving = problem.learned & bool(options.restarts or unsettled.all())
        held = (
            Estimate(
                np.where(moving, other.shares, own.shares),
                family if "emissions" in fixed else with_states_of(family, other.family, unsettled),
            )
            for other in starts
        )
        starts = itertools.chain([own], held)
    is_free = own is None and known is None and not in_order and topology.states > 1
    searches = is_free and count > 1 and options.tolerance != 0 and options.iterations != 0
    nearby = partial(split_and_merged, topology, sample, restraint, rng) if searches else None
    best, training = train(problem, starts, options, steps, not by_path, nearby)
    if best.family.collapsed is not None:
        raise _collapsed(best.family, best.family.collapsed, columns, sample.steps)
    weights = np.where(problem.learned, best.shares, topology.rules.weights)
    emissions = family.ir if "emissions" in fixed else best.family.finished()
    return topology.rules.reweighted(weights), emissions, training
