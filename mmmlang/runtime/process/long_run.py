"""Where a first-order chain spends its time, and whether it arrives somewhere.

Both come down to one question: how often is each state visited before the chain leaves a set?
A small chain is tried in plain floats, until one overflows or underflows.
"""

from contextlib import suppress

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, Ints, owners_of
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.process.visits import Matrix, plain_visits, wide_visits
from mmmlang.runtime.process.wide import Wide, joined, widen

_LARGEST_WITHOUT_SCIPY = 128
_LARGEST_DENSE = 500


def _matrix(chain: Successors) -> Matrix:
    size = len(chain.start)
    if size <= _LARGEST_WITHOUT_SCIPY:
        cells = owners_of(chain.starts) * size + chain.target
        return np.bincount(cells, chain.chance, size * size).reshape(size, size)
    from scipy import sparse

    # Before SciPy 1.15, shortest paths take only 32-bit indices.
    indices = chain.target.astype(np.int32), chain.starts.astype(np.int32)
    matrix = sparse.csr_array((chain.chance.copy(), *indices), shape=(size, size))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _leads_to(matrix: Floats) -> Flags:
    """From x to, in any number of steps. Each squaring doubles the steps that are covered."""
    links = (matrix + np.eye(len(matrix)) > 0).astype(np.float32)
    for _ in range(len(matrix).bit_length()):
        if links.all():
            break
        links = np.sign(links @ links)
    return links > 0


def _classes(matrix: Matrix) -> Ints:
    """States that lead to each other share a number."""
    if isinstance(matrix, np.ndarray):
        links = _leads_to(matrix)
        return np.asarray((links & links.T).argmax(axis=1))
    from scipy.sparse import csgraph

    return np.asarray(csgraph.connected_components(matrix, connection="strong")[1])


def state_shares(chain: Successors) -> Floats:
    """The long-run share of each state, for periodic and reducible chains too."""
    matrix, size = _matrix(chain), len(chain.start)
    group, (sources, targets) = _classes(matrix), matrix.nonzero()
    is_left = np.zeros(size, np.bool_)
    is_left[group[sources[group[sources] != group[targets]]]] = True
    transient = is_left[group]
    arrivals = chain.start
    if transient.any():
        arrivals = arrivals + _exits(matrix, transient, chain.start)
    weight = np.bincount(group, arrivals * ~transient)

    # Within a closed class, shares follow the visits between returns to any one of its states.
    busiest_first = np.argsort(-matrix.sum(axis=0), kind="stable")
    anchors = np.zeros(size, np.bool_)
    anchors[busiest_first[np.unique(group[busiest_first], return_index=True)[1]]] = True
    anchors &= ~transient
    shares = _shares_within(matrix, ~transient & ~anchors, anchors, group) * weight[group]
    return np.asarray(shares / shares.sum())


def _exits(matrix: Matrix, inside: Flags, start: Floats) -> Floats:
    """The chance of leaving `inside` by each state beyond it."""
    nothing = np.zeros(len(inside))
    if _is_small(inside):
        with suppress(FloatingPointError), np.errstate(all="raise"):
            return np.asarray((plain_visits(matrix, nothing, inside, start) @ matrix) * ~inside)
    visits = wide_visits(matrix, nothing, inside, widen(start))
    sources, targets = matrix.nonzero()
    chances = matrix[sources, targets] if isinstance(matrix, np.ndarray) else matrix.data
    flows = visits.at(sources).times(widen(chances * ~inside[targets]))
    return np.bincount(targets, flows.floats(), len(inside))


def _shares_within(matrix: Matrix, others: Flags, anchors: Flags, group: Ints) -> Floats:
    """Each state's share of its closed class, which is made of one anchor and some others."""
    nothing, start = np.zeros(len(group)), anchors.astype(float) @ matrix
    if _is_small(others):
        with suppress(FloatingPointError), np.errstate(all="raise"):
            plain = anchors + plain_visits(matrix, nothing, others, start)
            return np.asarray(plain / np.maximum(np.bincount(group, plain), 1)[group])
    visits = wide_visits(matrix, nothing, others, widen(start))
    visits.put(~others, widen(np.ones(1)))
    return visits.over(visits.sums(group, len(group)).at(group)).floats()


def edge_shares(chain: Successors) -> Floats:
    return np.asarray(state_shares(chain)[owners_of(chain.starts)] * chain.chance)


def symbol_arrival(chain: Successors, wanted: Flags, end: int | None) -> tuple[float, float]:
    """The chance of giving a wanted symbol before the end, and the mean steps if it does."""
    size, sources = len(chain.start), owners_of(chain.starts)
    arrives = wanted[chain.symbol]
    stops = arrives | (chain.symbol == end)
    matrix = _matrix(chain._replace(chance=chain.chance * ~stops))
    hit = np.bincount(sources, chain.chance * arrives, size)
    leak = np.bincount(sources, chain.chance * stops, size)
    hopeful = _can_reach(matrix, np.flatnonzero(hit))
    if not chain.start[hopeful].any():
        return 0.0, np.inf
    # Failure is summed apart from success, so that a sure arrival is exactly 1.
    fails = np.where(stops, ~arrives, ~hopeful[chain.target])
    miss, hopeless = np.bincount(sources, chain.chance * fails, size), chain.start @ ~hopeful
    if _is_small(hopeful):
        with suppress(FloatingPointError), np.errstate(all="raise"):
            plain = plain_visits(matrix, leak, hopeful, chain.start)
            won, lost = plain @ hit, plain @ miss + hopeless
            steps = plain_visits(matrix, leak, hopeful, plain) @ hit / won
            return float(won / (won + lost)), float(steps)
    visits = wide_visits(matrix, leak, hopeful, widen(chain.start))
    wins = _total(visits, hit)
    outcomes = joined(wins, _total(visits, miss), widen(np.array([hopeless])))
    probability = wins.over(_total(outcomes, np.ones(3)))
    mean_steps = _total(wide_visits(matrix, leak, hopeful, visits), hit).over(wins)
    return probability.floats().item(), mean_steps.floats().item()


def _total(visits: Wide, chances: Floats) -> Wide:
    return visits.times(widen(chances)).sums(np.zeros(len(chances), np.int64), 1)


def _is_small(inside: Flags) -> bool:
    return bool(np.count_nonzero(inside) <= _LARGEST_DENSE)


def _can_reach(matrix: Matrix, goals: Ints) -> Flags:
    if not len(goals):
        return np.zeros(matrix.shape[0], np.bool_)
    if isinstance(matrix, np.ndarray):
        return np.asarray(_leads_to(matrix)[:, goals].any(axis=1))
    from scipy.sparse import csgraph

    distances = csgraph.dijkstra(matrix.T, indices=goals, unweighted=True, min_only=True)
    return np.asarray(np.isfinite(distances))
