"""JSON, JSON Lines, FASTA and .npy files as plain values."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.formats.encodings import composed
from mmmlang.formats.files import read_data
from mmmlang.ir.arrays import Array

MakeRecord = Callable[[Any], dict[str, Any]]


def json_in(text: str, name: str, record: MakeRecord, line: int = 1) -> Any:
    try:
        return _settled(json.loads(text, object_pairs_hook=_unique), record, 0)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise MmmError(f"{name} is empty") from None
        place = f"line {line + error.lineno - 1}, column {error.colno}"
        raise MmmError(f"{name} is not JSON at {place}: {error.msg}", hint=_habit(error)) from None
    except RecursionError:
        raise limits.NESTING.error(f"in {name}") from None
    except KeyError as twice:
        raise MmmError(f"{name} has the key {twice} twice in one record") from None
    except ValueError:
        raise limits.DIGITS.error(f"in {name}") from None


def _habit(error: json.JSONDecodeError) -> str | None:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#", "`")):
        return "JSON has no comments or code fences"
    if after.startswith(tuple("'\u201c\u201d\u2018")):
        return 'JSON takes only straight double quotes: "'
    if (before.endswith(",") and after.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return "remove the comma before the closing bracket"
    if error.msg == "Extra data":
        return "a file with one value on each line ends in .jsonl"
    return None if after.strip() else "it stops in the middle of a value"


def json_lines_in(text: str, name: str, record: MakeRecord) -> list[Any]:
    if text.lstrip().partition("\n")[0].strip() in ("[", "{"):
        hint = "a file with one value over several lines ends in .json"
        raise MmmError(f"{name} is not JSON Lines", hint=hint)
    lines = enumerate(text.split("\n"), 1)
    return [json_in(line, name, record, number) for number, line in lines if line.strip()]


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise KeyError(key)
        found[key] = value
    return found


def _settled(value: Any, record: MakeRecord, depth: int) -> Any:
    """Escapes may spell accents apart, so text is composed again once it is parsed."""
    if isinstance(value, str):
        return composed(value)
    if not isinstance(value, list | dict):
        return value if value == value else None
    if depth >= limits.NESTING.most:
        raise RecursionError
    if isinstance(value, list):
        return [_settled(item, record, depth + 1) for item in value]
    return record(
        (_settled(k, record, 0), _settled(v, record, depth + 1)) for k, v in value.items()
    )


def fasta_in(text: str, name: str) -> list[tuple[str, str]]:
    """Each record's title and letters, in upper case, since lower case only marks repeats."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] not in ";#"]
    if not lines or not lines[0].startswith(">"):
        raise MmmError(f"{name} is not FASTA", hint="its first line must start with >")
    records = []
    for title, letters in SimpleFastaParser(io.StringIO("\n".join(lines))):
        letters = "".join(letters.split())
        if stray := re.search(r"[^A-Za-z*.-]", letters):
            raise MmmError(f"{title!r} in {name} holds {stray[0]!r}, which is not a FASTA letter")
        records.append((title.strip(), letters.upper()))
    return records


def array_in(path: Path) -> Array:
    content = io.BytesIO(read_data(path))
    try:
        array: Array = np.lib.format.read_array(content, allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TypeError, TokenError, MemoryError) as error:
        raise MmmError(f"{path} is cut off, damaged or not a plain array ({error})") from None
    limits.DENSE.check(array.size)
    kinds = [array.dtype[field] for field in array.dtype.names or ()] or [array.dtype]
    if any(kind.base.kind not in "biufU" for kind in kinds):
        raise MmmError(f"{path} holds {array.dtype}, which is neither numbers nor text")
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
