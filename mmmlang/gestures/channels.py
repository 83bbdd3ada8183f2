"""Which columns of a recording are movement. Clocks, counters and constants are not."""

import re

import numpy as np

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.gestures.recordings import Recording, Recordings
from mmmlang.ir.arrays import Floats
from mmmlang.ir.pipeline import ChannelsIR

_CLOCK_NAME = re.compile(
    r"(.*[\W_])?(time|timestamp|seconds?|secs?|ms|millis|index|idx|frame|step|sample|row|ts?)"
    r"([\W_].*)?|.*timestamp.*|unnamed: \d+|",
    re.IGNORECASE,
)
_FEWEST_STEPS = 8  # fewer, in many columns, are an array on its side


def channels_in(training: Recordings) -> ChannelsIR:
    first = training[0]
    every = ChannelsIR(tuple(first.columns), tuple(range(width := first.values.shape[1])), width)
    tables = [_numbers_in(each, every, first.columns) for each in training]
    longest = max(map(len, tables))
    if not first.columns and longest < _FEWEST_STEPS and width > 2 * longest:
        raise MmmError(
            f"{first} has {counted(len(first.values), 'step')} of {counted(width, 'channel')}",
            hint="each row must be one step; transpose arrays that are channels x steps",
        )
    kept = tuple(
        at
        for at, name in enumerate(first.columns or [None] * width)
        if _is_movement([table[:, at] for table in tables], name)
    )
    if not kept:
        hint = "times, counters and columns that never change within a recording are left out"
        raise MmmError("the recordings have no column of movement", hint=hint)
    # The odd recording that was left running says little about how long a gesture takes.
    short, long = np.percentile([len(table) for table in tables if len(table)], [5, 95])
    names = tuple(first.columns[at] for at in kept if first.columns)
    return ChannelsIR(names, kept, width, (round(short), round(long)))


def _is_movement(column: list[Floats], name: str | None) -> bool:
    changes = np.concatenate([np.diff(own[~np.isnan(own)]) for own in column])
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    if name is not None and _CLOCK_NAME.fullmatch(name):
        return bool(falls > 0.25 * rises)  # a clock may wrap around, or be a little out of order
    only_rises = not falls and rises >= 0.2 * len(changes)
    counts_down = falls and np.allclose(changes, changes[0], 1e-3, 0)
    return bool(rises + falls) and not only_rises and not counts_down


def _numbers_in(recording: Recording, channels: ChannelsIR, names: list[str]) -> Floats:
    values, own = recording.values, recording.columns
    if names and own:
        return values[:, [_place_of(name, recording) for name in names]]
    if not len(values):
        return np.zeros((0, len(channels.kept)))
    if values.shape[1] == len(channels.kept):
        return values
    if values.shape[1] == channels.width:
        return values[:, channels.kept]
    timeless = [at for at, name in enumerate(own) if not _CLOCK_NAME.fullmatch(name)]
    if len(timeless) == len(channels.kept):
        return values[:, timeless]
    found, wanted = counted(values.shape[1], "column"), len(channels.kept)
    hint = "each row must be one step, with a number for each channel"
    raise MmmError(f"{recording} has {found} of numbers, where {wanted} are needed", hint=hint)


def _place_of(name: str, recording: Recording) -> int:
    own = recording.columns
    folded = [title.casefold() for title in own]
    if name.casefold() not in folded:
        raise MmmError(f"{recording} has no column of numbers {name!r}", hint=one_of(name, own))
    return own.index(name) if name in own else folded.index(name.casefold())


def movement_in(recording: Recording, channels: ChannelsIR) -> Recording:
    """With just the columns that a model reads, in its order."""
    values = _numbers_in(recording, channels, list(channels.names))
    return Recording(values, channels.names, recording.label, recording.name)
