"""Array types, and the base of IR nodes that hold arrays."""

import itertools
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from operator import itemgetter
from typing import Any, ClassVar, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Ints: TypeAlias = Array
Floats: TypeAlias = Array
Flags: TypeAlias = Array

_BATCH = 4096


class Node:
    """Gives a dataclass equality by content, arrays included."""

    stored_as: ClassVar[str]  # its name in a model file, if one may hold it
    printed_exactly: ClassVar[tuple[str, ...]] = ()  # fields that are settings, and never rounded

    def scale_of(self, field: str) -> Floats | None:
        """What differences in that field matter, if not just a share of its size: a mean's sd."""
        return None

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            _same(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)  # type: ignore[arg-type]
            if field.compare
        )


def _same(left: Any, right: Any) -> bool:
    return bool(np.array_equal(left, right) if isinstance(left, np.ndarray) else left == right)


def offsets_of(lengths: Any) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def even_offsets(runs: int, length: int) -> Ints:
    return np.arange(0, runs * length + 1, length) if length else np.zeros(runs + 1, np.int64)


def owners_of(offsets: Ints) -> Ints:
    """For each item of runs laid end to end, the run that it belongs to."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def looked_up(numbers: Mapping[Any, int], keys: Iterable[Any], count: int) -> Ints:
    """`numbers[key]` for `count` keys. A batch at a time is a third faster than `np.fromiter`."""
    found, rest = np.empty(count, np.int32), iter(keys)
    for first in range(0, count, _BATCH):
        if isinstance(keys, list):
            batch = keys[first : first + _BATCH]
        else:
            batch = list(itertools.islice(rest, _BATCH))
        own = itemgetter(*batch)(numbers) if len(batch) > 1 else [numbers[batch[0]]]
        struct.pack_into(f"{len(batch)}i", found.data, first * found.itemsize, *own)
    return found


def numbered(items: Iterable[Any], size: int) -> tuple[list[Any], Ints]:
    """The distinct items in the order that they come, and which of them each item is."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    which = looked_up(numbers, items, size)
    return list(numbers), which


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def log_of(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(chances))


def flags_of(allowed: Sequence[int] | None, size: int) -> Flags:
    """True at each position that is listed, or without a list, at all of them."""
    flags = np.full(size, allowed is None)
    flags[list(allowed or ())] = True
    return flags
