"""Clusters of any kind of model, each fitted again with weights by sequence."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.models.model import Model
from mmmlang.runtime.clusters.mixing import Clustering, Mixed

_STEPS_EACH = 3  # of a model's own EM, between one sharing out of the sequences and the next
_FIRST_STEPS = 15
_LEAST = 1e-8  # of any sequence in any cluster, since a weight that reached 0 would stay there
_SETTLED_BY_FIRST_FIT = ("symbols", "end", "final")


class RefittedClustering(Clustering[list[Any]]):
    """A fit that is refused, as when a state collapses, leaves its error in place of the model."""

    may_fall = True  # a model's prior is not in the objective

    def __init__(
        self,
        template: Model,
        data: Any,
        given: Mapping[str, Any],
        count: int,
        weights: Floats,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(count, weights)
        self._template, self._data, self._given, self._rng = template, data, given, rng
        self._again = {k: v for k, v in given.items() if k not in _SETTLED_BY_FIRST_FIT}
        self._pooled = None if template.is_hidden else self._fit(template, given, weights, None)

    def _fit(
        self, model: Model, given: Mapping[str, Any], weights: Floats, steps: int | None
    ) -> Any:
        own = {"weights": weights, "seed": int(self._rng.integers(1 << 62))}
        quick = {} if steps is None else {"iterations": steps, "restarts": 1}
        return model.fitted(self._data, model.options_from({**given, **own, **quick}))

    def scores(self, models: list[Any]) -> Floats:
        skip, nothing = self._given.get("skip", 0), np.full(len(self.weights), -np.inf)
        return np.array(
            [
                nothing if isinstance(m, MmmError) else m.scores(self._data, skip).log_likelihood
                for m in models
            ]
        )

    def step(self, parameters: Mixed[list[Any]]) -> tuple[float, Mixed[list[Any]]]:
        if self.is_degenerate(parameters):
            return -math.ldexp(1, 1000), parameters
        return super().step(parameters)

    def is_degenerate(self, parameters: Mixed[list[Any]]) -> bool:
        return any(isinstance(model, MmmError) for model in parameters.models)

    def learned(self, weights: Floats, models: list[Any] | None) -> list[Any]:
        each = models or [None] * self.count
        return [self._attempt(model, own) for model, own in zip(each, weights, strict=True)]

    def _attempt(self, model: Any, weights: Floats, first_steps: int | None = _FIRST_STEPS) -> Any:
        least = _LEAST * self.weights
        try:
            if model is not None:
                weights = np.where(weights > 0, np.maximum(weights, least), 0.0)
                return (
                    self._fit(model, self._again, weights, _STEPS_EACH) if weights.any() else model
                )
            if self._pooled is not None:
                return self._fit(self._pooled, self._again, weights + 1e6 * least, _STEPS_EACH)
            # Hidden states begin from the cluster's own sequences, and no others.
            own = np.where(weights > weights.max() * 0.05, weights, 0.0)
            return self._fit(self._template, self._given, own, first_steps)
        except MmmError as error:
            return error

    def starts(self, count: int, rng: np.random.Generator) -> Iterator[Mixed[list[Any]]]:
        """Clusters that are dealt at random begin alike, and hidden states may keep them so."""
        for attempt in range(count):
            members = self._around_seeds(rng) if attempt % 3 < 2 and self.count > 1 else None
            yield self.mixed(self.dealt(rng) if members is None else members)

    def _around_seeds(self, rng: np.random.Generator) -> Floats | None:
        """Each seed is a sequence that the models of the seeds before it explain badly."""
        present = worst = np.flatnonzero(self.weights)
        by_step = []
        for _ in range(self.count):
            alone = np.arange(len(self.weights)) == rng.choice(worst)
            if isinstance(model := self._attempt(None, alone * self.weights), MmmError):
                return None
            scores = model.scores(self._data, self._given.get("skip", 0))
            by_step.append(scores.log_likelihood / np.maximum(scores.count_steps(), 1))
            ranked = present[np.max(by_step, axis=0)[present].argsort()]
            worst = ranked[: len(ranked) // (4 * self.count) + 1]
        members = np.eye(self.count)[:, np.argmax(by_step, axis=0)]
        return members if (members @ self.weights).all() else None

    def afresh(self, mixed: Mixed[list[Any]]) -> Mixed[list[Any]]:
        """Each cluster fitted anew to its sequences. Its states were found on other ones."""
        weights = self.members_of(mixed)[1] * self.weights
        return Mixed(mixed.shares, [self._attempt(None, own, None) for own in weights])
