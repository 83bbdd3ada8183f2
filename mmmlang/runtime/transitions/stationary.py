"""A start that follows from the transitions: the process is joined when it has run for long."""

from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats
from mmmlang.runtime.transitions.contexts import ROOT, Contexts


class Balance(NamedTuple):
    shares: Floats  # by history of full length, its share of the moves in the long run
    inverse: Floats  # of the system that gave them


class StationaryStart:
    """Works out the weights of the opening rules from those of the others."""

    def __init__(self, contexts: Contexts) -> None:
        graph, is_opening = contexts.graph, contexts.is_opening
        limits.JOINT_STATES.check(len(contexts), 'leave out start="stationary"')
        self.nodes = np.flatnonzero(~is_opening)
        size, number = len(self.nodes), np.cumsum(~is_opening) - 1
        opens = is_opening[contexts.sources]
        self.entries = graph.entries[opens]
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
        self._begins[self.nodes, np.arange(size)] = 1.0
        for parent, child in zip(self._parents[::-1], self._children[::-1], strict=True):
            self._begins[parent] += self._begins[child]
        self._from_root = self._parents == ROOT

    def _reached_from_all(self, size: int) -> Flags:
        reaches = np.eye(size, dtype=np.float32)
        reaches[self._from, self._to] = 1
        for _ in range(size.bit_length()):
            reaches = np.minimum(reaches @ reaches, 1)
        return np.asarray(reaches.all(axis=0))

    def balance(self, shares: Floats) -> Balance:
        """Staying is left out of the sums, so that rare moves are not lost to rounding."""
        size, chances = len(self.nodes), shares[self._moves] + 1e-200
        leaving = np.bincount(self._from, chances, size)
        scale = leaving.max() or 1.0
        system = scale - np.bincount(self._cells, chances, size * size)
        system[:: size + 1] += leaving
        inverse = np.linalg.inv(system.reshape(size, size))
        return Balance(np.maximum(scale * inverse.sum(axis=0), 1e-300) * self._recurs, inverse)

    def opening(self, balance: Balance, mean_stays: Floats) -> Floats:
        """The shares of `entries`. A longer stay is likelier to be the one that is joined."""
        held = self._begins @ balance.shares
        shares = held[self._children] / np.maximum(held[self._parents], 1e-300)
        firsts = shares[self._from_root] * mean_stays[self._children[self._from_root]]
        shares[self._from_root] = firsts / firsts.sum()
        return np.asarray(shares)

    def pulls(self, balance: Balance, mean_stays: Floats, flows: Floats) -> tuple[Floats, Floats]:
        """The slope of the openings' log-likelihood in each weight's share and node's mean stay."""
        nodes, used = len(self._begins), flows[self.entries]
        ended = np.bincount(self._children, used, nodes) - np.bincount(self._parents, used, nodes)
        sequences, ended[ROOT] = -ended[ROOT], 0.0
        held, means = self._begins @ balance.shares, mean_stays[self.nodes]
        per_step = sequences / (balance.shares @ means)
        by_node = (ended / np.maximum(held, 1e-300)) @ self._begins - per_step * means
        worth = balance.inverse @ by_node
        by_move = balance.shares[self._from] * (worth[self._to] - worth[self._from])
        by_mean = np.zeros(nodes)
        by_mean[self.nodes] = -per_step * balance.shares
        return np.bincount(self._moves, by_move, len(flows)), by_mean
