"""What a state can emit. A file here that subclasses `Emission` adds a family."""

import functools
import importlib
import pkgutil

from mmmlang.ir.hidden.plain import NumberEmissions


@functools.cache
def _import_all() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)


def emission_kinds() -> dict[str, type[NumberEmissions]]:
    _import_all()
    kinds, waiting = {}, NumberEmissions.__subclasses__()[::-1]
    while waiting:
        kind = waiting.pop()
        waiting += kind.__subclasses__()[::-1]
        # One that is stored under another name serves a family only when its mean is a sum.
        if "name" in (own := vars(kind)) and "stored_as" not in own:
            kinds[kind.name] = kind
    return kinds
