"""A small language for Markov models. Every verb of the language is a function here."""

import importlib.machinery
from typing import Any

from mmmlang.errors import MmmError as MmmError

__version__ = "0.2.0"

# Everything else is imported on first use, which keeps the command quick to start. Editors and
# type checkers read __init__.pyi instead.
HOMES = {
    "run": "mmmlang.session",
    "Model": "mmmlang.models.model",
    "Record": "mmmlang.values.record",
    "Stream": "mmmlang.values.stream",
    "Table": "mmmlang.values.table",
    "load_ipython_extension": "mmmlang.repl.magic",
}


def __getattr__(name: str) -> Any:
    if name in HOMES:
        found = getattr(importlib.import_module(HOMES[name]), name)
    elif name.startswith("_") or importlib.machinery.PathFinder.find_spec(name, __path__):
        # `from mmmlang import limits` asks here first, and must not load the verbs.
        raise AttributeError(name)
    elif name in (verbs := _verbs()):
        found = verbs[name].function
    else:
        raise AttributeError(f"module 'mmmlang' has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return ["MmmError", *HOMES, *_verbs()]


def _verbs() -> Any:
    return importlib.import_module("mmmlang.registry").all_verbs()
