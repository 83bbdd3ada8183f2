"""music21, which is an optional extra."""

from typing import Any

from mmmlang.errors import MmmError

# Where drums stand on a staff, and the drum that each such place is read as.
DRUM_LINES = {
    36: "F4", 35: "E4", 38: "C5", 37: "C5", 39: "C5", 40: "C5", 45: "A4", 47: "D5", 50: "E5",
    42: "G5", 46: "G5", 51: "F5", 49: "A5",
}  # fmt: skip
OTHER_DRUM_LINE = "B4"


def music21() -> Any:
    try:
        import music21
    except ImportError:
        hint = 'pip install "mmmlang[scores]"; MIDI files need nothing more'
        raise MmmError("MusicXML and ABC need music21, which is not installed", hint=hint) from None
    return music21
