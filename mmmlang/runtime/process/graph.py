"""A process with all its states listed, as constraints read it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Floats, Ints, offsets_of, owners_of
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.process.process import TooLarge

END, SILENT = -1, -2  # what an edge gives, if not a letter


class Graph(NamedTuple):
    """State s has the edges `starts[s]:starts[s + 1]`.

    A silent edge is part of a step, such as backing off, and leads to a state of a higher number.
    """

    start: Floats
    starts: Ints
    target: Ints
    chance: Floats
    letter: Ints
    origin: Ints  # by edge: the model's own edge that it stands for
    letters: int
    leaks: bool = False  # whether edges have been taken out, so that chances sum to less than 1


def graph_of(chain: Successors, letter: Ints, letters: int) -> Graph:
    target, letter = (each.astype(np.int32, copy=False) for each in (chain.target, letter))
    origin = np.arange(len(target), dtype=np.int32)
    return Graph(chain.start, chain.starts, target, chain.chance, letter, origin, letters)


def edges_of(starts: Ints, states: Ints) -> tuple[Ints, Ints]:
    """The edges out of these states, and for each, which of the states it leaves."""
    sizes = starts[states + 1] - starts[states]
    offsets = offsets_of(sizes)
    parent = owners_of(offsets)
    return np.arange(len(parent)) + (starts[states] - offsets[:-1])[parent], parent


def with_emissions(hidden: Successors, emissions: Sequence[Floats]) -> Successors:
    """Each move becomes a silent one, and then one that emits. That has the state and the symbols.

    The symbol of an edge of `hidden` is the hidden state that it enters.
    """
    arrivals, arrival, _ = distinct_rows(np.column_stack([hidden.target, hidden.symbol]))
    source, chance = np.arange(len(arrivals)), np.ones(len(arrivals))
    symbols = arrivals[:, 1:].astype(np.int32)
    for matrix in emissions:
        sizes = np.count_nonzero(matrix, axis=1)
        if sizes[symbols[:, 0]].sum() > limits.SUCCESSORS.most:
            raise TooLarge(limits.SUCCESSORS)
        state, symbol = np.nonzero(matrix)
        ways, parent = edges_of(offsets_of(sizes), symbols[:, 0])
        symbols = np.column_stack([symbols[parent], symbol[ways].astype(np.int32)])
        source, chance = source[parent], chance[parent] * matrix[state, symbol][ways]
    emitting = offsets_of(np.bincount(source, minlength=len(arrivals)))
    return Successors(
        np.append(hidden.start, np.zeros(len(arrivals))),
        np.append(hidden.starts, hidden.starts[-1] + emitting[1:]),
        np.append(len(hidden.start) + arrival, arrivals[source, 0]),
        np.append(hidden.chance, chance),
        np.vstack([np.full((len(hidden.target), symbols.shape[1]), SILENT, np.int32), symbols]),
    )
