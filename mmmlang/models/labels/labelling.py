"""Labels as codes, and the label that a row of scores gives."""

from typing import Any

import numpy as np

from mmmlang.data.class_labels import listed_labels, spelled_as_in
from mmmlang.data.symbols import encode, learn_alphabet, occurring, tokens_of
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.models.model import Model


class Labeller(Model):
    """Anything that `predict` and `evaluate` work on."""

    noun = "a fitted classifier"
    label_alphabet: Alphabet

    def class_scores(self, data: Any) -> tuple[Floats, bool]:
        """Items x labels, where higher is better; and whether the data was a single item."""
        raise NotImplementedError

    def own_labels(self, data: Any) -> Any:
        """The labels that the data carries with it, if it does."""
        return None


def winners(scores: Floats) -> Ints:
    """Each row's best label, or -1 if every label is impossible or the best are tied."""
    best = scores.max(axis=1, keepdims=True)
    rivals = (scores >= best - 1e-12 * np.abs(best)).sum(axis=1)
    return np.where((rivals == 1) & (best[:, 0] > -np.inf), scores.argmax(axis=1), -1)


def label_codes(labels: Any, count: int, alphabet: Alphabet | None = None) -> tuple[Alphabet, Ints]:
    if labels is None:
        raise MmmError("a classifier needs labels=, with one label for each sequence")
    labels = listed_labels(labels)
    tokens = tokens_of(labels if alphabet is None else spelled_as_in(alphabet, labels), "labels")
    if len(labels) != count:
        given = counted(len(labels), "label")
        raise MmmError(
            f"there must be one label for each of {counted(count, 'sequence')}, not {given}"
        )
    alphabet = alphabet or learn_alphabet(occurring(tokens))
    codes = encode(tokens, alphabet, "label").steps
    for missing in np.flatnonzero(codes < 0)[:1]:
        raise MmmError(f"sequence {missing + 1} has no label")
    return alphabet, codes
