"""Voices or whole pieces, one after another."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.music import notation
from mmmlang.music.notes import BEATS, changes_only, tidy
from mmmlang.music.tonality import pieces_among
from mmmlang.music.voices import (
    STEPS,
    Step,
    Voice,
    first_stated,
    is_drums,
    is_many,
    placed,
    record_of,
    steps_played,
    times_of,
    voices_in,
)
from mmmlang.values.arguments import items
from mmmlang.values.record import Record
from mmmlang.values.voices import is_voice

_SHARED: dict[str, Callable[[Any], Mapping[float, Any]]] = {
    "tempo": notation.tempos_of,
    "meter": notation.meters_of,
    "key": notation.keys_of,
}


def are_sections(values: list[Any]) -> bool:
    """Whether concat() has been given music. Voices from several files are just a list."""
    if any(map(_is_music_record, values)):
        return True
    return any(map(_is_list_of_voices, values)) and not any(map(pieces_among, values))


def _is_music_record(value: Any) -> bool:
    """A voice, or a record of voices or of lists."""
    if not isinstance(value, Mapping) or not value:
        return False
    return "pitch" in value or all(is_voice(part) or is_many(part) for part in value.values())


def _is_list_of_voices(value: Any) -> bool:
    if not isinstance(value, list) or not value or not all(map(is_voice, value)):
        return False
    return any(is_many(voice["pitch"]) or is_many(voice.get("duration")) for voice in value)


def in_turn(sections: list[Any]) -> Any:
    """A voice from voices, a grid from grids, and otherwise a piece shaped like the first."""
    casts = []
    for number, section in enumerate(sections, 1):
        if not isinstance(section, list) or section:
            with placed(f"section {number}"):
                casts.append(voices_in(section, None))
    if all(voice.held for cast in casts for voice in cast):
        return _grid(casts)
    has_record = any(isinstance(each, Mapping) and "pitch" not in each for each in sections)
    roles = _roles(casts, is_solo=not has_record and all(len(cast) == 1 for cast in casts))
    lines: dict[Any, list[Step]] = {role: [] for cast in roles for role in cast}
    starts = [0.0]
    for number, cast in enumerate(roles, 1):
        with placed(f"section {number}"):
            played = {role: steps_played(voice) for role, voice in cast.items()}
        length = max(times_of(steps)[-1] for steps in played.values())
        for role, line in lines.items():
            line += (steps := played.get(role, []))
            if (left := length - times_of(steps)[-1]) >= notation.SHORTEST:
                line.append(Step((), left, line[-1].velocity if line else 80))
        starts.append(starts[-1] + length)
        BEATS.check(starts[-1])
        STEPS.check(sum(map(len, lines.values())))
    shared = _shared_fields(casts, starts)
    voices = {
        role: record_of(_own_fields([cast[role] for cast in roles if role in cast]) | shared, line)
        for role, line in lines.items()
    }
    if has_record and all(isinstance(role, str) for role in voices):
        return Record(voices)
    is_piece = has_record or len(voices) > 1 or any(map(_is_list_of_voices, sections))
    return list(voices.values()) if is_piece else next(iter(voices.values()))


def _grid(casts: list[list[Voice]]) -> Record:
    grids = [{voice.fields["name"]: voice.fields["pitch"] for voice in cast} for cast in casts]
    joined = Record({name: [] for grid in grids for name in grid})
    for grid in grids:
        silence = [0] * len(next(iter(grid.values()), []))
        for name, cells in joined.items():
            cells += items(grid.get(name, silence), "a part")
            STEPS.check(len(cells) * len(joined))
    return joined


def _roles(casts: list[list[Voice]], is_solo: bool) -> list[dict[Any, Voice]]:
    """Which voice continues which: by name if all have one, and otherwise by position."""
    names = [[voice.fields.get("name") for voice in cast] for cast in casts]
    are_named = all(isinstance(name, str) for name in itertools.chain(*names))
    is_by_name = are_named and not any(n > 1 for each in names for n in Counter(each).values())
    if is_by_name and not is_solo:
        return [dict(zip(own, cast, strict=True)) for own, cast in zip(names, casts, strict=True)]
    return [dict(enumerate(cast)) for cast in casts]


def _own_fields(voices: list[Voice]) -> dict[str, Any]:
    """A voice keeps the name and instrument that it first has."""
    if len({is_drums(voice.fields) for voice in voices}) > 1:
        hint = "give each a name, as in concat({tune: a}, {drums: b})"
        raise MmmError("one voice cannot go on from pitched notes to drums, or back", hint=hint)
    fields = {
        name: voice.fields[name]
        for name in ("name", "instrument")
        for voice in reversed(voices)
        if name in voice.fields
    }
    return fields | {"instrument": "drums"} if is_drums(voices[0].fields) else fields


def _shared_fields(casts: list[list[Voice]], starts: list[float]) -> dict[str, Any]:
    """A section's tempo, meter and key hold from its start. One that has none goes on as before."""
    shared = {}
    for field, meaning in _SHARED.items():
        changes: dict[float, Any] = {}
        for cast, (start, end) in zip(casts, itertools.pairwise(starts), strict=True):
            if any(voice.fields.get(field) is not None for voice in cast):
                own = first_stated(cast, field, meaning)
                changes |= {tidy(start + b): value for b, value in own.items() if start + b < end}
        if changes:
            opening = meaning(None)  # only a tempo has a default
            shared[field] = notation.as_field(changes_only({**opening, **changes}))
    return shared
