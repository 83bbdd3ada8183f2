"""A start that follows from the transitions: the process is joined when it has run for long."""

from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats
from mmmlang.runtime.transitions.contexts import ROOT, Contexts


class Balance(NamedTuple):
    with_opening: Floats  # the share of each weight, those of the opening rules among them
    long_run: Floats  # by history of full length, its share of the moves
    held: Floats  # by node, the long-run share of the histories that begin with it
    relative_stays: Floats  # by history of full length, its mean stay over the `mean_stay`
    mean_stay: float
    inverse: Floats  # of the system that gave the long run


class Pulls(NamedTuple):
    """How the log-likelihood of the sequences' openings changes with the parameters."""

    by_share: Floats  # its slope in each weight's share
    firmness: Floats  # roughly, its curvature in the log of that share
    by_mean_stay: Floats  # its slope in each state's mean stay


class StationaryStart:
    """Works out the weights of the opening rules from those of the others."""

    def __init__(self, contexts: Contexts) -> None:
        graph, is_opening = contexts.graph, contexts.is_opening
        limits.JOINT_STATES.check(len(contexts), 'leave out start="stationary"')
        nodes = np.flatnonzero(~is_opening)
        self._states, size, number = graph.states[nodes], len(nodes), np.cumsum(~is_opening) - 1
        opens = is_opening[contexts.sources]
        self._entries = graph.entries[opens]
        self._parents, self._children = contexts.sources[opens], graph.targets[opens]
        moves = ~opens & (contexts.sources != graph.targets)
        self._moves = graph.entries[moves]
        self._from, self._to = number[contexts.sources[moves]], number[graph.targets[moves]]
        self._cells = self._from * size + self._to
        self._recurs = self._reached_from_all(size)
        if not self._recurs.any():
            message = 'start="stationary" needs one long run, and these rules have several'
            raise MmmError(message, hint="let the states reach one another, or write :{...}")
        # Whether a full history begins with a shorter one. Later edges lead to longer ones.
        self._begins = np.zeros((len(contexts), size))
        self._begins[nodes, np.arange(size)] = 1.0
        for parent, child in zip(self._parents[::-1], self._children[::-1], strict=True):
            self._begins[parent] += self._begins[child]

    def _reached_from_all(self, size: int) -> Flags:
        reaches = np.eye(size, dtype=np.float32)
        reaches[self._from, self._to] = 1
        for _ in range(size.bit_length()):
            reaches = np.minimum(reaches @ reaches, 1)
        return np.asarray(reaches.all(axis=0))

    def balance(self, shares: Floats, mean_stays: Floats) -> Balance:
        """Staying is left out of the sums, so that rare moves are not lost to rounding."""
        size, chances = len(self._states), shares[self._moves] + 1e-200
        leaving = np.bincount(self._from, chances, size)
        scale = leaving.max() or 1.0
        system = scale - np.bincount(self._cells, chances, size * size)
        system[:: size + 1] += leaving
        inverse = np.linalg.inv(system.reshape(size, size))
        long_run = np.maximum(scale * inverse.sum(axis=0), 1e-300) * self._recurs
        held, means = self._begins @ long_run + 1e-305, mean_stays[self._states]
        mean, filled = long_run @ means, shares.copy()
        filled[self._entries] = (self._begins[self._children] @ long_run) / held[self._parents]
        # A longer stay is likelier to be the one that is joined.
        filled[self._entries[: len(mean_stays)]] *= mean_stays / mean
        return Balance(filled, long_run, held, means / mean, mean, inverse)

    def pulls(self, balance: Balance, flows: Floats) -> Pulls:
        """`flows` are the expected counts by weight, those of the opening rules among them."""
        nodes, used, long_run = len(self._begins), flows[self._entries], balance.long_run
        ended = np.bincount(self._children, used, nodes) - np.bincount(self._parents, used, nodes)
        sequences, ended[ROOT] = -ended[ROOT], 0.0
        by_node = (ended / balance.held) @ self._begins - sequences * balance.relative_stays
        worth, left = balance.inverse @ by_node, long_run[self._from]
        traffic = left * balance.with_opening[self._moves]
        return Pulls(
            np.bincount(self._moves, left * (worth[self._to] - worth[self._from]), len(flows)),
            np.bincount(self._moves, traffic * (sequences / (traffic.sum() or 1)), len(flows)),
            np.bincount(self._states, long_run) * (-sequences / balance.mean_stay),
        )
