"""Lists and arrays that know how they are to be read as data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mmmlang.ir.arrays import Array
from mmmlang.values.fields import ListLike

BOTH_READINGS = "steps(data) makes each row one step, and sequences(data) makes each a sequence"


class Steps(list[Any]):
    """One sequence, whatever its items look like. `names` are those of each step's fields."""

    def __init__(self, steps: Iterable[Any] = (), names: Sequence[str] = ()) -> None:
        super().__init__(steps)
        self.names = tuple(names)

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Steps(found, self.names) if isinstance(key, slice) else found

    def __add__(self, other: Any) -> Any:
        return named_like([self, other], super().__add__(other))

    def __mul__(self, times: Any) -> Any:
        return named_like([self], super().__mul__(times))


def named_like(sources: Sequence[Any], steps: list[Any]) -> list[Any]:
    """Steps that were made from `sources`, with their fields' names if all have the same."""
    names = {each.names if isinstance(each, Steps) else () for each in sources}
    return Steps(steps, *names) if len(names) == 1 and all(names) else steps


class Several(list[Any]):
    """A list of sequences, even if they are equally long or have one step each."""

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Several(found) if isinstance(key, slice) else found


class Samples(np.ndarray[Any, Any]):
    """A 2-D array whose rows are sequences. It stops being that if it is given another shape."""

    has_sequences = True

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Samples):
            self.has_sequences = source.has_sequences and self.shape == source.shape

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        if return_scalar:
            return plain[()]
        return several(plain) if self.has_sequences and plain.shape == self.shape else plain

    def __getitem__(self, key: Any) -> Any:
        found = np.asarray(self)[key]
        adds_an_axis = isinstance(key, tuple) and any(part is None for part in key)
        return several(found) if self.has_sequences and not adds_an_axis else found

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def several(sequences: Any) -> Any:
    """A list or array, marked as several sequences wherever its shape could say otherwise."""
    if isinstance(sequences, np.ndarray):
        return sequences.view(Samples) if sequences.ndim == 2 else sequences
    return Several(sequences) if isinstance(sequences, list) else sequences


def is_several(data: Any) -> bool:
    return isinstance(data, Several) or (
        isinstance(data, Samples | ListLike) and data.has_sequences
    )


def is_one_column(data: list[Any] | Array) -> bool:
    """Shape (n, 1), or `[[1], [2], [3]]`: one sequence, standing upright."""
    if is_several(data) or len(data) < 2:
        return False
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return bool(data.shape[1] == 1)
    return all(_is_one_cell(row) for row in data)


def _is_one_cell(row: Any) -> bool:
    is_row = type(row) is list or (isinstance(row, np.ndarray) and row.ndim == 1)
    return is_row and len(row) == 1 and not isinstance(row[0], list | np.ndarray)
