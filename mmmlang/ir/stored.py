"""The IR nodes that a model file may hold.

Their kinds and field names are the file format. A new field needs a default; any other change
needs a new format version and a migration. The same holds for each kind of NumberEmissions.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from mmmlang.ir.arrays import Node

Kind = TypeVar("Kind", bound=type[Node])

_kinds: dict[str, Any] = {}


def stored(name: str) -> Callable[[Kind], Kind]:
    """Lets a model file hold this class of node, under this name."""

    def register(kind: Kind) -> Kind:
        kind.stored_as, _kinds[name] = name, kind
        return kind

    return register


def stored_kinds() -> dict[str, Any]:
    _import_all()
    return _kinds


@cache
def _import_all() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)


def stored_fields(node: Any) -> list[str]:
    return [field.name for field in fields(node)]
