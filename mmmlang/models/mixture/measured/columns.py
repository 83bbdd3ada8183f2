"""Finds each part's columns in the data, and puts them side by side in a row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mmmlang.data.encoders import Encoded, Encoder, PartsEncoder
from mmmlang.data.inputs import Sheet, sheet_of
from mmmlang.data.parts import part_name
from mmmlang.data.rows import RowEncoder
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Ints, offsets_of
from mmmlang.ir.hidden.layout import Layout
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data

_SHAPE = "give a record or table with a column for each part: {left: [...], right: [...]}"


def flat(data: Any) -> Any:
    """A part given as a table of its own has its columns renamed `part_channel`."""
    if isinstance(data, list | tuple):
        if data and isinstance(data[0], Mapping) and _is_one_step(data[0]):
            return [_spread(step) if isinstance(step, Mapping) else step for step in data]
        return [flat(each) for each in data]
    if not isinstance(data, Mapping):
        return data
    return {k: list(v) if isinstance(v, str | tuple) else v for k, v in _spread(data).items()}


def _spread(record: Mapping[Any, Any]) -> dict[Any, Any]:
    spread: dict[Any, Any] = {}
    for name, own in record.items():
        inner = own if isinstance(own, Mapping) else columns_of(plain_data(own))
        spread |= {name: own} if inner is None else {f"{name}_{k}": v for k, v in inner.items()}
    return spread


def sheet_in(data: Any, name: str = "data") -> Sheet:
    """From data that is `flat`."""
    if (sheet := sheet_of(data, name)) is None:
        raise MmmError(f"{name} has no named parts", hint=_SHAPE)
    return sheet


def titles_in(sheet: Sheet, channels: Mapping[str, tuple[str, ...]]) -> list[tuple[str, ...]]:
    """By part, the titles of its columns. A channel's is `part_channel`, or its own if unique."""
    titles = {_key(title): title for title in sheet.names}
    uses = Counter(_key(name) for part, own in channels.items() for name in own or [part])

    def title(part: str, channel: str | None) -> str:
        wanted = [part] if channel is None else [f"{part}_{channel}"]
        if channel is not None and uses[_key(channel)] == 1:
            wanted.append(channel)
        if channel is not None and len(channels[part]) == 1:
            wanted.append(part)
        for name in wanted:
            if _key(name) in titles:
                return titles[_key(name)]
        what = f"part {part!r}"
        if channel is not None:
            what = f"column {' or '.join(map(repr, wanted))}, for {what}"
        raise MmmError(f"{sheet.name} has no {what}", hint=one_of(wanted[-1], sheet.names))

    found = [
        tuple(title(part, c) for c in own) or (title(part, None),) for part, own in channels.items()
    ]
    for name, count in Counter(name for own in found for name in own).items():
        if count > 1:
            raise MmmError(f"two parts would read the column {name!r}", hint="rename one of them")
    return found


def _key(name: str) -> str:
    return part_name(name).casefold()


def one_step(observation: Any) -> Any:
    """A record with a value for each part or channel, as data."""
    if isinstance(observation, Mapping):
        return {name: one_step(own) for name, own in observation.items()}
    return [observation]


def _is_one_step(history: Any) -> bool:
    if isinstance(history, Mapping):
        return all(map(_is_one_step, history.values()))
    return not is_sequence(history) and columns_of(plain_data(history)) is None


@dataclass
class PartColumns(Encoder):
    layouts: Mapping[str, Layout]  # by part

    @cached_property
    def places(self) -> list[Ints]:
        """By part, its columns in a row."""
        widths = [layout.width for layout in self.layouts.values()]
        return np.split(np.arange(sum(widths)), offsets_of(widths)[1:-1])

    @cached_property
    def alphabets(self) -> dict[str, Alphabet]:
        """Of the parts that are one column of symbols."""
        return {
            name: support
            for name, layout in self.layouts.items()
            if isinstance(support := layout.series[0].support, Alphabet) and not layout.has_channels
        }

    @property
    def are_symbols(self) -> bool:
        return len(self.alphabets) == len(self.layouts)

    @property
    def labels(self) -> list[str]:
        """What each column of a row is called."""
        pairs = self.layouts.items()
        return [
            f"{part}_{name}" if name else part for part, own in pairs for name in own.names or [""]
        ]

    def encode(self, data: Any, name: str = "data") -> Encoded:
        data, layouts = flat(data), self.layouts
        titles = titles_in(sheet_in(data, name), {part: own.names for part, own in layouts.items()})
        series = tuple(each for layout in layouts.values() for each in layout.series)
        return RowEncoder(Layout(series, sum(titles, ()), True)).encode(data, name)

    def encode_history(self, history: Any, name: str) -> Encoded:
        is_lone = isinstance(history, Mapping) and _is_one_step(history)
        return self.encode(one_step(history) if is_lone else history, name)

    def require_symbols(self, symbols: Any) -> None:
        if symbols is not None and not self.alphabets:
            raise MmmError("symbols= does not apply to a model with no part of symbols")
        PartsEncoder(self.alphabets).require_symbols(symbols)
