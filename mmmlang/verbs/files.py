"""Data and models to files, and models back from them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mmmlang.errors import MmmError, one_of
from mmmlang.formats.encodings import encoded
from mmmlang.formats.files import (
    format_of,
    is_packed,
    make_folder,
    read_source,
    require_files,
    write_data,
    write_text,
)
from mmmlang.formats.text import Unit
from mmmlang.ir.pipeline import RecogniserIR
from mmmlang.models.kinds import model_of
from mmmlang.models.model import Model, Weighted
from mmmlang.music.files import WRITING_OPTIONS, WRITTEN_MUSIC, music_bytes
from mmmlang.music.notation import Beats
from mmmlang.registry import uncollected, verb
from mmmlang.values.arguments import FilePath, refuse_others, wrong
from mmmlang.values.output import exporting
from mmmlang.verbs.reading import (
    JSON_LINES_FORMATS,
    MODEL_FORMATS,
    PARQUET_FORMATS,
    SEPARATORS,
)


def _csv(value: Any, separator: str) -> bytes:
    from mmmlang.formats.tables.exact import csv_bytes

    return csv_bytes(exporting.as_cells(value), separator)


def _workbook(value: Any) -> bytes:
    from mmmlang.formats.tables.workbooks import workbook_bytes

    return workbook_bytes(exporting.as_cells(value))


def _parquet(value: Any) -> bytes:
    from mmmlang.formats.tables.parquet import parquet_bytes

    return parquet_bytes(exporting.as_columns(value))


def _utf8(spell: Callable[..., str]) -> Callable[..., bytes]:
    return lambda value, **options: encoded(spell(value, **options))


class _Format(NamedTuple):
    encode: Callable[..., bytes]  # takes the value, and the options by name
    options: tuple[str, ...]


_WRITTEN_FORMATS = {
    **{end: _Format(partial(music_bytes, suffix=end), WRITING_OPTIONS) for end in WRITTEN_MUSIC},
    **{end: _Format(partial(_csv, separator=mark), ()) for end, mark in SEPARATORS.items()},
    ".xlsx": _Format(_workbook, ()),
    **dict.fromkeys(PARQUET_FORMATS, _Format(_parquet, ())),
    ".json": _Format(_utf8(exporting.as_json), ()),
    **dict.fromkeys(JSON_LINES_FORMATS, _Format(_utf8(exporting.as_json_lines), ())),
    ".txt": _Format(_utf8(exporting.as_text), ("by", "separator")),
}


@verb
@uncollected()
def write(
    value: Any,
    path: FilePath,
    *,
    by: Unit | None = None,
    separator: str | None = None,
    tempo: Any = None,
    instruments: Any = None,
    grid: Beats | None = None,
    meter: Any = None,
    key: Any = None,
) -> None:
    """Writes a file, whole or not at all, and any missing folders. The extension is the format.

    .csv, .tsv, .xlsx and .parquet take a table, a record or a list, and .json and .jsonl any data.
    In .txt each item of a list is a line, and a sequence's steps are words, letters with
    `by="letter"`, or joined by a `separator`. A further .gz, as in log.csv.gz, packs the file.
    .dot takes a model, as a Graphviz diagram.

    .mid, .wav, .musicxml and .mxl take a voice, `{pitch:, duration:, velocity:}`, or a list or
    record of voices. A table, or a record of lists of pitches, is written as held notes, a step to
    every `grid` beats (0.25). `tempo` is beats a minute (120), `meter` is such as "3/4", and `key`
    such as "g major"; each may be a record of changes by beat. `instruments` is a General MIDI
    name or "drums", a list with one for each voice, or a record by voice name.

    >>> write([["to", "be"], ["or"]], "lines.txt")
    >>> read("lines.txt", by="line")
    ["to be", "or"]
    """
    path = Path(path)
    suffix = format_of(path)
    given: dict[str, Any] = {"by": by, "separator": separator}
    given |= {"tempo": tempo, "instruments": instruments, "grid": grid, "meter": meter, "key": key}
    require_files(path)
    if is_packed(path) and suffix in (".dot", *WRITTEN_MUSIC):
        raise MmmError(f"write() does not pack {suffix} files", hint="leave out .gz")
    if suffix == ".dot":
        from mmmlang.pictures.graphviz import write_dot

        refuse_others(given, (), "a .dot file")
        if not isinstance(value, Model):
            raise wrong("what goes in a .dot file", "a model", value)
        make_folder(path.parent)
        return write_dot(value, path)
    if suffix not in _WRITTEN_FORMATS:
        known = [*_WRITTEN_FORMATS, ".dot"]
        hint = "use save()" if suffix in MODEL_FORMATS else one_of(suffix, known)
        raise MmmError(f"write() knows no format with the extension of {str(path)!r}", hint=hint)
    encode, options = _WRITTEN_FORMATS[suffix]
    refuse_others(given, options, f"a {suffix} file")
    write_data(path, encode(value, **{name: given[name] for name in options}))


@verb
@uncollected()
def save(model: Model, path: FilePath) -> None:
    """Writes a model as .mmm source, or as .npz, which is faster for a big one.

    The file is replaced whole or not at all.

    >>> save(parse("[a b] a:{b=1}"), "model.mmm")
    >>> load("model.mmm")
    a{a}b{b}a:{b=1}
    """
    if not isinstance(model, Weighted):
        raise model.cannot("save")
    if _is_source(Path(path)):
        if isinstance(model.ir, RecogniserIR):
            hint = "save it as .npz, or save its .pipeline for the declaration alone"
            raise MmmError("a .mmm file cannot hold what a pipeline has learned", hint=hint)
        write_text(Path(path), f"{model}\n")
    else:
        from mmmlang.formats.archive import save_archive

        save_archive(model.ir, Path(path))


@verb
@uncollected()
def load(path: FilePath) -> Weighted[Any]:
    """The model in a .mmm or .npz file. Loading runs nothing.

    >>> chain() |> fit("abab") |> save("model.npz")
    >>> load("model.npz") |> next("a")
    {a: 0, b: 1}
    """
    if _is_source(Path(path)):
        from mmmlang.compiler.declarations import compile_model

        ir = compile_model(read_source(Path(path)))
    else:
        from mmmlang.formats.archive import load_archive

        ir = load_archive(Path(path))
    model: Weighted[Any] = model_of(ir)
    return model


def _is_source(path: Path) -> bool:
    if path.suffix.lower() not in MODEL_FORMATS:
        raise MmmError(f"a model file ends in .mmm or .npz, and {str(path)!r} does not")
    return path.suffix.lower() == ".mmm"
