"""EM for clusters of any kind of model, and where to start it."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from mmmlang.ir.arrays import Floats, log_of
from mmmlang.runtime.em import Problem

Models = TypeVar("Models")


class Mixed(NamedTuple, Generic[Models]):
    shares: Floats
    models: Models


def memberships(joint: Floats) -> tuple[Floats, Floats]:
    """From log P(cluster, sequence): each sequence's log chance, and its share in each cluster."""
    top = np.maximum(joint.max(axis=0), -1e300)
    shares = np.exp(joint - top)
    totals = shares.sum(axis=0)
    return top + log_of(totals), shares / np.maximum(totals, 1e-300)


class Clustering(Problem[Mixed[Models]]):
    """A subclass scores and learns the clusters' models. `members` is cluster x sequence."""

    def __init__(self, count: int, weights: Floats) -> None:
        self.count, self.weights = count, weights

    def scores(self, models: Models) -> Floats:
        """Cluster x sequence."""
        raise NotImplementedError

    def learned(self, weights: Floats, models: Models | None) -> Models:
        """One for each row of `weights`: a step on from `models`, or without them, afresh."""
        raise NotImplementedError

    def log_prior(self, models: Models) -> float:
        return 0.0

    def members_of(self, mixed: Mixed[Models]) -> tuple[Floats, Floats]:
        return memberships(self.scores(mixed.models) + log_of(mixed.shares)[:, None])

    def step(self, parameters: Mixed[Models]) -> tuple[float, Mixed[Models]]:
        logs, members = self.members_of(parameters)
        counts = self.weights > 0
        objective = float(logs[counts] @ self.weights[counts]) + self.log_prior(parameters.models)
        return objective, self.mixed(members, parameters.models)

    def mixed(self, members: Floats, models: Models | None = None) -> Mixed[Models]:
        weights = members * self.weights
        sizes = weights.sum(axis=1)
        return Mixed(np.maximum(sizes / sizes.sum(), 1e-12), self.learned(weights, models))

    def dealt(self, rng: np.random.Generator) -> Floats:
        """Each sequence in one cluster at random, and no cluster empty."""
        order = np.argsort(rng.random(len(self.weights)) + (self.weights == 0)).argsort()
        return np.asarray(np.eye(self.count)[:, order % self.count])

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Mixed[Models]]:
        return (self.mixed(self.dealt(rng)) for _ in range(count))

    def nearby(
        self, count: int, rng: np.random.Generator, best: Mixed[Models]
    ) -> Iterator[Mixed[Models]]:
        """Two clusters merge and a third is cut in two, or a share of all is dealt again."""
        members = self.members_of(best)[1]
        for attempt in range(count):
            moved = members.copy()
            if attempt % 2:
                is_moved = rng.random(len(self.weights)) < rng.uniform(0.2, 0.9)
                moved[:, is_moved] = self.dealt(rng)[:, is_moved]
            else:
                freed, host = rng.choice(self.count, 2, replace=False)
                cut = rng.choice(np.delete(np.arange(self.count), freed))
                moved[host] += moved[freed]
                moved[freed] = moved[cut] * (rng.random(len(self.weights)) < 0.5)
                moved[cut] -= moved[freed]
            yield self.mixed(moved if (moved @ self.weights).all() else self.dealt(rng))
