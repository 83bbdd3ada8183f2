"""Lets a kind of result have its own picture, registered in any file of this folder."""

import functools
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mmmlang.pictures.figure import Panel


@functools.singledispatch
def result_panels(result: Any) -> Iterable[Panel] | None:
    """None for a value that has no picture of its own, which is then drawn by its shape."""
    return None


@functools.cache
def import_all_pictures() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
