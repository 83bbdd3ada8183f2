"""Tells symbols from things that only pass for them: measurements, whole words and whole paths."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.ir.values import quote
from mmmlang.values.column import Column

_ARROW = re.compile(r"(?<=[^<>\s-])\s*(->|>|→)\s*(?=[^<>\s=])")
_LOOKED_AT = 200  # texts
_ROWS_TO_TELL = 10  # fewer may all differ by chance


def are_measurements(numbers: Floats) -> bool:
    """Fractions that take many values. Durations such as 0.25 and 0.5 keep to a few."""
    numbers = numbers[np.isfinite(numbers)]
    if not (numbers % 1).any():
        return False
    counts = np.unique(numbers, return_counts=True)[1]
    # The number of equally common values that would repeat as often as these do.
    effective = len(numbers) ** 2 / (counts.astype(float) ** 2).sum()
    return len(counts) >= 64 or effective >= 16 or len(counts) >= max(8, len(numbers) / 2)


def refuse_measurements(values: Sequence[Any], steps: int) -> None:
    """`values` are the distinct ones. Where most occur once, counting them teaches nothing."""
    if len(values) < max(20, steps / 2):
        return
    fields = values if not isinstance(values[0], tuple) else [v[0] for v in values if v]
    if all(isinstance(field, int | float) for field in fields) and any(f % 1 for f in fields):
        raise MmmError(
            f"the data has {len(values):,} different numbers in {steps:,} steps, "
            "so they look like measurements and not symbols",
            hint='fit hmm(emit="normal"), or round them; symbols=data takes them as they are',
        )


def refuse_whole_sequences(values: Sequence[Any], steps: int) -> None:
    """`values` are the distinct items of a list that is about to be read as one sequence."""
    texts = values[:_LOOKED_AT]
    if steps < 2 or not all(isinstance(text, str) for text in texts):
        return
    arrows = [found for text in texts if (found := _ARROW.search(text))]
    if len(arrows) >= max(2, len(texts) / 2):
        example, separator = arrows[0].string, arrows[0][1]
        raise _could_be_sequences(example, "path", f"sequences(data, {quote(separator)})")
    # Running text repeats a word within a few lines, and a list of words or sentences does not.
    hardly_repeats = (steps >= 10 and len(values) == steps) or len(values) > max(200, 0.9 * steps)
    if hardly_repeats and sum(map(len, texts)) > 3 * len(texts):
        if sum(" " in text for text in texts) > len(texts) / 2:
            raise _could_be_sequences(texts[0], "sentence", 'sequences(data, " ")')
        raise _could_be_sequences(texts[0], "word", "sequences(data)")


def refuse_row_names(columns: Mapping[str, Column]) -> None:
    """In a wide table of symbols, a first column that never repeats only names the rows."""
    (name, first), *others = columns.items()
    rows, kinds = len(first), {column.kind for _, column in others if not column.gaps().all()}
    is_other_kind = kinds == {"text"} and first.kind != "text"
    if rows < (2 if is_other_kind else _ROWS_TO_TELL) or len(first.distinct()[0]) < rows:
        return
    if first.kind == "number" and np.nansum(first.numbers() % 1):
        return  # measurements do not repeat either
    if is_other_kind or all(len(column.distinct()[0]) <= rows / 2 for _, column in others):
        raise MmmError(
            f"column {name!r} is different in every row, so it looks like a name and not a step",
            hint="sequences(t[columns(t)[1:]]) leaves it out, "
            "and sequences([row for row in t]) keeps it",
        )


def _could_be_sequences(example: str, noun: str, call: str) -> MmmError:
    return MmmError(
        f"each item, such as {quote(example[:40])}, could be a whole {noun} or one step",
        hint=f"{call} makes each a sequence, and steps(data) makes them the steps of one",
    )
