"""What can be played live, as lines of steps that may never end."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mmmlang.errors import MmmError
from mmmlang.music import notation
from mmmlang.music.events import in_place, is_event
from mmmlang.music.theory.meters import Meter
from mmmlang.music.voices import (
    NOTE_FIELDS,
    Step,
    fields_of,
    first_stated,
    is_drums,
    is_many,
    piece_of,
    steps_of,
    steps_played,
    times_of,
    voices_in,
)
from mmmlang.values.arguments import items
from mmmlang.values.display import show

_CHECKED = 32  # the steps of a stream that must be sound before it takes over


class Line(NamedTuple):
    steps: Iterator[Step]
    instrument: Any  # None, if it states none


class Source(NamedTuple):
    lines: list[Line]
    tempos: dict[float, float]  # empty, if it states none
    meter: Meter | None


def source_of(music: Any, loop: bool) -> Source:
    if isinstance(music, Iterator):
        return _streamed({}, music)
    if isinstance(music, Mapping) and any(isinstance(v, Iterator) for v in music.values()):
        fields = fields_of(music, "the voice")
        columns = [_endless(fields.get(name, usual), name) for name, usual in NOTE_FIELDS.items()]
        return _streamed(fields, zip(*columns, strict=False))
    piece, voices, lines = piece_of(music), voices_in(music, None), []
    for voice in voices:
        steps = steps_played(voice)
        if (left := piece.length - times_of(steps)[-1]) >= notation.SHORTEST:
            steps.append(Step((), left, 1))  # the voices of a loop must come round together
        lines.append(Line(itertools.cycle(steps) if loop else iter(steps), _stated(voice.fields)))
    has_tempo = first_stated(voices, "tempo", bool)
    return Source(lines, piece.tempos if has_tempo else {}, piece.meters.get(0))


def _stated(fields: Mapping[str, Any]) -> Any:
    return "drums" if is_drums(fields) else fields.get("instrument")


def _endless(value: Any, name: str) -> Iterable[Any]:
    """Beside a stream, a list goes round and round."""
    if isinstance(value, Iterator):
        return value
    if not (values := items(value, name) if is_many(value) else [value]):
        raise MmmError(f"{name} is an empty list")
    return itertools.cycle(values)


def _streamed(fields: Mapping[str, Any], values: Iterator[Any]) -> Source:
    meters: dict[float, Meter] = {}
    events = in_place(map(_event, values), meters)
    if not (opening := list(itertools.islice(events, _CHECKED))):
        raise MmmError("there are no notes in this stream")
    fields = {**fields, **dict(zip(NOTE_FIELDS, zip(*opening, strict=True), strict=True))}
    steps = itertools.chain(steps_of(fields, "the stream"), map(_step, events))
    tempos = notation.tempos_of(fields["tempo"]) if "tempo" in fields else {}
    meter = (notation.meters_of(fields.get("meter")) or meters).get(0)
    return Source([Line(steps, _stated(fields))], tempos, meter)


def _event(value: Any) -> tuple[Any, ...]:
    if isinstance(value, Mapping):  # a factorial model gives a note for each part
        return [n for part in value.values() for n in notation.pitches_of(part)], 1
    if isinstance(value, tuple) and not is_event(value):
        raise MmmError(f"{show(value)} is not (pitch, duration) or (pitch, duration, velocity)")
    return value if isinstance(value, tuple) else (value, 1)


def _step(event: tuple[Any, Any, Any]) -> Step:
    pitch, duration, velocity = event
    beats, accent = notation.duration_of(duration)
    return Step.accented(notation.pitches_of(pitch), beats, accent, notation.velocity_of(velocity))
