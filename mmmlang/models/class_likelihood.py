"""The likelihood of a classifier: of each class apart, or without labels, of their mixture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.models.classifier import Classifier, label_codes
from mmmlang.models.reports.bootstrap import by_name, matching, renamed, samples_of
from mmmlang.models.reports.folds import sequences_in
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

CLUSTERS = "clusters"


def _shares_block(model: Classifier) -> Block:
    names = [f"share of {name}" for name in names_of(model.ir.labels)]
    return Block(names, np.array(list(model.shares.values())), "shares", group="class")


class SharesLikelihood(Likelihood):
    """Of the labels alone."""

    def __init__(self, model: Classifier, codes: Ints) -> None:
        self.blocks, self._codes = [_shares_block(model)], codes

    def steps(self) -> Floats:
        return np.zeros(len(self._codes))

    def scores(self, values: Floats) -> Floats:
        return log_of(values)[self._codes]

    def counts(self, weights: Floats) -> Floats:
        return np.bincount(self._codes, weights, len(self.values))

    def replicate(self, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.multinomial(len(self._codes), self.values) / len(self._codes))


class LabelledLikelihood(Likelihood):
    def __init__(self, model: Classifier, study: Study) -> None:
        self._model, self._study = model, study
        self.blocks = [block for _, own, _ in self.pieces() for block in own.blocks]

    @cached_property
    def _pieces(self) -> list[tuple[str, Likelihood, Ints]]:
        model, study, codes = self._model, self._study, np.zeros(0, np.int64)
        sequences = known = None
        if study.data is not None:
            labels = study.labels
            if labels is None and isinstance(study.data, Folder):
                labels = study.data.sequence_classes()
            sequences = sequences_in(study.data)
            known = None if study.states is None else sequences_in(study.states)
            codes = label_codes(labels, len(sequences), model.ir.labels)[1]

        def those(items: list[Any] | None, members: Ints) -> Any:
            return None if items is None else Several(items[at] for at in members)

        pieces: list[tuple[str, Likelihood, Ints]] = []
        if model.ir.shares:
            pieces.append(("", SharesLikelihood(model, codes), np.arange(len(codes))))
        for code, own in enumerate(model.models.values()):
            members = np.flatnonzero(codes == code)
            data, states = those(sequences, members), those(known, members)
            asked = study._replace(data=data, labels=None, states=states)
            pieces.append(
                (f"{names_of(model.ir.labels)[code]}: ", likelihood_of(own, asked), members)
            )
        return pieces

    def pieces(self) -> Sequence[tuple[str, Likelihood, Ints]]:
        return self._pieces

    def _by_sequence(self, numbers: list[Floats]) -> Floats:
        members = np.concatenate([own for _, _, own in self._pieces])
        return np.bincount(members, np.concatenate(numbers))

    def steps(self) -> Floats:
        return self._by_sequence([own.steps() for _, own, _ in self._pieces])

    def scores(self, values: Floats) -> Floats:
        return self._by_sequence([own.scores(own.values) for _, own, _ in self._pieces])


class MixtureLikelihood(Likelihood):
    """Any sequence may be from any class, so the errors include the doubt about which."""

    def __init__(self, model: Classifier, study: Study) -> None:
        self._model, self._study = model, study._replace(is_cluster=True)
        self._prefixes = [f"{name}: " for name in names_of(model.ir.labels)]
        self._classes = [likelihood_of(own, self._study) for own in model.models.values()]
        self.blocks = [_shares_block(model), *self._named([own.blocks for own in self._classes])]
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
def _likelihood(model: Classifier, study: Study) -> Likelihood:
    is_mixture = model.ir.name == CLUSTERS and study.labels is None
    return (MixtureLikelihood if is_mixture else LabelledLikelihood)(model, study)
