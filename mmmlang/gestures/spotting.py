"""Finds gestures in a continuous recording.

Windows of every likely length are scored against the background model. Of those that pass and
overlap, the best is kept. A whole recording is treated as one that arrives all at once, so the two
ways of spotting agree.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.gestures.channels import movement_in
from mmmlang.gestures.pipeline import Recogniser
from mmmlang.gestures.recordings import Recording, Recordings, is_row, recording_of
from mmmlang.ir.arrays import Floats
from mmmlang.ir.pipeline import steps_of
from mmmlang.ir.values import Value
from mmmlang.models.labels.labelling import winners
from mmmlang.values.fields import HasFields
from mmmlang.values.frames import plain_data
from mmmlang.values.output.progress import progress
from mmmlang.values.table import Table

_FASTEST, _SLOWEST = 0.7, 1.4  # lengths to try, as multiples of a short and a long gesture's
_LENGTH_RATIO = 1.15  # from one length to the next
_ODD_LENGTH = 1.5  # the score lost for the squared log of how far a length is from those learned
_BUSY_FLANKS = 0.12  # the score lost if there is as much movement on both sides as inside
_FLANK = 4  # a side is this fraction of the length
_PLACES = 12  # a window moves by this fraction of its length
_OVERLAP = 0.25  # neighbouring gestures may share this much of the shorter
_PATIENCE = 0.8  # how long a better window is waited for, as a share of the length
_SPANS_AT_ONCE = 20  # of the shortest window; it bounds the memory


class Gesture(NamedTuple):
    start: int
    end: int
    label: Value
    score: float

    def overlaps(self, other: "Gesture") -> bool:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared > _OVERLAP * min(self.end - self.start, other.end - other.start)


def _variances(rows: Floats) -> Floats:
    """Of each channel, over the rows that have no gap."""
    whole = rows[~np.isnan(rows).any(axis=1)]
    return np.asarray(whole.var(axis=0)) if len(whole) else np.zeros(rows.shape[1])


def table_of_gestures(gestures: list[Gesture]) -> Table:
    return Table({name: [getattr(each, name) for each in gestures] for name in Gesture._fields})


class Spotter(HasFields):
    """Call it with each row, or each batch of rows, as it arrives; and with nothing at the end."""

    noun = "a spotter of gestures"

    def __init__(self, model: Recogniser, least: float) -> None:
        steps = steps_of(model.ir.pipeline)
        has_decoys = any(dict(step.settings).get("decoys") for step in steps)
        if model.ir.channels is None or not has_decoys or steps[-1].name != "classify":
            hint = "fit motion, or a pipeline with warp(decoys=30) that ends in classify(...)"
            raise MmmError("spot() needs a pipeline that knows what is no gesture", hint=hint)
        self._model, self._channels, self._least = model, model.ir.channels, least
        short, long = self._channels.lengths
        shortest, longest = max(short * _FASTEST, 2), max(long * _SLOWEST, 2)
        count = 1 + round(np.log(longest / shortest) / np.log(_LENGTH_RATIO))
        self._lengths = sorted(set(map(round, np.geomspace(shortest, longest, count).tolist())))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._recent = np.zeros((0, len(self._channels.kept)))  # the rows that windows still need
        self._seen = 0
        self._best: Gesture | None = None  # which a later window may yet beat
        self._reported: Gesture | None = None

    @property
    def steps(self) -> int:
        """How many rows have arrived."""
        return self._seen

    def __call__(self, rows: Any = None) -> Table:
        """The gestures that are now certain."""
        return table_of_gestures(self.ended() if rows is None else self.took(self._as_rows(rows)))

    def _as_rows(self, rows: Any) -> Any:
        rows = plain_data(rows)
        if hasattr(rows, "as_columns") or isinstance(rows, Recording):
            return rows
        if isinstance(rows, Mapping):
            return rows if any(map(is_row, rows.values())) else [rows]
        if not is_row(rows):
            return [rows]
        is_flat = len(rows) and not any(map(is_row, rows))
        return [tuple(rows)] if is_flat and len(self._channels.kept) > 1 else rows

    def took(self, rows: Any) -> list[Gesture]:
        values = movement_in(recording_of(rows), self._channels).values
        firsts, found = range(0, len(values), size := _SPANS_AT_ONCE * self._lengths[0]), []
        with progress("spotting", len(firsts)) as advance:
            for first in firsts:
                found += self._advanced(values[first : first + size])
                advance("")
        return found

    def ended(self) -> list[Gesture]:
        last = self._decided(self._seen, self._seen + self._lengths[-1]) + self._report()
        self._start_afresh()
        return last

    def _advanced(self, rows: Floats) -> list[Gesture]:
        before, self._seen = self._seen, self._seen + len(rows)
        self._recent = np.concatenate([self._recent[-2 * self._lengths[-1] :], rows])
        return self._decided(before, self._seen)

    def _decided(self, before: int, now: int) -> list[Gesture]:
        found = []
        for ready, window in self._passing(sorted(self._windows_ready(before, now))):
            found += self._report_by(ready - 1)
            if self._reported and window.overlaps(self._reported):
                continue
            if self._best and not window.overlaps(self._best):
                found += self._report()
            if self._best is None or window.score > self._best.score:
                self._best = window
        return found + self._report_by(now)

    def _windows_ready(self, before: int, now: int) -> Iterator[tuple[int, int, int]]:
        """When it is ready, its start and its end, for each window that became ready meanwhile."""
        for length in self._lengths:
            hop, wait = max(length // _PLACES, 1), length + length // _FLANK
            first = max((before - wait) // hop + 1, 0) * hop
            for start in range(first, min(now - wait, self._seen - length) + 1, hop):
                yield start + wait, start, start + length

    def _rows(self, start: int, end: int) -> Floats:
        shift = self._seen - len(self._recent)
        return self._recent[max(start - shift, 0) : end - shift]

    def _passing(self, windows: list[tuple[int, int, int]]) -> Iterator[tuple[int, Gesture]]:
        if not windows:
            return
        parts = Recordings(Recording(self._rows(start, end)) for _, start, end in windows)
        scores = self._model.class_scores(parts)[0]
        for (ready, start, end), code, own in zip(windows, winners(scores), scores, strict=True):
            if code < 0 or own[code] < self._least:
                continue
            if (score := float(own[code]) - self._doubt(start, end)) >= self._least:
                yield ready, Gesture(start, end, self._model.labels[code], score)

    def _doubt(self, start: int, end: int) -> float:
        """Chance likenesses tend to be oddly long or short, or in the midst of other movement."""
        length, (short, long) = end - start, self._channels.lengths
        oddness = np.log(max(short / length, length / long, 1)) ** 2
        inside, flank = self._rows(start, end), length // _FLANK
        units = np.maximum(_variances(inside), 1e-30)
        usual = np.mean([_variances(part) / units for part in np.array_split(inside, _FLANK)])
        beside = self._rows(start - flank, start), self._rows(end, end + flank)
        shares = [np.mean(_variances(rows) / units) / (usual or 1) for rows in beside]
        return float(_ODD_LENGTH * oddness + _BUSY_FLANKS * np.minimum(np.sqrt(shares), 1).mean())

    def _report_by(self, now: int) -> list[Gesture]:
        best = self._best
        is_due = best and now >= best.end + _PATIENCE * (best.end - best.start)
        return self._report() if is_due else []

    def _report(self) -> list[Gesture]:
        best, self._best = self._best, None
        self._reported = best or self._reported
        return [best] if best else []

    def __repr__(self) -> str:
        return self.noun
