"""EM for a factorial HMM: exact on the joint states, or along a path at any size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.em import Problem, total_of
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.baum_welch import counts_in, score_of
from mmmlang.runtime.hidden.inference import seconds_per_step
from mmmlang.runtime.mixture.chainwise import chainwise_paths
from mmmlang.runtime.mixture.joint import JointEmitter, JointSpace
from mmmlang.runtime.mixture.network import Network, looked_at, network_of
from mmmlang.runtime.mixture.observed import step_terms
from mmmlang.runtime.mixture.update import Expected, MixtureState, MixtureUpdate, expected
from mmmlang.runtime.sequences import Sequences

Result = TypeVar("Result")


class HiddenEstimate(NamedTuple):
    mixtures: list[MixtureState]  # by variable
    paths: Sequence[Ints] = ()  # by shard: where the next search for a path begins


def _log_prior(estimate: HiddenEstimate) -> float:
    return sum(state.log_prior for state in estimate.mixtures)


def shaken(update: MixtureUpdate, state: MixtureState, rng: np.random.Generator) -> MixtureState:
    """The same structure with other weights: a start from which EM may find another maximum."""
    mass = (state.chances + 0.2) * rng.gamma(2.0, size=len(state.chances)) * 100
    return update.step(state, Expected(0.0, mass, (state.shares > 0) * 1.0))


def case_chances(state: MixtureState, cells: Ints, size: int) -> Floats:
    """One variable's distribution after each row of `JointSpace.seen`."""
    return np.asarray((state.chances[cells] @ state.shares).reshape(-1, size))


class ExactEm(Problem[HiddenEstimate]):
    def __init__(self, updates: Sequence[MixtureUpdate], network: Network, data: Shards) -> None:
        self._updates, self._sizes = updates, network.sizes
        self._space = space = JointSpace(network)
        self._cells = [update.cells(*space.cases(v)) for v, update in enumerate(updates)]
        self._data = data.for_work(3 * seconds_per_step(len(space.states), space.targets.size))

    def _by_shard(self, work: Callable[..., Result], estimate: HiddenEstimate) -> Iterator[Result]:
        rows = list(map(case_chances, estimate.mixtures, self._cells, self._sizes))
        parts = self._space.parts
        engine = self._space.dynamics(rows[:parts]), JointEmitter(rows[parts:])
        return self._data.map(partial(work, *engine, False))

    def objective(self, parameters: HiddenEstimate) -> float:
        return sum(self._by_shard(score_of, parameters), _log_prior(parameters))

    def step(self, parameters: HiddenEstimate) -> tuple[float, HiddenEstimate]:
        counts = total_of(self._by_shard(counts_in, parameters))
        states, cases = parameters.mixtures, self._space.case_counts(counts)
        evidence = map(expected, states, self._cells, cases)
        following = list(map(MixtureUpdate.step, self._updates, states, evidence))
        return counts.log_likelihood + _log_prior(parameters), HiddenEstimate(following)


def along(paths: Ints, data: Sequences) -> Sequences:
    """States and symbols side by side, as the network's variables."""
    return Sequences(np.hstack([paths, data.steps]), data.offsets)


def path_logs(network: Network, paths: Ints, data: Sequences) -> Floats:
    """log P(path, data) by step."""
    both, logs = along(paths, data), np.zeros(len(paths))
    with np.errstate(divide="ignore"):
        for variable in range(len(network.sizes)):
            logs += np.nan_to_num(
                np.log(step_terms(network, variable, both).sum(axis=1)), neginf=-np.inf
            )
    return logs


def no_path(network: Network, paths: Ints, data: Sequences) -> MmmError:
    position = int(np.argmin(path_logs(network, paths, data)))
    error = data.impossible(position, "the chainwise search found no possible path through")
    error.hint = "the data may be impossible under this model; a smoothed one always has a path"
    return error


def _along_better_paths(
    updates: Sequence[MixtureUpdate],
    states: Sequence[MixtureState],
    network: Network,
    shard: Shard,
    start: Ints,
) -> tuple[Ints, list[Expected]]:
    paths = chainwise_paths(network, shard.data, start)
    both, evidence = along(paths, shard.data), []
    weights = 1.0 if shard.weights is None else shard.weights.repeat(shard.data.lengths)
    for variable, (update, state) in enumerate(zip(updates, states, strict=True)):
        tables, targets = network.tables(variable), both.steps[:, variable]
        seen = looked_at(both, network.source[tables], network.lag[tables], NOTHING)
        cells = update.cells(seen, np.maximum(targets, 0))
        evidence.append(expected(state, cells, (targets != NOTHING) * weights))
        if evidence[-1].log_likelihood == -np.inf:
            raise no_path(network, paths, shard.data)
    return compact(paths), evidence


def compact(paths: Ints) -> Ints:
    """The paths are the one thing that stays in memory for all the data."""
    return paths.astype(np.min_scalar_type(paths.max(initial=0)))


class ViterbiEm(Problem[HiddenEstimate]):
    """Each search begins at the last path, or the objective could fall."""

    def __init__(
        self, updates: Sequence[MixtureUpdate], network: Network, smooth: float, data: Shards
    ) -> None:
        self._updates, self._sizes, self._smooth = updates, network.sizes.tolist(), smooth
        self.data = data.for_work(5e-8 * len(network.lag))

    def step(self, parameters: HiddenEstimate) -> tuple[float, HiddenEstimate]:
        updates, states = self._updates, parameters.mixtures
        mixtures = list(map(MixtureUpdate.tables, updates, states))
        network = network_of(mixtures, self._sizes, self._smooth)
        work = partial(_along_better_paths, updates, states, network)
        paths, totals = [], list[Expected]()
        for own, found in self.data.map(work, parameters.paths):
            paths.append(own)
            totals = list(map(total_of, zip(totals, found, strict=True))) if totals else found
        following = list(map(MixtureUpdate.step, updates, states, totals))
        objective = sum(each.log_likelihood for each in totals) + _log_prior(parameters)
        return objective, HiddenEstimate(following, paths)
