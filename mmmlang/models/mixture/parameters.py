"""The free parameters of mixed and factorial models."""

from typing import Any

import numpy as np

from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.measured.as_hmm import part_alone
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.parameters import count_parameters, parameters_of
from mmmlang.runtime import parameters as counts


def has_no_declared_zeros(model: Observed[Any] | Coupled) -> bool:
    return model.ir.name == counts.LEARNED or bool(model.ir.smooth)


def _table_parameters(model: Observed[Any] | Coupled, only_nonzero: bool) -> int:
    sizes, count = model.network.sizes.tolist(), 0
    for variable, (tables, size) in enumerate(zip(model.mixtures, sizes, strict=True)):
        if model.ir.name == counts.LEARNED and not only_nonzero:
            sources = list(sizes)
            if isinstance(model, Observed):  # a variable's own final symbols have no rows
                sources[variable] -= len(model.final_symbols[variable])
            count += counts.mixture_dimensions(tables, sources, size)
            continue
        choices = [
            np.diff(table.rules.starts)
            if only_nonzero
            else counts.choices_of(table.rules, size, has_no_declared_zeros(model))
            for table in tables
        ]
        count += counts.mixture_parameters(tables, choices, sizes, size)
    return count


def _start_parameters(model: Coupled, only_nonzero: bool) -> int:
    count = 0
    for part, start in zip(model.ir.parts, model.start.values(), strict=True):
        choices = int(np.count_nonzero(start))
        if not only_nonzero:
            rules = [table.rules for table in part.transitions]
            declared = max(own.declared_sizes[own.orders == 0].max(initial=0) for own in rules)
            choices = len(start) if has_no_declared_zeros(model) else max(choices, int(declared))
        count += choices - 1
    return count


@count_parameters.register
def _count_hidden(model: Coupled, only_nonzero: bool) -> int:
    count = _start_parameters(model, only_nonzero) + _table_parameters(model, only_nonzero)
    for part in model.ir.parts:
        if part.measures is not None:
            alone, size = part_alone(part, part.measures, model.ir.name), len(part.moves_over)
            count += parameters_of(alone, only_nonzero) - (size + 1) * (size - 1)  # less its moves
    return count


count_parameters.register(Observed, _table_parameters)
