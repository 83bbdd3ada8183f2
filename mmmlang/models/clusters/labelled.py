"""The likelihood of a classifier, whose classes are fitted apart."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.ir.arrays import Floats, Ints, log_of
from mmmlang.models.classifier import Classifier
from mmmlang.models.labels.labelling import label_codes
from mmmlang.models.reports.folds import sequences_in
from mmmlang.models.reports.likelihood import (
    Block,
    Likelihood,
    Study,
    likelihood_of,
    names_of,
    own_likelihood,
)
from mmmlang.values.shapes import Several


def shares_block(model: Classifier) -> Block:
    names = [f"share of {name}" for name in names_of(model.ir.labels)]
    return Block(names, np.array(list(model.shares.values())), "shares", group="class")


class SharesLikelihood(Likelihood):
    """Of the labels alone."""

    def __init__(self, model: Classifier, codes: Ints) -> None:
        self.blocks, self._codes = [shares_block(model)], codes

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


own_likelihood.register(Classifier, LabelledLikelihood)
