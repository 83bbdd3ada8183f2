"""Recordings of movement as users hold them: a row for each step, a column for each channel."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.data.measurements import measurements_of
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats
from mmmlang.values.arguments import items, wrong
from mmmlang.values.column import Column
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.display import show
from mmmlang.values.fields import HasFields
from mmmlang.values.frames import columnar_data, plain_data
from mmmlang.values.shapes import Steps, is_several
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabulating import table_of

_LARGEST = 1e21  # more than any clock counts, and well within 32-bit floats


class Recording(HasFields):
    noun = "a recording"

    def __init__(
        self,
        values: Floats,
        columns: Sequence[str] = (),
        label: Any = None,
        name: str = "the recording",
    ) -> None:
        self._values, self._columns, self._label, self.name = values, columns, label, name

    @property
    def values(self) -> Floats:
        """Steps x columns, with NaN in the gaps."""
        return self._values

    @property
    def columns(self) -> list[str]:
        """Empty if the data had no names."""
        return list(self._columns)

    @property
    def label(self) -> Any:
        return self._label

    def __repr__(self) -> str:
        return self.name


class Recordings(HasFields, Sequence[Recording]):
    noun = "a list of recordings"

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self._recordings = list(recordings)

    @property
    def labels(self) -> list[Any]:
        return [each.label for each in self._recordings]

    def as_table(self) -> Table:
        names, lengths = [each.name for each in self], [len(each.values) for each in self]
        return Table({"name": names, "steps": lengths, "label": self.labels})

    def to_pandas(self) -> Any:
        return self.as_table().to_pandas()

    def pick(self, positions: Iterable[int]) -> "Recordings":
        return Recordings(self._recordings[position] for position in positions)

    def __len__(self) -> int:
        return len(self._recordings)

    def __getitem__(self, key: Any) -> Any:
        found = self._recordings[key]
        return Recordings(found) if isinstance(key, slice) else found

    def __repr__(self) -> str:
        sizes = Counter(label for label in self.labels if label is not None)
        counts = ", ".join(f"{show(label)} {size}" for label, size in sizes.items())
        return counted(len(self), "recording") + (f": {counts}" if counts else "")


def recordings_of(data: Any, widths: Sequence[int] = ()) -> tuple[Recordings, bool]:
    """Whatever stands for recordings, and whether it was a single one.

    `widths` are the numbers of columns that a fitted model reads. Rows of any other width may be
    recordings of one channel each.
    """
    if isinstance(data, Recordings):
        return data, False
    if isinstance(data, Folder):
        found = data.sequences_with_origins()
        return Recordings(recording_of(own, path, label) for own, path, label in found), False
    if isinstance(data := columnar_data(data), Groups):
        return _of_groups(data), False
    if isinstance(data, str):
        hint = f'read("{data}") gives the recordings in a folder or file'
        raise wrong("data", "recordings", data, hint)
    if _is_one(data := plain_data(data), widths):
        return Recordings([recording_of(data)]), True
    listed = list(data) if isinstance(data, np.ndarray) else items(data, "data")
    numbered = enumerate(listed, 1)
    return Recordings(recording_of(own, f"recording {at}") for at, own in numbered), False


def _is_one(data: Any, widths: Sequence[int]) -> bool:
    if isinstance(data, Recording | Steps) or columns_of(data) is not None:
        return True
    if not isinstance(data, list | tuple | np.ndarray) or is_several(data):
        return False
    if isinstance(data, np.ndarray) and (data.ndim == 0 or (data.ndim == 2 and not len(data))):
        return True
    first = plain_data(next((item for item in data if item is not None), []))
    if isinstance(first, Mapping):
        return not any(map(is_sequence, first.values()))  # each record is a row
    if isinstance(first, Recording | Table | Steps) or not len(data):
        return False
    if not is_row(first):
        return True
    if any(map(is_row, first)):
        return False
    return bool(widths) and (1 not in widths or len(first) in widths)


def is_row(item: Any) -> bool:
    return is_sequence(item) or isinstance(item, tuple)


def _of_groups(groups: Groups) -> Recordings:
    table, offsets = groups.end_to_end()
    whole = recording_of(table, "the table")
    rows = groups.as_table()
    labels = rows["label"].tolist() if rows.has_column("label") else []
    return Recordings(
        Recording(whole.values[a:b], whole.columns, _only(labels[a:b]), f"group {number}")
        for number, (a, b) in enumerate(pairwise(offsets.tolist()), 1)
    )


def _only(labels: Sequence[Any]) -> Any:
    return labels[0] if len(labels) and all(each == labels[0] for each in labels) else None


def recording_of(data: Any, name: str = "the recording", label: Any = None) -> Recording:
    """Its label is the one given, or else that in a column named "label"."""
    if isinstance(data, Recording):
        return data
    data = plain_data(data)
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        data = table_of(data)
    if (columns := columns_of(data)) is not None:
        by_name = {str(title): _column(cells, name) for title, cells in columns.items()}
        own = next((c for title, c in by_name.items() if title.casefold() == "label"), None)
        label = _only(own.tolist()) if label is None and own is not None else label
        data = {title: c for title, c in by_name.items() if _is_measured(title, c)}
        if not data:
            raise MmmError(f"{name} has no column of numbers")
        width = len(data)
    elif not is_row(data):
        raise wrong(name, "a table, or rows of numbers", data)
    else:
        first = next((row for row in data if row is not None), None)
        width = len(first) if first is not None and is_row(first) else 1
    found = measurements_of(data, width if width > 1 else 0, name)
    if not found.single and len(found.data.steps):
        raise wrong(name, "a table, or rows of numbers that are equally long", data)
    if (abs(found.data.steps) > _LARGEST).any():
        raise MmmError(f"{name} has a number that is too large", hint="use none if it is missing")
    return Recording(found.data.steps, found.columns, label, name)


def _column(cells: Any, name: str) -> Column:
    cells = columnar_data(cells)
    if not is_row(cells):
        raise wrong(f"each column of {name}", "a list", cells)
    return Column.of(cells)


def _is_measured(title: str, column: Column) -> bool:
    """Text and dates are passed over. Numbers with a stray word are not, so that it is reported."""
    if title.casefold() == "label":
        return False
    if column.is_numeric or column.gaps().all():
        return True
    cells = [cell for cell in column[:100].tolist() if cell is not None]
    return 2 * sum(map(_reads_as_number, cells)) > len(cells)


def _reads_as_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True
