"""Keeps the parser's tables between runs, since building them takes longer than most scripts.

Lark's own cache is a pickle in the shared temporary folder. This is JSON, beside the bytecode.
That is all that we use of Lark's private parts. pyproject.toml allows only releases that have them.
"""

import contextlib
import json
import os
import zlib
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from mmmlang import resources


def parser_for(start: str, **options: Any) -> lark.Lark:
    """`options` are the transformer and the postlexer, which are not stored."""
    folder = resources.folder("grammar")
    grammar = (folder / "mmm.lark").read_bytes()
    path = folder / "__pycache__" / f"{start}-{zlib.crc32(grammar):08x}-{lark.__version__}.json"
    with contextlib.suppress(Exception):  # tables that do not load, for any reason, are rebuilt
        stored = json.loads(path.read_bytes(), object_hook=_with_numbered_keys)
        stored["data"]["options"] |= options
        return lark.Lark.load(stored)
    parser = lark.Lark(grammar.decode(), parser="lalr", start=start, **options)
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    data["options"] = {name: own for name, own in data["options"].items() if name not in options}
    with contextlib.suppress(OSError):  # a read-only install builds them on each run
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({"data": data, "memo": memo}, default=sorted))
        draft.replace(path)
    return parser


def _with_numbered_keys(record: dict[str, Any]) -> dict[Any, Any]:
    """JSON has made text of them."""
    is_numbered = next(iter(record), "").isdigit()
    return dict(zip(map(int, record), record.values(), strict=True)) if is_numbered else record
