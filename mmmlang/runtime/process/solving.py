"""Draws, the likeliest sequences, and the chance of any, under constraints.

A check is a constraint that is costly to build in. Sequences are found without it, and those that
fail it are dropped, which leaves the rest in exactly the right proportions. When too many fail, it
is built in after all. So nothing is given up on, and what is impossible is proved so.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Ints, offsets_of
from mmmlang.limits import Limit
from mmmlang.runtime.process.automata import (
    STAGES,
    Automaton,
    anything,
    both,
    counter,
    in_order,
    settled,
)
from mmmlang.runtime.process.constraints.ceiling import Ceiling
from mmmlang.runtime.process.constraints.constraint import Constrained
from mmmlang.runtime.process.constraints.loops import looped
from mmmlang.runtime.process.crossing import Crossing, crossed, opening
from mmmlang.runtime.process.graph import END
from mmmlang.runtime.process.process import TooLarge
from mmmlang.runtime.process.walks import best_ways, drawn_ways
from mmmlang.runtime.sequences import Sequences

ROUNDS = Limit(12, "rounds of ruling out copied runs")
_TRIES = 2000  # with this many failures, or this many steps in them, a check is worth building in
_TRIED_STEPS = 1_000_000
_WORST_ODDS = 100
_LARGEST_BATCH = 100_000
_MOST_COUNTED = 150_000_000  # transitions, over all stages and steps


class Found(NamedTuple):
    edges: Ints  # the model's own
    log: float  # of its chance, if it was found as one of the likeliest


_Batches = Callable[[Constrained, Crossing], Iterator[tuple[Sequences, list[float]]]]


def _goes_on(problem: Constrained) -> bool:
    """Whether the model can be left to itself once every constraint is sure to hold."""
    return not (problem.graph.leaks or problem.sets_length or problem.must_end)


def _without_counting(problem: Constrained, rules: Automaton, best: bool) -> Crossing | None:
    """A crossing with loops, if counting steps would make a large one much larger."""
    graph = problem.graph
    if rules.clock is not None or not (graph.letter == END).any():
        return None
    stages = len(rules.moves) * (problem.n + 1)
    if stages <= STAGES.most and stages * len(graph.target) <= _MOST_COUNTED:
        return None
    return looped(graph, rules, best, None if problem.must_end else problem.n)


def _crossing(
    problem: Constrained, best: bool = False, gain: float = 0.0, is_walked: bool = True
) -> Crossing | None:
    graph, crossing = problem.graph, None
    rules = functools.reduce(both, problem.automata, anything(graph.letters))
    if problem.must_end or not is_walked:
        crossing = _without_counting(problem, rules, best)
    if crossing is None and (ordered := _counted(problem, rules, best)) is not None:
        crossing = crossed(graph, ordered, best, gain)
    return crossing if crossing and opening(graph, crossing)[1].max() > -math.inf else None


def _counted(problem: Constrained, rules: Automaton, best: bool) -> Automaton | None:
    """The rules with the length built in, so that every move goes up."""
    graph = problem.graph
    if problem.any_length:
        rules = rules._replace(stops=rules.stops | (rules.accepts & (not problem.has_end)))
    elif _goes_on(problem) and not best:
        rules = rules._replace(stops=settled(rules))
    if not problem.sets_length:
        cuts = not (problem.must_end or (problem.any_length and problem.has_end))
        rules = both(rules, counter(graph.letters, problem.n, stops=cuts))
    return in_order(rules, bool((graph.letter == END).any()))


def _passing(problem: Constrained, count: int, best: bool, batches: _Batches) -> list[Found] | None:
    """The first `count` that pass the checks, or all that there are. None if there are none."""
    if problem.must_end and not problem.sets_length:
        problem = problem.checking(Ceiling(problem.n))
    for attempt in range(ROUNDS.most):
        if (crossing := _crossing(problem, best)) is None:
            return None
        graph, found = problem.graph, list[Found]()
        failed: list[list[Ints]] = [[] for _ in problem.checks]
        tries = steps = 0
        for ways, logs in batches(problem, crossing):
            letters = Sequences(graph.letter[ways.steps], ways.offsets)
            passes = np.ones(len(logs), np.bool_)
            for check, own in zip(problem.checks, failed, strict=True):
                fails = check.fails(letters)
                own += itertools.compress(letters.cut(letters.steps), fails)
                passes &= ~fails
            each = map(Found, ways.cut(graph.origin[ways.steps]), logs)
            found += itertools.compress(each, passes)
            if len(found) >= count:
                return found[:count]
            tries, steps = tries + len(logs), steps + len(ways.steps)
            is_enough = tries >= _TRIES << min(attempt, 4) or steps >= _TRIED_STEPS
            if is_enough and tries > len(found) * _WORST_ODDS:
                break
        else:
            return found or None
        worst = max(range(len(failed)), key=lambda at: len(failed[at]))
        others = problem._replace(checks=problem.checks[:worst] + problem.checks[worst + 1 :])
        problem = problem.checks[worst].tightened(others, _end_to_end(failed[worst]))
    raise TooLarge(ROUNDS)


def _end_to_end(pieces: list[Ints]) -> Sequences:
    return Sequences(np.concatenate(pieces), offsets_of([len(each) for each in pieces]))


def _sizes(count: int) -> Iterator[int]:
    size = max(count, 1)
    while True:
        yield size
        size = min(size * 2, _LARGEST_BATCH)


def draws(problem: Constrained, count: int, rng: np.random.Generator) -> list[Found] | None:
    def batches(now: Constrained, crossing: Crossing) -> Iterator[tuple[Sequences, list[float]]]:
        length = now.n if _goes_on(now) and not now.any_length else 0
        for size in _sizes(count):
            yield drawn_ways(now.graph, crossing, size, length, rng), [math.nan] * size

    return _passing(problem, max(count, 1), False, batches)


def likeliest(problem: Constrained, count: int) -> list[Found] | None:
    def batches(now: Constrained, crossing: Crossing) -> Iterator[tuple[Sequences, list[float]]]:
        ways = best_ways(now.graph, crossing)
        for size in _sizes(count):
            if not (batch := list(itertools.islice(ways, size))):
                return
            yield _end_to_end([way for way, _ in batch]), [log for _, log in batch]

    return _passing(problem, count, True, batches)


def log_chance(problem: Constrained, gain: float = 0.0) -> float:
    """With `gain`, each sequence's chance is first multiplied by exp(gain) for each step."""
    while problem.checks:
        *others, check = problem.checks
        problem = check.built_in(problem._replace(checks=tuple(others)), log_chance)
    if (crossing := _crossing(problem, gain=gain, is_walked=False)) is None:
        return -math.inf
    return float(np.logaddexp.reduce(opening(problem.graph, crossing)[1]))
