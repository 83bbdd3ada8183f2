"""From `fit`'s options to a run of EM, where every variable is observed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mmmlang.data.symbols import no_data
from mmmlang.data.weights import with_weights
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Ints
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import NOTHING
from mmmlang.models.finals import Final, refuse_leaving
from mmmlang.models.requests import FitOptions, Training
from mmmlang.models.training import train
from mmmlang.runtime.chains.counting import RowTally, closed
from mmmlang.runtime.chains.finals import Journeys
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.mixture import observed
from mmmlang.runtime.mixture.update import MixtureUpdate, Smoothing
from mmmlang.runtime.sequences import Sequences


def training_cases(
    data: Iterable[Shard],
    layout: list[tuple[Ints, Ints]],
    options: FitOptions,
    end: int,
    journeys: Sequence[Journeys],
) -> list[observed.Cases]:
    tallies, has_steps = [RowTally() for _ in layout], False
    for shard in data:
        each, weights = shard.data, shard.weights
        has_steps = has_steps or bool(each.observed(options.skip).any())
        for variable, (tally, tables) in enumerate(zip(tallies, layout, strict=True)):
            journeys[variable].add(Sequences(each.steps[:, variable], each.offsets), weights)
            tally.add(
                observed.windows_of(each, variable, *tables, options.skip, end),
                observed.window_weights(each, variable, *tables, options.skip, weights),
            )
    pairs = zip(tallies, journeys, strict=True)
    cases = [observed.cases_of(*tally.total(), own.final) for tally, own in pairs]
    if not all(len(each.counts) for each in cases):
        error = no_data(options.skip)
        if has_steps:
            error.hint = "a step counts only if nothing that its tables look at is missing"
        raise error
    return cases


def refuse_leaving_any(
    data: Sequences, alphabets: Sequence[Alphabet], final: Sequence[Final]
) -> None:
    for column, alphabet, own in zip(data.steps.T, alphabets, final, strict=True):
        refuse_leaving(Sequences(column, data.offsets), alphabet, own)


def learn_tables(
    mixtures: Sequence[Mixture],
    sizes: Ints,
    cases: list[observed.Cases],
    options: FitOptions,
    smoothing: Smoothing,
    hold_defaults: bool,
    old_smooth: float = 0.0,
) -> tuple[list[Mixture], Training]:
    updates = [
        MixtureUpdate(m, sizes, int(size), smoothing, hold_defaults)
        for m, size in zip(mixtures, sizes, strict=True)
    ]
    start = [update.start(old_smooth) for update in updates]
    states, training = train(
        observed.ObservedEm(updates, cases), [start], options, int(cases[0].counts.sum())
    )
    return [update.tables(state) for update, state in zip(updates, states, strict=True)], training


def learn_afresh(
    data: Iterable[Shard],
    alphabets: list[Alphabet],
    lags: Sequence[int],
    end: int | None,
    options: FitOptions,
    smooth: float,
    given: Sequence[Final],
) -> tuple[list[Mixture], list[tuple[int, ...]], Training]:
    """Every variable gets a table for every variable at every lag, and its final symbols."""

    def complete(shard: Shard) -> Shard:
        steps = Sequences(shard.data.steps.reshape(-1, len(alphabets)), shard.data.offsets)
        with shard.placing_errors():
            refuse_leaving_any(steps, alphabets, given)
        return replace(shard, data=closed(steps, end, given[0] or ()))

    journeys = list(map(Journeys, map(len, alphabets), given))
    tables = np.repeat(np.arange(len(alphabets)), len(lags)), np.tile(lags, len(alphabets))
    cases = training_cases(
        map(complete, with_weights(data, options.weights)),
        [tables] * len(alphabets),
        options,
        NOTHING if end is None else end,
        journeys,
    )
    final, sizes = [own.final for own in journeys], np.array(list(map(len, alphabets)))
    mixtures = [
        observed.counted_tables(each, *tables, learns_start=bool(own))
        for each, own in zip(cases, final, strict=True)
    ]
    mixtures, training = learn_tables(
        mixtures, sizes, cases, options, Smoothing(smooth, True), True
    )
    return mixtures, final, training
