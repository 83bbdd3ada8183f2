"""Cross-validation: how well a model predicts the steps that it was not fitted to."""

from collections.abc import Iterator, Mapping
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.models.model import Model, Weighted
from mmmlang.values.arguments import items
from mmmlang.values.operators import native
from mmmlang.values.shapes import Several


class Fold(NamedTuple):
    """Sequences to learn from, and sequences to score with how many of their steps are history."""

    learned: list[Any]
    scored: list[tuple[Any, int, Floats | None]]  # and with their weights
    weights: Floats | None  # of those that are learned from


def sequences_in(data: Any) -> list[Any]:
    """Each of several sequences, in a form that is one sequence wherever it is put."""
    data = native(data)
    if isinstance(data, Mapping):  # a list of sequences for each part
        by_part = zip(*map(sequences_in, data.values()), strict=True)
        return [dict(zip(data, own, strict=True)) for own in by_part]
    listed = list(data) if isinstance(data, np.ndarray | Folder) else items(data, "data")
    return [list(each) if isinstance(each, str | tuple) else each for each in listed]


def _part(sequence: Any, rows: slice) -> Any:
    if isinstance(sequence := native(sequence), Mapping):
        return {name: _part(column, rows) for name, column in sequence.items()}
    return list(sequence[rows]) if isinstance(sequence, str | tuple | range) else sequence[rows]


def folds_of(
    model: Any, data: Any, count: int, skip: int, seed: int | None, weights: Floats | None = None
) -> list[Fold]:
    """Whole sequences if there are enough. Otherwise each is cut into runs of steps."""
    data = Several(data) if isinstance(data, Folder) else data
    encoded, is_single = model.encoder.encode(data)
    sequences = [data] if is_single else sequences_in(data)
    if len(sequences) >= count:
        fold_of = np.random.default_rng(seed or 0).permutation(len(sequences)) % count
        return [
            Fold(
                [sequences[at] for at in np.flatnonzero(fold_of != fold)],
                [
                    (
                        Several(sequences[at] for at in np.flatnonzero(fold_of == fold)),
                        skip,
                        _at(weights, fold_of == fold),
                    )
                ],
                _at(weights, fold_of != fold),
            )
            for fold in range(count)
        ]
    if getattr(model.ir, "end", None) is not None or encoded.lengths.max() - skip < 2 * count:
        unit = "sequence" if encoded.lengths.max() - skip >= 2 * count else "step"
        have = counted(len(sequences) if unit == "sequence" else len(encoded.steps), unit)
        raise MmmError(f"{have} cannot make {count} folds", hint="use fewer folds, or more data")
    return list(_runs(sequences, encoded.lengths, count, skip, weights))


def _at(weights: Floats | None, sequences: Any) -> Floats | None:
    return None if weights is None else weights[sequences]


def _runs(
    sequences: list[Any], lengths: Ints, count: int, skip: int, weights: Floats | None
) -> Iterator[Fold]:
    """A run is scored given all that came before it."""
    for fold in range(count):
        learned, scored, owners = [], [], []
        for at, (sequence, length) in enumerate(zip(sequences, lengths.tolist(), strict=True)):
            first, last = (skip + max(length - skip, 0) * k // count for k in (fold, fold + 1))
            rest = [slice(0, first)] * (first > skip) + [slice(last, length)] * (last < length)
            learned += [_part(sequence, rows) for rows in rest]
            owners += [at] * len(rest)
            scored.append((Several([_part(sequence, slice(0, last))]), first, _at(weights, [at])))
        yield Fold(learned, scored, _at(weights, owners))


@singledispatch
def own_refitting(fitted: Any, given: Model) -> tuple[Model, dict[str, Any]]:
    """What to fit to each fold, and with which options. A kind may say in a file of this name."""
    return given, {"symbols": getattr(fitted, "symbols", None)}


def refitting_of(fitted: Weighted[Any], given: Model) -> tuple[Model, dict[str, Any]]:
    import_from_each_kind("folds")
    return own_refitting(fitted, given)


def counting_options(fitted: Any, symbols: int) -> dict[str, Any]:
    """A fold lacks some moves of the others, so one observation is shared among each rule's."""
    return {
        "symbols": fitted.symbols,
        "final": fitted.final,
        "smooth": fitted.ir.smooth or 1 / symbols,
    }
