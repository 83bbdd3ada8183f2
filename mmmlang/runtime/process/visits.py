"""How often each state is visited before a chain leaves a set, by a method to suit its shape."""

from typing import Any, TypeAlias

import numpy as np

from mmmlang.ir.arrays import Flags, Floats
from mmmlang.runtime.process.elimination import Network, eliminated, reduced
from mmmlang.runtime.process.wide import Wide, joined, widen

Matrix: TypeAlias = Any  # a numpy array while it is small, and then scipy's sparse one

_LARGEST_ELIMINATED_FIRST = 500
_HARMLESS_GROWTH = 4  # enough to remove paths, trees and ladders
_MOST_HUBS = 64
_MOST_HUBS_TIMES_MOVES = 200_000_000


def plain_visits(matrix: Matrix, leak: Floats, inside: Flags, start: Floats) -> Floats:
    """Expected visits to each state while the chain stays `inside`, which it must surely leave.

    `leak` is the chance of leaving other than by `matrix`. This is Grassmann, Taksar and Heyman's
    elimination, which never takes 1 - stay, and so keeps a weight such as 1e-20.
    """
    found = np.zeros(len(inside))
    if not start[inside].any():
        return found
    moves, leak = _within(matrix, leak, inside)
    size = len(leak)
    # The start is a state that nothing enters, and the outside is one that nothing leaves.
    dense = np.zeros((size + 1, size + 1))
    dense[1:, 1:] = moves if isinstance(moves, np.ndarray) else moves.toarray()
    dense[0, 1:], dense[1:, 0] = start[inside], leak
    for state in range(size, 0, -1):
        onward, inward = dense[state, :state], dense[:state, state]
        dense[state, state] = leaving = np.add.reduce(onward)
        dense[:state, :state] += inward[:, None] * (onward / leaving)
    visits = np.ones(size + 1)
    for state in range(1, size + 1):
        visits[state] = visits[:state] @ dense[:state, state] / dense[state, state]
    found[inside] = visits[1:]
    return found


def wide_visits(matrix: Matrix, leak: Floats, inside: Flags, start: Wide) -> Wide:
    """As `plain_visits`, for any number of states and of visits."""
    from scipy import sparse
    from scipy.sparse import csgraph

    found, start = widen(np.zeros(len(inside))), start.at(inside)
    entries = np.flatnonzero(start.mantissa)
    if not len(entries):
        return found
    moves, leak = _within(matrix, leak, inside)
    moves, exits, size = sparse.coo_array(moves), np.flatnonzero(leak), len(leak) + 1
    source = np.concatenate([moves.row + 1, exits + 1, entries * 0])
    target = np.concatenate([moves.col + 1, exits * 0, entries + 1])
    weight = joined(widen(moves.data), widen(leak[exits]), start.at(entries))

    links = sparse.csr_array((np.ones(len(source)), (source, target)), shape=(size, size))
    is_met = np.zeros(size, np.bool_)
    is_met[csgraph.breadth_first_order(links, 0, return_predecessors=False)] = True
    number, kept = np.cumsum(is_met) - 1, is_met[source] & (source != target)
    network = Network(
        int(is_met.sum()), number[source[kept]], number[target[kept]], weight.at(kept)
    )
    found.put(np.flatnonzero(inside)[is_met[1:]], _solve(network).at(np.arange(1, network.size)))
    return found


def _within(matrix: Matrix, leak: Floats, inside: Flags) -> tuple[Matrix, Floats]:
    rows = matrix[inside]
    return rows[:, inside], leak[inside] + rows @ (~inside).astype(np.float64)


def _solve(network: Network) -> Wide:
    """First removes the thin parts, which cost elimination nothing and would stall iteration."""
    ins, outs = np.bincount(network.target), np.bincount(network.source)
    if ((ins - 1) * (outs - 1))[1:].min() > _HARMLESS_GROWTH:
        return _solve_core(network)
    reduction = reduced(network, _HARMLESS_GROWTH)
    return reduction.visits(_solve_core(reduction.core))


def _solve_core(core: Network) -> Wide:
    """Elimination fills in on a well-mixed chain, so there iteration goes first."""
    if core.size == 1:
        return widen(np.ones(1))
    if core.size > _LARGEST_ELIMINATED_FIRST and not _is_narrow(core):
        from mmmlang.runtime.process.settling import settled

        proved = settled(core, min(_MOST_HUBS, _MOST_HUBS_TIMES_MOVES // len(core.source)))
        if proved is not None:
            return proved
    return eliminated(core)


def _is_narrow(network: Network) -> bool:
    """Whether, as in a band or a flat grid, few states lie at any one distance from the first."""
    from scipy import sparse
    from scipy.sparse import csgraph

    ends = network.source.astype(np.int32), network.target.astype(np.int32)
    links = sparse.csr_array((np.ones(len(network.source)), ends))[1:, 1:]
    firsts = np.unique(csgraph.connected_components(links, directed=False)[1], return_index=True)[1]
    distances = csgraph.dijkstra(
        links, directed=False, indices=firsts, unweighted=True, min_only=True
    )
    return bool(np.bincount(distances.astype(np.int64)).max() <= 4 * np.sqrt(network.size))
