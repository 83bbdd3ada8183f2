"""Data from files and folders."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from mmmlang.data.folders import Folder
from mmmlang.errors import MmmError
from mmmlang.formats.files import (
    files_allowed,
    files_in,
    format_of,
    is_packed,
    read_data,
    read_text,
    require_files,
)
from mmmlang.formats.tables.layout import Layout
from mmmlang.formats.text import Unit, require_separator, sequences_in
from mmmlang.ir.pipeline import PipelineIR, RecogniserIR
from mmmlang.models.model import Model
from mmmlang.music.files import MUSIC_FORMATS, is_music, music_in
from mmmlang.music.notation import Beats
from mmmlang.registry import uncollected, verb
from mmmlang.values.arguments import Amount, FilePath, Header, Lines, Texts, refuse_others, wrong
from mmmlang.values.column import Column
from mmmlang.values.columnar.arrow import cells_of_distinct
from mmmlang.values.operators import native
from mmmlang.values.record import Record
from mmmlang.values.table import Table
from mmmlang.verbs.tables import table

MODEL_FORMATS = (".mmm", ".npz")
JSON_LINES_FORMATS = (".jsonl", ".ndjson")
PARQUET_FORMATS = (".parquet", ".pq")
SEPARATORS = {".csv": ",", ".tsv": "\t"}
_WORKBOOK_FORMATS = (".xlsx", ".xlsm", ".xls", ".ods")
_FASTA_FORMATS = (".fasta", ".fa", ".fna", ".faa", ".fas")
_FOREIGN_FORMATS = {
    ".numbers": "export it as CSV",
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".tar", ".tgz"), "unpack it first"),
}
_MANY_ROWS = 1_000_000
_FILE_NAME = re.compile(
    r"[^\n]{0,200}\w\.(csv|tsv|txt|jsonl?|fasta|npy|midi?|abc|musicxml|xlsx|parquet|gz)",
    re.IGNORECASE,
)
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying)(\.\w+)?|thumbs\.db|desktop\.ini|_success|~\$.*", re.IGNORECASE
)


@verb
def read(
    path: FilePath,
    *,
    by: Unit | None = None,
    match: str | None = None,
    separator: str | None = None,
    header: Header | None = None,
    drop: Lines | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: Texts | None = None,
    text: Texts | None = None,
    sheet: str | None = None,
    names: bool = False,
    encoding: str | None = None,
    grid: Beats | None = None,
    quantize: Amount | None = None,
) -> Any:
    """The data in a file. The extension chooses the format.

    A .csv, .tsv, .xlsx or .parquet file gives a table. Where the file is ambiguous, the error names
    the argument that settles it: `separator`; `header`, the line of the names or a list of names;
    `drop`, lines to leave out; `decimal`, the decimal mark; `missing`, cells that mark a gap;
    `text`, columns that stay text; `sheet`, a workbook's sheet; `encoding`, if it is not Unicode.
    A name that ends in .gz, such as log.csv.gz, is unpacked.

    A .json or .jsonl file gives its values, and a table if they are a list of records. A .npy file
    gives its array. A .fasta file gives its sequences, or with `names=true` a table of them.

    A MIDI, MusicXML or ABC file gives a list of voices, and a folder the voices of all such files
    in it. Played timing is quantised; `quantize` sets the step in beats, and 0 keeps the timing.
    With `grid`, each piece gives a table of pitches, with a row for every `grid` beats.

    Any other file is text, with one sequence on each line that is not blank. Its steps are words,
    letters with `by="letter"`, or what lies between each `separator`, such as ">". With `by="line"`
    the file is one sequence of lines. `match` keeps only the lines that a regular expression
    matches in full.

    A folder of any other files, or a pattern such as "logs/*.csv", gives all their sequences, which
    `fit` and `score` read a batch at a time. For tables, `.name` is that column of each.

    >>> write({user: [1, 2], page: ["home", "cart"]}, "visits.csv")
    >>> read("visits.csv").page
    ["home", "cart"]
    """
    given: dict[str, Any] = {"by": by, "match": match, "separator": separator, "encoding": encoding}
    given |= {"header": header, "drop": drop, "decimal": decimal, "missing": missing, "text": text}
    given |= {"sheet": sheet, "names": names, "grid": grid, "quantize": quantize}
    require_files(path := Path(path))
    is_pattern = "*" in path.name and not os.path.lexists(path)
    if is_pattern or _is_folder(path):
        root = path.parent if is_pattern else path
        return _read_folder(root, files_in(root, path.name if is_pattern else "*"), given)
    return _read_file(path, given)


def _is_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)


def as_data(model: Model, data: Any, to_learn: bool = False) -> Any:
    """Text is a sequence of letters, unless it has a slash and names a folder or file."""
    if not isinstance(data, str | os.PathLike):
        return data
    if isinstance(ir := getattr(model, "ir", None), PipelineIR | RecogniserIR):
        pipeline = ir if isinstance(ir, PipelineIR) else ir.pipeline
        return read(data) if pipeline.reads_recordings else data
    if isinstance(data, os.PathLike):
        return read(data)
    if len(data) > 4096 or not files_allowed.get() or not re.search(r"\w", data):
        return data
    has_slash = "/" in data or os.sep in data
    exists = os.path.exists(os.path.expanduser(data))  # noqa: PTH110, PTH111 (Path's can raise)
    if (has_slash and exists) or (to_learn and re.fullmatch(r"\S+/", data)):
        return read(data)
    hint = f'write read("{data}") for its data, or steps("{data}") for the letters'
    if exists:
        raise MmmError(f"{data!r} could be letters or the folder or file of that name", hint=hint)
    if _FILE_NAME.fullmatch(data):
        raise MmmError(f"{data!r} looks like the name of a file, and there is none", hint=hint)
    return data


def _read_folder(root: Path, paths: list[Path], given: dict[str, Any]) -> Any:
    paths = [path for path in paths if is_music(path) or not _NOT_DATA.fullmatch(path.name)]
    if any(map(is_music, paths)):
        return _read_music(paths, root, given)
    if not paths:
        raise MmmError(f"there are no data files to read in {str(root)!r}")
    kinds = {_kind_of(path): path for path in reversed(paths)}
    if len(kinds) > 1:
        one, other, *_ = sorted(kinds.values())
        pattern = f"*{format_of(paths[0])}{'.gz' if is_packed(paths[0]) else ''}"
        hint = f'choose some with a pattern, such as read("{root / pattern}")'
        raise MmmError(f"{one} and {other} are different kinds of file", hint=hint)
    suffix = format_of(paths[0])
    has_layout = suffix in (*SEPARATORS, *_WORKBOOK_FORMATS)
    if not has_layout and suffix not in (*PARQUET_FORMATS, *JSON_LINES_FORMATS, ".json"):
        return Folder(root, paths, partial(_read_member, given))
    from mmmlang.data.column_types import AlikeTables

    layout = _layout_in(given) if has_layout else None
    return Folder(root, paths, AlikeTables(paths, partial(_read_member, given), layout))


def _read_member(given: dict[str, Any], path: Path, text: Sequence[str] = ()) -> Any:
    """A file of a folder, with any further columns as `text`."""
    if text:
        given = given | {"text": [*(given["text"] or ()), *text]}
    return _read_file(path, given, among_others=True)


def _kind_of(path: Path) -> Any:
    """A name may end in a number or a date, which is no extension."""
    suffix = format_of(path)
    alike = (
        tuple(SEPARATORS),
        _WORKBOOK_FORMATS,
        PARQUET_FORMATS,
        JSON_LINES_FORMATS,
        _FASTA_FORMATS,
    )
    own = suffix if re.fullmatch(r"\.[a-z]\w*", suffix) else ".txt"
    return next((group for group in alike if suffix in group), own)


@uncollected()
def _read_file(path: Path, given: dict[str, Any], among_others: bool = False) -> Any:
    suffix, encoding, names = format_of(path), given["encoding"], given["names"]
    if is_music(path):
        return _read_music([path], path, given)
    if suffix in MUSIC_FORMATS and is_packed(path):
        raise MmmError("read() does not open packed music files", hint="unpack it first")
    if suffix in MODEL_FORMATS:
        raise MmmError(f"{path} holds a model, not data", hint="open it with load()")
    if suffix in _FOREIGN_FORMATS:
        raise MmmError(f"read() does not open {suffix} files", hint=_FOREIGN_FORMATS[suffix])
    if suffix in SEPARATORS:
        return _read_csv(path, given)
    if suffix in _WORKBOOK_FORMATS:
        return _read_workbook(path, given)
    if suffix in PARQUET_FORMATS:
        return _read_parquet(path, given)
    if suffix in (".json", *JSON_LINES_FORMATS):
        from mmmlang.formats.structured import json_in, json_lines_in

        refuse_others(given, ("encoding",), "a JSON file")
        parse = json_in if suffix == ".json" else json_lines_in
        found = parse(read_text(path, encoding), str(path), Record)
        is_rows = found and isinstance(found, list) and all(isinstance(r, Record) for r in found)
        return table(found) if is_rows else found
    if suffix in _FASTA_FORMATS:
        from mmmlang.formats.structured import fasta_in

        refuse_others(given, ("names", "encoding"), "a FASTA file")
        titles, letters = zip(*fasta_in(read_text(path, encoding), str(path)), strict=True)
        sequences = list(map(list, letters))
        return table(name=titles, sequence=sequences) if names else sequences
    if suffix == ".npy":
        from mmmlang.formats.structured import array_in

        refuse_others(given, (), "an array")
        fields = (array := array_in(path)).dtype.names
        return Table({name: array.ravel()[name] for name in fields}) if fields else native(array)
    found = _read_text(path, given)
    if given["match"] is not None and not found and not among_others:
        raise MmmError(f"no line matches {given['match']!r}", hint="the whole line must match")
    return found


def _table_from(columns: dict[str, Any]) -> Table:
    from mmmlang.formats.tables.buffers import release_memory

    if max(map(len, columns.values()), default=0) <= _MANY_ROWS:
        return Table(columns)
    release_memory()  # of the parsing
    found = Table(columns)
    release_memory()  # of checking the dictionaries
    return found


def _read_parquet(path: Path, given: dict[str, Any]) -> Table:
    from mmmlang.formats.tables.parquet import parquet_columns

    refuse_others(given, (), "a Parquet file")
    columns = parquet_columns(read_data(path), str(path))
    for name, cells in columns.items():
        if isinstance(cells, list):
            columns[name] = list(map(_with_records, cells))
    return _table_from(columns)


def _with_records(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _with_records(item) for key, item in value.items()})
    return list(map(_with_records, value)) if isinstance(value, list | tuple) else value


def _layout_in(given: dict[str, Any]) -> Layout:
    return Layout(**{name: given[name] for name in Layout._fields if given[name] is not None})


def _read_workbook(path: Path, given: dict[str, Any]) -> Table:
    from mmmlang.formats.tables.workbooks import workbook_columns

    refuse_others(given, {*Layout._fields, "sheet"} - {"separator"}, "a workbook")
    return Table(workbook_columns(read_data(path), str(path), _layout_in(given), given["sheet"]))


def _read_csv(path: Path, given: dict[str, Any]) -> Table:
    from mmmlang.formats.tables.exact import csv_columns

    refuse_others(given, (*Layout._fields, "encoding"), "a table")
    layout, usual = _layout_in(given), SEPARATORS[format_of(path)]
    if (separator := layout.separator) is not None and (
        len(separator) != 1 or separator in '"\r\n\0 '
    ):
        raise wrong("separator", "one character", separator)
    columns = csv_columns(partial(read_data, path), str(path), layout, given["encoding"], usual)
    for name, cells in columns.items():
        if hasattr(cells, "dictionary") and len(cells):
            columns[name] = Column(cells_of_distinct(cells))
    return _table_from(columns)


def _read_text(path: Path, given: dict[str, Any]) -> list[Any]:
    refuse_others(given, ("by", "match", "separator", "encoding"), "a text file")
    if (separator := given["separator"]) is not None:
        refuse_others({"by": given["by"]}, (), "text with a separator")
        require_separator(separator)
    text = read_text(path, given["encoding"])
    return sequences_in(text, given["by"] or "word", given["match"], separator)


def _read_music(paths: list[Path], place: Path, given: dict[str, Any]) -> Any:
    refuse_others(given, ("grid", "quantize"), "a music file")
    return music_in(paths, place, given["grid"], given["quantize"])
