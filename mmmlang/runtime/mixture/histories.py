"""Sums over the histories that a mixed or factorial model may have had, or may come to have.

A history is the last `memory` steps of every variable.
"""

from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.mixture.network import Network, distributions, mean_distribution, terms_of
from mmmlang.runtime.mixture.observed import step_terms
from mmmlang.runtime.sequences import Sequences, one_sequence

_TOO_MANY = "too many histories are possible; use fewer lags, parts or missing steps"


def history_before(network: Network, steps: Ints) -> Ints:
    """The history at the end of `steps`, padded in front."""
    padding = np.full((network.memory, len(network.sizes)), network.end, np.int32)
    return np.concatenate([padding, steps[-network.memory :]], dtype=np.int32)[-network.memory :]


def _looked_at(network: Network, variable: int, histories: Ints) -> Ints:
    tables = network.tables(variable)
    return histories[:, network.memory - network.lag[tables], network.source[tables]]


def forecasts(network: Network, belief: Belief) -> list[Floats]:
    """For each variable, the distribution of its next symbol."""
    return [
        mean_distribution(
            network,
            variable,
            _looked_at(network, variable, belief.contexts),
            belief.contexts[:, -1, variable],
            belief.weights,
        )
        for variable in range(len(network.sizes))
    ]


class Steps(NamedTuple):
    """Ways to go on: from which history, with what chance and symbols, and to what history."""

    parent: Ints
    chance: Floats
    symbols: Ints
    history: Ints


def continuations(network: Network, histories: Ints, observed: Ints) -> Steps:
    """Every next step that agrees with `observed`, where NOTHING leaves a variable free."""
    parent, chance = np.arange(len(histories)), np.ones(len(histories))
    symbols = np.tile(observed.astype(np.int32), (len(histories), 1))
    for variable in np.argsort(observed == NOTHING, kind="stable").tolist():
        seen, last = _looked_at(network, variable, histories), histories[:, -1, variable]
        if observed[variable] == NOTHING:
            limits.SUCCESSORS.check(len(parent) * int(network.sizes[variable]), _TOO_MANY)
            options = distributions(network, variable, seen, last)[parent] * chance[:, None]
            way, symbol = np.nonzero(options)
            parent, chance, symbols = parent[way], options[way, symbol], symbols[way]
            symbols[:, variable] = symbol
        else:
            terms = terms_of(network, variable, seen[parent], symbols[:, variable], last[parent])
            chance = chance * terms.sum(axis=1)
            parent, symbols, chance = parent[chance > 0], symbols[chance > 0], chance[chance > 0]
    limits.DENSE.check(len(parent) * histories[0].size, _TOO_MANY)
    following = np.concatenate([histories[parent, 1:], symbols[:, None]], axis=1)
    following[symbols[:, 0] == network.end] = network.end
    # What no table will look at again is dropped, so that histories which differ only there merge.
    reach = np.array(network.final.any(axis=1), np.int64)
    np.maximum.at(reach, network.source, network.lag)
    following[:, np.arange(network.memory, 0, -1)[:, None] > reach] = NOTHING
    if network.stops:  # and so is all that came before a final symbol
        following[network.final[0, symbols[:, 0]], :-1] = NOTHING
    return Steps(parent, chance, symbols, following)


def _merged(histories: Ints) -> tuple[Ints, Ints]:
    distinct, which, _ = distinct_rows(histories.reshape(len(histories), -1))
    return distinct.reshape(-1, *histories.shape[1:]), which


def _across_gap(
    network: Network, steps: Ints, first: int, stop: int, logs: Floats
) -> Belief | None:
    """Fills `logs[first:stop]`, and returns the belief after that unless it is impossible."""
    belief = Belief(history_before(network, steps[:first])[None], np.ones(1))
    for step in range(first, stop):
        ways = continuations(network, belief.contexts, steps[step])
        mass = belief.weights[ways.parent] * ways.chance
        if steps[step, 0] == NOTHING:
            mass[ways.symbols[:, 0] == network.end] = 0.0  # the sequence went on
        if not mass.any():
            logs[step:stop] = -np.inf
            return None
        logs[step] = np.log(mass.sum())
        histories, which = _merged(ways.history[mass > 0])
        belief = Belief(histories, np.bincount(which, mass[mass > 0]) / mass.sum())
    return belief


def _gaps(steps: Ints, memory: int) -> list[tuple[int, int]]:
    """Each stretch from a missing observation until `memory` complete steps in a row."""
    missing = np.flatnonzero((steps == NOTHING).any(axis=1))
    runs = np.split(missing, np.flatnonzero(np.diff(missing) > memory) + 1) if len(missing) else []
    return [(int(run[0]), min(int(run[-1]) + memory + 1, len(steps))) for run in runs]


def step_logs(network: Network, data: Sequences) -> Floats:
    """log P(step | the observed steps before it), for every step."""
    logs = np.zeros(len(data.steps))
    for variable in range(len(network.sizes)):
        terms = step_terms(network, variable, data)
        logs += log_of(terms @ np.ones(terms.shape[1]))
    if np.isnan(logs).any():
        for sequence in np.flatnonzero(np.isnan(data.sums(logs))).tolist():
            own = slice(*data.offsets[sequence : sequence + 2])
            # Missing steps that nothing follows have probability 1.
            length = len(np.trim_zeros((data.steps[own] != NOTHING).any(axis=1), "b"))
            logs[own][length:] = 0.0
            for first, stop in _gaps(data.steps[own][:length], network.memory):
                _across_gap(network, data.steps[own], first, stop, logs[own])
    return logs


def belief_after(network: Network, steps: Ints) -> Belief:
    """Only the recent past counts: the last complete history is taken as given."""
    ended = np.flatnonzero((steps[:, 0] == network.end) & (network.end != NOTHING))
    begin = int(ended[-1]) + 1 if len(ended) else 0
    recent, logs = steps[begin:], np.zeros(len(steps))
    if (recent[-network.memory :] != NOTHING).all():
        return Belief(history_before(network, recent)[None], np.ones(1))
    belief = _across_gap(network, recent, *_gaps(recent, network.memory)[-1], logs[begin:])
    if belief is None:
        raise one_sequence(steps).impossible(int(np.argmin(logs)))
    return belief
