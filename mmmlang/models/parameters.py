"""The number of free parameters. Each kind of model counts its own, in a file of this name."""

from functools import singledispatch
from typing import Any

from mmmlang.models.kinds import import_from_each_kind


@singledispatch
def count_parameters(model: Any, only_nonzero: bool) -> int:
    raise model.cannot("compare")


def parameters_of(model: Any, only_nonzero: bool = False) -> int:
    """With `only_nonzero`, a zero that was estimated is as free as one that was declared."""
    import_from_each_kind("parameters")
    return count_parameters(model, only_nonzero)
