"""What a state can emit. A file here that subclasses `Emission` adds a family."""

import functools
import importlib
import pkgutil
from collections.abc import Iterator

from mmmlang.ir.hmm import NumberEmissions


@functools.cache
def _import_all() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)


def _below(kind: type[NumberEmissions]) -> Iterator[type[NumberEmissions]]:
    for each in kind.__subclasses__():
        yield each
        yield from _below(each)


def emission_kinds() -> dict[str, type[NumberEmissions]]:
    _import_all()
    # One that is stored under another name serves a family only when its mean is a sum.
    kinds = (kind for kind in _below(NumberEmissions) if "stored_as" not in vars(kind))
    return {kind.name: kind for kind in kinds if "name" in vars(kind)}
