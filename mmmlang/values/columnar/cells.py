"""The ways to hold a column's cells. None of them changes once it is made."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from mmmlang.ir.arrays import Array, Flags, Ints, numbered

Kind: TypeAlias = Literal["number", "flag", "text", "time", "other"]
Rows: TypeAlias = Ints | slice

GAP = -1  # the code of an empty cell
FEW = 1 << 12  # values, which Python holds as well as Arrow does


class Cells:
    kind: Kind

    @cached_property
    def and_a_gap(self) -> Array:
        """The plain values, and None at the place of GAP."""
        return objects_of([*self.tolist(), None])

    def __len__(self) -> int:
        raise NotImplementedError

    def take(self, rows: Rows) -> "Cells":
        raise NotImplementedError

    def tolist(self) -> list[Any]:
        """Plain values, with None in the gaps."""
        raise NotImplementedError

    def item(self, row: int) -> Any:
        return self.take(slice(row, row + 1)).tolist()[0]

    def gaps(self) -> Flags:
        raise NotImplementedError

    def coded(self) -> "Coded":
        """Raises TypeError if the cells hold lists or records."""
        raise NotImplementedError


class Coded(Cells):
    """Each cell as a position among `distinct`, which has no gaps, and may have unused values."""

    def __init__(self, distinct: Cells, codes: Ints) -> None:
        self.distinct, self.codes, self.kind = distinct, codes, distinct.kind

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> "Coded":
        return Coded(self.distinct, self.codes[rows])

    def tolist(self) -> list[Any]:
        if len(self.distinct) > max(len(self), FEW):
            return _with_gaps(self.distinct.take(np.maximum(self.codes, 0)).tolist(), self.gaps())
        return self.distinct.and_a_gap[self.codes].tolist()  # type: ignore[no-any-return]

    def item(self, row: int) -> Any:
        code = self.codes.item(row)
        return None if code == GAP else self.distinct.item(code)

    def gaps(self) -> Flags:
        return np.asarray(self.codes == GAP)

    def coded(self) -> "Coded":
        return self

    def by_row(self, by_value: Array, in_gaps: Any) -> Array:
        """An array with an item for each distinct value, as one with an item for each row."""
        return np.concatenate([by_value, np.array([in_gaps], by_value.dtype)])[self.codes]

    def trimmed(self) -> "Coded":
        """Without the values that no cell has."""
        used = np.zeros(len(self.distinct) + 1, np.bool_)
        used[self.codes] = True
        if (used := used[:-1]).all():
            return self
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Coded(self.distinct.take(np.flatnonzero(used)), self.by_row(renumbered, GAP))


class Numbers(Cells):
    """Numbers or flags. Fractions mark a gap with NaN, and the others in `missing`."""

    def __init__(self, array: Array, missing: Flags | None = None) -> None:
        self.array, self.missing = array, missing
        self.kind = "flag" if array.dtype.kind == "b" else "number"

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Rows) -> "Numbers":
        return Numbers(self.array[rows], None if self.missing is None else self.missing[rows])

    def tolist(self) -> list[Any]:
        return _with_gaps(self.array.tolist(), self.gaps())

    def item(self, row: int) -> Any:
        value = self.array.item(row)
        return None if value != value or (self.missing is not None and self.missing[row]) else value

    def gaps(self) -> Flags:
        return np.asarray(self.array != self.array) if self.missing is None else self.missing

    def coded(self) -> Coded:
        gaps = self.gaps()
        distinct, codes = _unique(self.array[~gaps] if gaps.any() else self.array)
        return Coded(Numbers(distinct), _among_gaps(codes, gaps))


class Objects(Cells):
    """Any values, as Python holds them."""

    def __init__(self, array: Array, kind: Kind) -> None:
        self.array, self.kind = array, kind

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Rows) -> "Objects":
        return Objects(self.array[rows], self.kind)

    def tolist(self) -> list[Any]:
        return self.array.tolist()  # type: ignore[no-any-return]

    def item(self, row: int) -> Any:
        return self.array[row]

    def gaps(self) -> Flags:
        return np.array([cell is None for cell in self.tolist()], np.bool_)

    def coded(self) -> Coded:
        return self._coded

    @cached_property
    def _coded(self) -> Coded:
        values, codes = numbered(self.tolist(), len(self))
        if None in values:
            del values[gap := values.index(None)]
            codes = np.where(codes == gap, GAP, codes - (codes > gap))
        return Coded(Objects(objects_of(values), self.kind), codes)


class Times(Cells):
    """Moments, which read as ISO text down to `unit`. With a `zone`, the array is in UTC."""

    kind = "time"

    def __init__(self, array: Array, zone: str | None = None, unit: Any = None) -> None:
        self.array, self.zone = array, zone
        self.unit: Any = unit or _coarsest_unit(array, ("s",) if zone else ("D", "s"))

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Rows) -> "Times":
        return Times(self.array[rows], self.zone, self.unit)

    def on_the_clock(self) -> Array:
        """What a clock in the zone showed."""
        if self.zone is None:
            return self.array
        import pyarrow
        import pyarrow.compute

        naive = pyarrow.array(self.array)
        zoned = naive.cast(pyarrow.timestamp(naive.type.unit, self.zone))
        return np.asarray(pyarrow.compute.local_timestamp(zoned))

    def tolist(self) -> list[Any]:
        local = self.on_the_clock()
        texts = [
            text.replace("T", " ") for text in np.datetime_as_string(local, self.unit).tolist()
        ]
        if self.zone is not None:
            minutes = (local - self.array).astype("m8[m]").astype(np.int64).tolist()
            texts = [text + _offset_text(ahead) for text, ahead in zip(texts, minutes, strict=True)]
        return _with_gaps(texts, self.gaps())

    def gaps(self) -> Flags:
        return np.asarray(np.isnat(self.array))

    def coded(self) -> Coded:
        gaps = self.gaps()
        distinct, codes = _unique(self.array[~gaps])
        return Coded(Times(distinct, self.zone, self.unit), _among_gaps(codes, gaps))


def _offset_text(minutes: int) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def _coarsest_unit(times: Array, units: tuple[str, ...]) -> str:
    times = times[~np.isnat(times)]
    exact = (unit for unit in (*units, "ms", "us") if (times.astype(f"M8[{unit}]") == times).all())
    return next(exact, "ns")


def _with_gaps(values: list[Any], gaps: Flags) -> list[Any]:
    for row in gaps.nonzero()[0].tolist():
        values[row] = None
    return values


def _among_gaps(codes: Ints, gaps: Flags) -> Ints:
    if len(codes) == len(gaps):
        return codes
    everywhere = np.full(len(gaps), GAP, codes.dtype)
    everywhere[~gaps] = codes
    return everywhere


def _unique(array: Array) -> tuple[Array, Ints]:
    """The distinct items in order, and which of them each item is."""
    if array.dtype.kind == "i" and len(array):
        lowest, highest = int(array.min()), int(array.max())
        if highest - lowest < 2 * len(array):  # ticking them off is faster than sorting
            places = np.subtract(array, lowest, dtype=np.int64)
            seen = np.zeros(highest - lowest + 1, np.bool_)
            seen[places] = True
            return np.flatnonzero(seen) + lowest, (np.cumsum(seen, dtype=np.int32) - 1)[places]
    distinct, codes = np.unique(array, return_inverse=True)
    return distinct, codes.astype(np.int32)


def objects_of(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def cells_of_array(array: Array) -> Cells:
    if array.ndim != 1 or hasattr(array, "mask"):  # naming the masked class would import it
        return cells_of_list(array.tolist())
    if array.dtype.kind in "biuf":
        return Numbers(np.array(array))
    if array.dtype.kind == "m":  # in nanoseconds, they would list as bare numbers
        array = array.astype("m8[us]")
    return Times(np.array(array)) if array.dtype.kind == "M" else cells_of_list(array.tolist())


def cells_joined(parts: Sequence[Cells]) -> Cells:
    numbers = [part for part in parts if isinstance(part, Numbers)]
    if len(numbers) == len(parts) and len({part.array.dtype.kind for part in numbers}) == 1:
        array = np.concatenate([part.array for part in numbers])
        if all(part.missing is None for part in numbers):
            return Numbers(array)
        return Numbers(array, np.concatenate([part.gaps() for part in numbers]))
    filled = (part for part in parts if len(part) != 1 or part.item(0) is not None)
    times = [part for part in parts if isinstance(part, Times)]
    if len({part.zone for part in times}) == 1 and all(part in times for part in filled):
        arrays = [p.array if isinstance(p, Times) else np.array(["NaT"], "M8[s]") for p in parts]
        return Times(np.concatenate(arrays), times[0].zone)
    each = [part for part in parts if isinstance(part, Coded)]
    if len(each) == len(parts) and len({id(part.distinct) for part in each}) == 1:
        return Coded(each[0].distinct, np.concatenate([part.codes for part in each]))
    if parts and len(each) == len(parts) and all(len(part) > len(part.distinct) for part in each):
        shared = cells_joined([part.distinct for part in each]).coded()
        cuts = np.split(shared.codes, np.cumsum([len(part.distinct) for part in each])[:-1])
        codes = [part.by_row(own, GAP) for part, own in zip(each, cuts, strict=True)]
        return Coded(shared.distinct, np.concatenate(codes))
    return cells_of_list([cell for part in parts for cell in part.tolist()])


def cells_of_list(values: list[Any]) -> Cells:
    """An array of numbers where that changes no value."""
    types = set(map(type, values))
    if not types <= {str, int, bool, type(None)} and not types <= {float, type(None)}:
        values = list(map(plain_cell, values))
        types = set(map(type, values))
    present = types - {type(None)}
    if present == {float}:
        return Numbers(np.array(values, np.float64))
    if present in ({int}, {bool}):
        missing = None if present == types else np.array([cell is None for cell in values])
        filled = values if missing is None else [cell or 0 for cell in values]
        try:
            return Numbers(np.array(filled, np.int64 if int in types else np.bool_), missing)
        except OverflowError:
            pass  # Python's own whole numbers have no limit
    kind: Kind = "text" if present == {str} else "number" if present <= {int, float} else "other"
    return Objects(objects_of(values), kind)


def plain_cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = Times(np.array([value])).item(0) if value.dtype.kind == "M" else value.item()
    is_gap = type(value).__name__ in ("NAType", "NaTType")  # pandas' own
    return None if is_gap or (isinstance(value, float) and value != value) else value
