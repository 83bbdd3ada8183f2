"""A small language for Markov models. Every verb of the language is a function here."""

import importlib.util
from typing import TYPE_CHECKING, Any

from mmmlang.errors import MmmError as MmmError

__version__ = "0.2.0"

# Everything else is imported on first use, which keeps the command quick to start.
_HOMES = {
    "run": "mmmlang.session",
    "Model": "mmmlang.library.model",
    "Record": "mmmlang.library.fields",
    "Stream": "mmmlang.library.stream",
    "Table": "mmmlang.library.table",
}

if TYPE_CHECKING:
    from mmmlang.library.api import *  # noqa: F403
    from mmmlang.library.fields import Record as Record
    from mmmlang.library.model import Model as Model
    from mmmlang.library.stream import Stream as Stream
    from mmmlang.library.table import Table as Table
    from mmmlang.session import run as run
else:

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            found = getattr(importlib.import_module(_HOMES[name]), name)
        elif name.startswith("_") or importlib.util.find_spec(f"mmmlang.{name}"):
            # `from mmmlang import limits` asks here first, and must not load the verbs.
            raise AttributeError(name)
        elif name in (verbs := _verbs()):
            found = verbs[name].function
        else:
            raise AttributeError(f"module 'mmmlang' has no attribute {name!r}")
        globals()[name] = found
        return found


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext mmmlang` adds the `%%mmm` cell magic."""
    from mmmlang.repl.magic import register

    register(shell)


def __dir__() -> list[str]:
    return ["MmmError", *_HOMES, *_verbs()]


def _verbs() -> dict[str, Any]:
    return importlib.import_module("mmmlang.library.registry").all_verbs()  # type: ignore[no-any-return]
