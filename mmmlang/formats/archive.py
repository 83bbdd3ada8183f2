"""Models as .npz files: a JSON header that names plain arrays. Nothing in one is ever executed."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.formats.files import reading, replacing
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Array
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Pattern, Rules
from mmmlang.ir.stored import stored_fields, stored_kinds
from mmmlang.ir.validation import require, require_types
from mmmlang.ir.values import from_json
from mmmlang.runtime.emissions import emission_kinds

VERSION = 2
_HEADER = "mmmlang"
_DAMAGE = (
    ValueError, TypeError, KeyError, IndexError, AttributeError, EOFError, OverflowError,
    RuntimeError, MemoryError, SyntaxError, zipfile.BadZipFile, zlib.error, lzma.LZMAError,
    TokenError,
)  # fmt: skip


def save_archive(model: ModelIR, path: Path) -> None:
    arrays: dict[str, Any] = {}
    header = json.dumps({"version": VERSION, "model": _packed(model, arrays)})
    arrays[_HEADER] = np.frombuffer(header.encode("ascii"), np.uint8)
    with replacing(path) as file:
        np.savez(file, **arrays)


def load_archive(path: Path) -> ModelIR:
    with reading(path) as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if _HEADER not in arrays:
                    raise MmmError(f"{path} is not a model that mmm saved")
                members = zipfile.ZipFile(file).infolist()
                limits.UNPACKED.check(sum(member.file_size for member in members))
                header = json.loads(arrays[_HEADER].tobytes())
                if header["version"] > VERSION:
                    newer = f"format {header['version']}, and this mmm reads up to {VERSION}"
                    raise MmmError(f"{path} is in {newer}", hint="upgrade mmmlang")
                model: ModelIR = _unpacked(header["model"], arrays, set())
                if not isinstance(model, ModelIR):
                    raise ValueError("it holds no model")
                model.validate()
                return model
        except _DAMAGE as error:
            raise MmmError(f"{path} is cut off, damaged or not a model file ({error})") from None


def _nodes() -> dict[str, Any]:
    families = {f"{name} emissions": kind for name, kind in emission_kinds().items()}
    return families | stored_kinds()


def _packed(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"kind": "array", "name": name}
    if isinstance(value, Alphabet):
        parts = {"values": value.values, "names": value.given_names, "columns": value.columns}
        return {
            "kind": "alphabet",
            **parts,
            "unknown": value.unknown,
            "written": list(value.written.items()),
        }
    if isinstance(value, tuple):
        return [_packed(item, arrays) for item in value]
    for kind, node in _nodes().items():
        if type(value) is node:
            fields = {name: _packed(getattr(value, name), arrays) for name in stored_fields(node)}
            return {"kind": kind, "fields": fields}
    return value


def _unpacked(packed: Any, arrays: Mapping[str, Array], used: set[str]) -> Any:
    if isinstance(packed, list):
        return tuple(_unpacked(item, arrays, used) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if packed["kind"] == "array":
        # Each use unpacks the array again, which would get round the limit on size.
        require(packed["name"] not in used, "one array twice")
        used.add(packed["name"])
        return np.asarray(arrays[packed["name"]], order="C")
    if packed["kind"] == "alphabet":
        values, names = from_json(packed["values"]), from_json(packed["names"])
        require(values and isinstance(values, tuple), "no symbols")
        columns, unknown = tuple(packed.get("columns", ())), packed.get("unknown")
        return Alphabet(values, names, dict(packed["written"]), columns, unknown)
    fields = {name: _unpacked(value, arrays, used) for name, value in packed["fields"].items()}
    if (kind := _nodes()[packed["kind"]]) is Rules:
        fields["patterns"] = tuple(Pattern(*pattern) for pattern in fields["patterns"])
    require_types(node := kind(**fields))
    return node
