"""A family of numbers, from the call that each state writes, such as `gamma(mean=3, sd=1)`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.compiler.terms import WrittenSum, compile_sum, number_of, sums_of
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Floats, offsets_of
from mmmlang.ir.hidden.emissions import LINKS, Argument
from mmmlang.ir.hidden.plain import Emissions, NumberEmissions
from mmmlang.ir.hidden.terms import Sums
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.components import Components
from mmmlang.runtime.emissions.distributions.distribution import linked
from mmmlang.runtime.emissions.zeros import WithZeros, may_have_zeros
from mmmlang.syntax import tree

_MIX = "mix"


def compile_family(calls: Sequence[tree.Call], series: str) -> Emissions:
    """`series` is what a mean calls its own earlier steps."""
    zeros = [_zero_of(call) for call in calls]
    bare = [
        call._replace(arguments=tuple(a for a in call.arguments if not _is_zero(a)))
        for call in calls
    ]
    by_state = [_components_of(call) for call in bare]
    weights, each = zip(*(pair for own in by_state for pair in own), strict=True)
    found: Emissions = (family := _family(each, series))
    if any(call.name.text == _MIX for call in calls):
        found = Components(family, offsets_of(list(map(len, by_state))), np.array(weights))
    for call, zero in zip(calls, zeros, strict=True):
        if zero is not None:
            if not may_have_zeros(family.support):
                message = f"zero= is for a family of positive numbers, and {family.name} is not one"
                raise MmmError(message, call.span)
            return WithZeros(found, np.array([own or 0.0 for own in zeros]))
    return found


def _is_zero(argument: tree.Argument) -> bool:
    return argument.name is not None and argument.name.text == "zero"


def _zero_of(call: tree.Call) -> float | None:
    zero = None
    for _, written in filter(_is_zero, call.arguments):
        is_first, zero = zero is None, number_of(written)
        if not is_first or zero is None or not 0 <= zero <= 1:
            raise MmmError("zero is one share, from 0 to 1", written.span)
    return zero


def _components_of(call: tree.Call) -> list[tuple[float, tree.Call]]:
    if call.name.text != _MIX:
        return [(1.0, call)]
    found, hint = [], "write mix(0.8: normal(0, 1), 0.2: normal(5, 1))"
    for _, written in call.arguments:
        match written:
            case tree.Operation("component", (share, tree.Call() as own)):
                if not 0 < (weight := number_of(share) or 0.0) < 1e300:
                    raise MmmError("a component's weight is a number above 0", share.span)
                if any(map(_is_zero, own.arguments)):
                    hint = "put zero= last in the mix, after its components"
                    raise MmmError("a state has one share of zeros", own.span, hint)
                found.append((weight, own))
            case _:
                raise MmmError("each part of a mix is a weight and a family", written.span, hint)
    if not found:
        raise MmmError("this mix has no components", call.span, hint)
    return found


def _family(calls: Sequence[tree.Call], series: str) -> NumberEmissions:
    kind = _kind_of(calls)
    bound, sums = [_bound(kind, call) for call in calls], {}
    for field, argument in kind.arguments().items():
        written = [own.get(argument.name) for own in bound]
        if not any(own is not None and not _is_numbers(own) for own in written):
            continue
        if kind.with_sums() and (field == kind.mean_field() or not argument.is_learned):
            sums[field] = _sums(written, calls, argument, series)
            for own in bound:  # a stand-in, so that the other arguments are checked as usual
                number = 1 if argument.range.is_whole else 0.5
                own[argument.name] = tree.Literal(number, own[argument.name].span)
    each = [_values(kind, call, own) for call, own in zip(calls, bound, strict=True)]
    for call, arrays in zip(calls, each, strict=True):
        if [array.shape for array in arrays] != [array.shape for array in each[0]]:
            raise MmmError("every state's numbers must have the same shape", call.span)
    plain = kind(*map(np.concatenate, zip(*each, strict=True)))
    if not sums:
        return plain
    found = (kind.with_sums() or kind)(**plain.arrays | sums)
    try:
        found.validate(len(calls))
    except ValueError as error:
        raise MmmError(f"this {kind.name} is not valid: {error}", calls[0].span) from None
    return found


def _is_numbers(written: tree.Expression) -> bool:
    is_list = isinstance(written, tree.Operation) and written.operator == "list"
    return is_list or number_of(written) is not None


def _sums(
    written: Sequence[tree.Expression | None],
    calls: Sequence[tree.Call],
    argument: Argument,
    series: str,
) -> Sums:
    """Where one state's mean is a sum, a plain number in another is a sum with no slopes."""
    each: list[WrittenSum] = []
    link, bounds = LINKS.get(argument.range.name), argument.range
    for own, call in zip(written, calls, strict=True):
        if own is None:
            raise MmmError(f"every state needs {argument.name}=, since one has a sum", call.span)
        if link is None:
            each.append(compile_sum(own, series))
        elif (number := number_of(own)) and 0 < number < bounds.highest:
            each.append({None: float(linked(np.array(number), bounds))})
        elif isinstance(own, tree.Call) and own.name.text == link and len(own.arguments) == 1:
            each.append(compile_sum(own.arguments[0].value, series))
        else:
            message = f"the {argument.name} of {call.name.text} must stay {bounds.phrase}"
            raise MmmError(message, own.span, f"write a number, or {link}(0.5 + 0.3*x)")
    if not (sums := sums_of(each)).terms:
        raise MmmError("a declaration holds literals only", calls[0].span, "write a number")
    return sums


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
