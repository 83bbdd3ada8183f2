"""A family of numbers, from the call that each state writes, such as `gamma(mean=3, sd=1)`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hmm import Emissions, NumberEmissions
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.syntax import tree


def compile_family(calls: Sequence[tree.Call], series: str) -> Emissions:
    kind = _kind_of(calls)
    each = [_values(kind, call, _bound(kind, call)) for call in calls]
    for call, arrays in zip(calls, each, strict=True):
        if [array.shape for array in arrays] != [array.shape for array in each[0]]:
            raise MmmError("every state's numbers must have the same shape", call.span)
    return kind(*map(np.concatenate, zip(*each, strict=True)))


def _kind_of(calls: Sequence[tree.Call]) -> type[NumberEmissions]:
    kinds = emission_kinds()
    for name, _, span in calls:
        if name.text not in kinds:
            hint = one_of(name.text, kinds)
            raise MmmError(f"a state cannot emit {name.text!r}", name.span, hint)
        if name.text != calls[0].name.text:
            raise MmmError("every state must emit the same kind of thing", span)
    return kinds[calls[0].name.text]


def _bound(kind: type[NumberEmissions], call: tree.Call) -> dict[str, tree.Expression]:
    """The call's arguments by name."""
    usual = [argument.name for argument in kind.arguments().values()]
    others = dict.fromkeys(n for names in kind.spellings for n in names if n not in usual)
    names = [name and name.text for name, _ in call.arguments]
    if kind.needs_names and None in names:
        hint = f"write {kind.name}({', '.join(f'{name}=...' for name in usual)})"
        message = f"name the arguments of {kind.name}, since packages differ on what they are"
        raise MmmError(message, call.span, hint)
    is_usual = not others.keys() & set(names)
    parameters = [Parameter(name, required=is_usual) for name in usual]
    parameters += [Parameter(name, required=False, named_only=True) for name in others]
    try:
        bound = Signature(kind.name, tuple(parameters)).bind(names)
    except MmmError as error:
        raise error.at(call.span) from None
    return {p.name: value for p, (_, value) in zip(bound, call.arguments, strict=True) if p}


def _values(
    kind: type[NumberEmissions], call: tree.Call, written: Mapping[str, tree.Expression]
) -> list[Floats]:
    """One state's numbers, each as an array with a single row."""
    try:
        given = {name: np.array(_numbers(own), np.float64) for name, own in written.items()}
    except (ValueError, OverflowError):
        message = "the rows of a matrix must be equally long lists of numbers"
        raise MmmError(message, call.span) from None
    try:
        arrays = [np.array([own], np.float64) for own in _as_usual(kind, call, given)]
        kind(*arrays).validate(1)
    except ValueError as error:
        raise MmmError(f"this {kind.name} is not valid: {error}", call.span) from None
    return arrays


def _as_usual(kind: type[NumberEmissions], call: tree.Call, given: dict[str, Any]) -> list[Any]:
    usual = [argument.name for argument in kind.arguments().values()]
    names = list(given)
    for spelling, convert in kind.spellings.items():
        if set(spelling) <= given.keys():
            with np.errstate(all="ignore"):
                converted = convert(**{name: given.pop(name) for name in spelling})
            names = [*given, *converted]
            given |= converted
            break
    if sorted(names) != sorted(usual):
        hint = f"give each of these just once: {', '.join(usual)}"
        raise MmmError(f"these arguments do not settle a {kind.name}", call.span, hint)
    return [given[name] for name in usual]


def _numbers(written: tree.Expression) -> Any:
    match written:
        case tree.Literal(value) if type(value) in (int, float):
            return value
        case tree.Operation("list", items):
            return [_numbers(item) for item in items]
    raise MmmError("a declaration holds literals only", written.span, "write a number or a list")
