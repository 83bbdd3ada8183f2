"""The likelihood of clusters, which is that of their mixture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmmlang.ir.arrays import Floats, log_of
from mmmlang.models.classifier import Classifier
from mmmlang.models.clusters.clusters import Clusters
from mmmlang.models.clusters.labelled import LabelledLikelihood, shares_block
from mmmlang.models.reports.bootstrap import by_name, matching, renamed, samples_of
from mmmlang.models.reports.likelihood import (
    Block,
    Likelihood,
    Study,
    likelihood_of,
    names_of,
    own_likelihood,
    prefixed,
)
from mmmlang.values.shapes import Several


class MixtureLikelihood(Likelihood):
    """Any sequence may be from any class, so the errors include the doubt about which."""

    def __init__(self, model: Classifier, study: Study) -> None:
        self._model, self._study = model, study._replace(is_cluster=True)
        self._prefixes = [f"{name}: " for name in names_of(model.ir.labels)]
        self._classes = [likelihood_of(own, self._study) for own in model.models.values()]
        self.blocks = [shares_block(model), *self._named([own.blocks for own in self._classes])]
        self._cuts = np.cumsum([len(self._classes), *(len(own.values) for own in self._classes)])

    def _named(self, by_class: list[Sequence[Block]]) -> list[Block]:
        return [block for blocks in map(prefixed, self._prefixes, by_class) for block in blocks]

    def _each(self, values: Floats) -> Iterator[tuple[Likelihood, Floats]]:
        return zip(self._classes, np.split(values, self._cuts[:-1])[1:], strict=True)

    def _joint(self, values: Floats) -> Floats:
        """Classes x sequences: log P(class, sequence)."""
        scores = np.array([own.scores(part) for own, part in self._each(values)])
        return np.asarray(scores + log_of(values[: len(scores), None]))

    def _memberships(self, values: Floats) -> Floats:
        joint = self._joint(values)
        return np.asarray(np.exp(joint - np.logaddexp.reduce(joint).clip(-1e300)))

    def steps(self) -> Floats:
        return self._classes[0].steps()

    def scores(self, values: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(self._joint(values)))

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        members = self._memberships(values) * weights
        pairs = zip(self._each(values), members, strict=True)
        slopes = (own.gradient(part, weight) for (own, part), weight in pairs)
        return np.concatenate([members.sum(axis=1) / values[: len(members)], *slopes])

    def derived(self, values: Floats) -> list[Block]:
        return self._named([own.derived(part) for own, part in self._each(values)])

    def replicate(self, rng: np.random.Generator) -> Floats:
        model, lengths = self._model, self.steps().astype(np.int64) + self._study.skip
        classes = rng.choice(len(self._classes), len(lengths), p=self.blocks[0].values)
        data = Several(
            sequence
            for code, own in enumerate(model.models.values())
            for sequence in samples_of(own, lengths[classes == code], rng)
        )
        given = {"seed": int(rng.integers(1 << 62)), "skip": self._study.skip or None}
        refitted = model.fitted(data, model.options_from(given))
        found = np.eye(len(self._classes))[refitted.class_scores(data)[0].argmax(axis=1)]
        places = matching(found.T @ np.eye(len(self._classes))[np.sort(classes)])
        matched = Classifier(replace(refitted.ir, labels=renamed(model.ir.labels, places)))
        return by_name(self.blocks, MixtureLikelihood(matched, Study()).blocks)


@own_likelihood.register
def _likelihood(model: Clusters, study: Study) -> Likelihood:
    return (MixtureLikelihood if study.labels is None else LabelledLikelihood)(model, study)
