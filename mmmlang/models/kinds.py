"""Kinds of model register themselves here, so that adding one edits no list."""

import functools
import importlib
import importlib.util
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mmmlang.ir.models import ModelIR
from mmmlang.registry import all_verbs, load_every_verb

Kind = TypeVar("Kind", bound=type)

_holders: dict[str, Any] = {}


def holds(kind: str) -> Callable[[Kind], Kind]:
    """Marks the class that users hold for each IR with this `.kind`."""

    def register(holder: Kind) -> Kind:
        _holders[kind] = holder
        return holder

    return register


def model_of(ir: ModelIR) -> Any:
    if ir.kind not in _holders:
        all_verbs().get(ir.kind)  # each kind comes in with the verb that makes it
    if ir.kind not in _holders:
        load_every_verb()  # which may have another name
    if ir.kind not in _holders:
        import_from_each_kind(ir.kind)  # or, to keep start-up short, from a file of its name
    return _holders[ir.kind](ir)


@functools.cache
def import_from_each_kind(module: str) -> None:
    """Imports the file of this name in each kind's folder, for what it registers.

    That keeps code which few programs need, such as comparing, out of every program's start.
    """
    for folder in pkgutil.iter_modules([str(Path(__file__).parent)]):
        name = f"{__package__}.{folder.name}.{module}"
        if folder.ispkg and importlib.util.find_spec(name):
            importlib.import_module(name)
