"""Samples and streams of the models that are networks of tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.chains.walk import draw_one
from mmmlang.runtime.mixture.histories import history_before
from mmmlang.runtime.mixture.network import Network, NetworkWalk
from mmmlang.values.stream import Feed


def fresh_belief(network: Network) -> Belief:
    return Belief(
        history_before(network, np.zeros((0, len(network.sizes)), np.int32))[None], np.ones(1)
    )


def sample_network(
    network: Network, belief: Belief, n: int, count: int | None, rng: np.random.Generator
) -> Any:
    """Steps x variables, or with `count` that many: an array of them, or a list if they can end."""
    rows, variables = 1 if count is None else count, len(network.sizes)
    can_stop = network.end != NOTHING or network.stops
    limits.SAMPLE.check(rows * (1 if can_stop else max(n, 1) * variables))

    def walk() -> NetworkWalk:
        history = belief.contexts[draw_one(belief.weights, rng)]
        return NetworkWalk(network, history, history, rng, n)

    drawn: Any
    if can_stop:
        histories = (belief.contexts[draw_one(belief.weights, rng)] for _ in range(rows))
        drawn = [_until_end(network, each, min(n, limits.SAMPLE.most), rng) for each in histories]
    elif len(belief.weights) == 1:
        drawn = walk().take(rows * n).reshape(rows, n, variables)
    else:
        drawn = np.array([walk().take(n) for _ in range(rows)], np.int64).reshape(
            rows, n, variables
        )
    return drawn[0] if count is None else drawn


def _until_end(network: Network, history: Ints, n: int, rng: np.random.Generator) -> Ints:
    """Up to the end symbol, or up to and with a final one."""
    walk = NetworkWalk(network, history, history, rng, n)
    pieces, size = [walk.take(0)], 16
    while n > 0 and not network.is_over(history):
        pieces.append(walk.take(min(size, n)))
        is_final = network.final[0, pieces[-1][:, 0]]
        if len(ends := np.flatnonzero((pieces[-1][:, 0] == network.end) | is_final)):
            pieces[-1] = pieces[-1][: ends[0] + is_final[ends[0]]]
            break
        n, size = n - size, size * 4
    return np.concatenate(pieces)


class NetworkFeed(Feed):
    def __init__(
        self,
        network: Network,
        belief: Belief,
        rng: np.random.Generator,
        values: Callable[[Ints], list[Any]],
    ) -> None:
        history = belief.contexts[draw_one(belief.weights, rng)]
        self._walk = NetworkWalk(network, history, fresh_belief(network).contexts[0], rng)
        self._values = values

    def take(self, count: int) -> list[Any]:
        return self._values(self._walk.take(count))
