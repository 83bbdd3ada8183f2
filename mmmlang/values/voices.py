"""What makes a record a voice, for the operators, which cannot import the music itself."""

from collections.abc import Mapping, Sized
from typing import Any

from mmmlang.errors import MmmError

VOICE_FIELDS = (
    "pitch", "duration", "velocity", "name", "instrument", "tempo", "meter", "key", "file", "piece",
)  # fmt: skip


def is_voice(value: Any) -> bool:
    return isinstance(value, Mapping) and "pitch" in value and all(k in VOICE_FIELDS for k in value)


def refuse_lost_notes(left: Mapping[Any, Any], right: Mapping[Any, Any]) -> None:
    """`voice + {pitch: ...}` may give each note a new pitch. Two whole voices do not add."""
    if not is_voice(left) or not is_voice(right):
        return
    is_partial = "duration" not in right and not left.keys() <= right.keys()
    if not (is_partial and 0 < _size(left["pitch"]) == _size(right["pitch"])):
        hint = (
            "concat(a, b) plays one after the other, [a, b] plays them together, "
            "and voice(a, pitch=..., duration=...) replaces its notes"
        )
        raise MmmError("+ on two voices would drop the notes of the first", hint=hint)


def _size(pitch: Any) -> int:
    return len(pitch) if isinstance(pitch, Sized) and not isinstance(pitch, str) else 0
