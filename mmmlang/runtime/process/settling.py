"""Visits in a large, well-mixed chain, by iteration whose result is proved or else not used.

Iteration finds only the visits between one hub and the next, which stays easy while every state is
soon followed by a hub. The hubs form a small chain, and elimination solves that however slow it is.
The outside is the first hub, and a cluster that is rarely left gets one of its own.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg
from threadpoolctl import threadpool_limits

from mmmlang.ir.arrays import Flags, Floats
from mmmlang.runtime.process.elimination import Network, eliminated
from mmmlang.runtime.process.wide import Wide, joined, widen

_TOLERANCE = 1e-6  # of the proved bound on each state's relative error
_ROUNDING = 16 * float(np.finfo(np.float64).eps)  # allowed for in each state's balance
_SMALLEST = 1e-250  # beside this, whatever underflowed is less than rounding
_SWEEPS = 30
_FARTHEST = 300  # steps from a hub, past which a chain is not well mixed
_REFINEMENTS = 6
_ITERATIONS = 200


def settled(network: Network, most_hubs: int) -> Wide | None:
    """Visits to each state for one to the outside, or None if they could not be proved."""
    size, source, target, weight = network
    leaving = weight.sums(source, size)
    jumps = network._replace(weight=weight.over(leaving.at(source)))
    # An underflowed chance is still a way from one state to another.
    chances = np.maximum(jumps.weight.floats(), np.finfo(np.float64).tiny)
    matrix = sparse.csr_array((chances, (source, target)), shape=(size, size))
    is_hub = np.arange(size) == 0
    # Threads gain nothing on such short products, and stall when the cores are busy.
    with np.errstate(all="ignore"), threadpool_limits(1):
        while (departures := _through_hubs(jumps, matrix, is_hub)) is None:
            hubs = np.count_nonzero(is_hub)
            if 2 * hubs > min(most_hubs, size):
                return None
            for _ in range(hubs):
                is_hub[_next_hub(matrix, is_hub)] = True
    visits = departures.over(leaving)
    return visits.over(visits.at(np.zeros(1, np.int64)))


def _next_hub(matrix: Any, is_hub: Flags) -> int:
    """The busiest of the states that are least likely to meet a hub soon."""
    meets, busy = is_hub.astype(np.float64), np.ones(len(is_hub))
    for _ in range(2 * _SWEEPS):
        meets = np.where(is_hub, 1.0, matrix @ meets)
        busy = (busy + busy @ matrix) / 2
    return int(np.argmax(busy * (~is_hub & (meets <= 2 * meets[~is_hub].min()))))


def _through_hubs(jumps: Network, matrix: Any, is_hub: Flags) -> Wide | None:
    hubs, number = np.flatnonzero(is_hub), np.cumsum(is_hub) - 1
    count = len(hubs)
    inward = np.flatnonzero(is_hub[jumps.target])
    trips, flows = [], []
    for hub in hubs:
        # A small chain's error is at most about twice the sum of its rows' errors.
        trip = _trip(matrix, is_hub, int(hub), _TOLERANCE / (2 * count + 1))
        if trip is None:
            return None
        trips.append(trip)
        arrivals = widen(trip[jumps.source[inward]]).times(jumps.weight.at(inward))
        flows.append(arrivals.sums(number[jumps.target[inward]], count))
    total = widen(trips[0])
    if count == 1:
        return total
    flow = joined(*flows)
    source, target = np.divmod(np.arange(count * count), count)
    is_move = (source != target) & (flow.mantissa > 0)
    of_hubs = eliminated(Network(count, source[is_move], target[is_move], flow.at(is_move)))
    twice = np.tile(np.arange(jumps.size), 2)
    for place in range(1, count):
        more = widen(trips[place]).times(of_hubs.at(np.array([place])))
        total = joined(total, more).sums(twice, jumps.size)
    return total


def _trip(matrix: Any, is_hub: Flags, hub: int, tolerance: float) -> Floats | None:
    """Visits to each state from leaving `hub` until meeting any hub."""
    between = matrix.copy()
    between.data[is_hub[between.indices]] = 0
    between.eliminate_zeros()
    met = np.sort(csgraph.breadth_first_order(between, hub, return_predecessors=False)[1:])
    visits = np.zeros(len(is_hub))
    visits[hub] = 1
    if len(met):
        found = _proved(between[met][:, met].T.tocsr(), (visits @ between)[met], tolerance)
        if found is None:
            return None
        visits[met] = found
    return visits


def _proved(inflow: Any, start: Floats, tolerance: float) -> Floats | None:
    """Solves `visits = start + inflow @ visits`, each entry within a relative `tolerance`."""
    visits = start
    for sweep in range(_FARTHEST):
        visits = start + inflow @ visits
        if sweep >= _SWEEPS and visits.all():
            break
    for _ in range(_REFINEMENTS):
        if not (np.isfinite(visits).all() and visits.min() > _SMALLEST):
            return None
        # In units of each state's own visits, so that a rare state is as exact as a common one.
        back = inflow.copy()
        back.data *= visits[back.indices] / np.repeat(visits, np.diff(back.indptr))
        system = sparse.eye_array(len(start), format="csr") - back
        imbalance = start / visits + back.sum(axis=1) - 1
        worst = np.abs(imbalance).max()
        if worst <= _ROUNDING:
            break
        change, _ = linalg.bicgstab(system, imbalance / worst, rtol=1e-9, maxiter=_ITERATIONS)
        visits = visits * np.maximum(1 + change * worst, 1e-3)
        if worst > _TOLERANCE:  # closer in, a long row's rounding would undo the correction
            visits = start + inflow @ visits
    else:
        return None
    # The relative errors solve `system @ errors = imbalance`. Any positive `ages` with a positive
    # `system @ ages` shows that the inverse has no negative entry, and so bounds them all.
    # (The right side is uneven because the method can break down on a constant one.)
    uneven = 1 + np.cos(np.arange(len(start))) / 4
    ages, _ = linalg.bicgstab(system, uneven, rtol=0, atol=0.1, maxiter=_ITERATIONS)
    margin = (system @ ages).min()
    is_proved = ages.min() > 0 and (worst + _ROUNDING) * ages.max() <= tolerance * margin
    return visits if is_proved else None
