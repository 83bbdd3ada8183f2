"""Music from files and to them, by extension. Each format's code is imported when it is used."""

import sys
from pathlib import Path
from typing import Any

from mmmlang.errors import MmmError, counted
from mmmlang.formats.files import read_bytes, reading
from mmmlang.limits import Limit
from mmmlang.music.notation import beats_of
from mmmlang.music.notes import BEATS, Piece
from mmmlang.music.voices import piece_of

FILE_SIZE = Limit(20_000_000, "bytes in a music file")

_MIDI = (".mid", ".midi", ".kar", ".rmi", ".smf")
_SCORES = (".musicxml", ".mxl", ".xml", ".abc")
MUSIC_FORMATS = tuple(suffix for suffix in _MIDI + _SCORES if suffix != ".xml")
WRITTEN_MUSIC = (".mid", ".midi", ".wav", ".musicxml", ".mxl", ".xml")
WRITING_OPTIONS = ("tempo", "instruments", "grid", "meter", "key")

_XML_OPENING = 4096


def is_music(path: Path) -> bool:
    """An .xml file may hold anything, so it is asked."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() in MUSIC_FORMATS
    with reading(path) as file:
        return b"<score-" in file.read(_XML_OPENING).replace(b"\0", b"")  # UTF-16 too


def music_in(paths: list[Path], place: Path, grid: float | None, quantize: float | None) -> Any:
    """The voices of all the music files; or with `grid`, a table for each piece."""
    quantize = quantize and beats_of(quantize, "quantize")
    if grid is not None and quantize is None:
        quantize = 0  # rounding twice could move a note to the farther row
    found: list[Any] = []
    passed_over = []
    for path in paths:
        own = _read(path, grid, quantize) if is_music(path) else []
        found += own
        if not own:
            passed_over.append(str(path.relative_to(place) if place in path.parents else path))
    if not found:
        raise MmmError(f"there are no notes in {place}")
    if passed_over:
        files = f"{counted(len(passed_over), 'file')} in {place}"
        print(f"note: no music was read from {files}: {', '.join(passed_over)}", file=sys.stderr)
    is_one_grid = grid is not None and paths == [place] and len(found) == 1
    return found[0] if is_one_grid else found


def _read(path: Path, grid: float | None, quantize: float | None) -> list[Any]:
    from mmmlang.music.transcription import table_of, timed, voices_of

    raw, found = read_bytes(path, FILE_SIZE), list[Any]()
    is_midi = path.suffix.lower() in _MIDI
    try:
        pieces, exact = _pieces(raw, path.suffix.lower())
        for number, piece in enumerate(pieces, 1):
            BEATS.check(piece.length)
            if piece.parts:
                piece = timed(piece, quantize, exact)
                origin = {"file": str(path)} | ({"piece": number} if len(pieces) > 1 else {})
                found += voices_of(piece, origin) if grid is None else [table_of(piece, grid)]
    except MmmError as error:
        what = f"{path} as MIDI" if is_midi else path
        raise MmmError(f"cannot read {what}: {error.message}", hint=error.hint) from None
    return found


def _pieces(raw: bytes, suffix: str) -> tuple[list[Piece], bool]:
    """The pieces in a file, and whether their timing is exact."""
    if suffix in _MIDI:
        from mmmlang.music.midi.reading import piece_in

        piece, exact = piece_in(raw)
        return [piece], exact
    from mmmlang.music.scores.reading import pieces_in

    return pieces_in(raw, suffix), True


def music_bytes(music: Any, suffix: str, **options: Any) -> bytes:
    piece = piece_of(music, **options)
    if suffix in _MIDI:
        from mmmlang.music.midi.writing import midi_bytes

        return midi_bytes(piece)
    if suffix in _SCORES:
        from mmmlang.music.scores.writing import score_bytes

        return score_bytes(piece, packed=suffix == ".mxl")
    from mmmlang.music.sound import wav_bytes

    return wav_bytes(piece)
