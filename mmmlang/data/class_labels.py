"""`labels=`: the class of each sequence, from whatever holds them."""

import unicodedata
from typing import Annotated, Any, TypeAlias

from mmmlang.data.containers import one_or_many
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.values.arguments import items
from mmmlang.values.containers import columns_of
from mmmlang.values.frames import plain_data
from mmmlang.values.shapes import Several


def listed_labels(labels: Any) -> list[Any]:
    """One for each sequence. A column of groups repeats its sequence's label in each row."""
    labels = plain_data(labels)
    if columns_of(labels) is None:
        labels = labels if isinstance(labels, Several) else items(labels, "labels")
    listed, is_flat = one_or_many(labels, "labels")
    if is_flat:
        return items(listed, "labels")
    return [_label_of_rows(rows, number) for number, rows in enumerate(listed, 1)]


Labels: TypeAlias = Annotated[Any, lambda labels, _: listed_labels(labels)]


def _label_of_rows(rows: Any, number: int) -> Any:
    first, *others = [row for row in items(rows, "labels") if row is not None] or [None]
    if any(other != first for other in others):
        hint = "a label is for a whole sequence; for one at each step, fit an hmm with states="
        raise MmmError(f"labels changes within sequence {number}", hint=hint)
    return first


def spelled_as_in(alphabet: Alphabet, labels: list[Any]) -> list[Any]:
    """An accent may be part of its letter or follow it, as in the names of folders on macOS."""
    known = {_composed(value): value for value in alphabet.values if isinstance(value, str)}
    own = set(alphabet.values)
    return [
        known.get(_composed(label), label) if isinstance(label, str) and label not in own else label
        for label in labels
    ]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
