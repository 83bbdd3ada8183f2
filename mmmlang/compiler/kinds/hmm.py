"""`hmm` declarations."""

from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.compiler.body import Body
from mmmlang.compiler.rules import Names, compile_alphabet, compile_rules
from mmmlang.compiler.tables import first_order_rules
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hmm import Emissions, HmmIR, SymbolEmissions
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.syntax import tree


def compile_body(body: Body) -> HmmIR:
    body.allow(tree.Symbol, tree.Rule, tree.Arrow)
    body.options((), lists=("columns",))
    arrows = body.items(tree.Arrow)
    if not arrows:
        hint = "declare each with what it emits: rainy -> {walk=1|shop=4}"
        raise MmmError(f"{body.title} has no states", body.span, hint)
    if len(arrows) > limits.STATES.most:
        raise limits.STATES.error().at(body.span)
    states = compile_alphabet((arrow.source for arrow in arrows), noun="state")
    names = Names(states, "state", body.where)
    rules = first_order_rules(body, names, names)
    model = HmmIR(states, rules, _emissions(body, arrows, states), body.name)
    return replace(model, columns=_columns(body, model.step_size))


def _columns(body: Body, size: int) -> tuple[str, ...]:
    if (listed := body.listed("columns")) is None:
        return ()
    items, span = listed
    names = [item.text if isinstance(item, tree.Name) else str(item.value) for item in items]
    if not size:
        raise MmmError(f"columns names the numbers in a step, and {body.title} emits symbols", span)
    if len(names) != size:
        given = counted(len(names), "name")
        raise MmmError(f"columns has {given}, but a step has {counted(size, 'number')}", span)
    if len(set(names)) < size:
        raise MmmError("the columns need different names", span)
    return tuple(names)


def _emissions(body: Body, arrows: list[tree.Arrow], states: Alphabet) -> Emissions:
    targets = [arrow.target for arrow in arrows]
    for target in targets:
        if isinstance(target, tree.Declaration):
            known = " or ".join(f"{name}(...)" for name in sorted(emission_kinds()))
            raise MmmError(f"a state emits {{weights}}, {known}", target.span)
        if _family(target) != _family(targets[0]):
            raise MmmError("every state must emit the same kind of thing", target.span)
    if weights := [target for target in targets if isinstance(target, tree.Rule)]:
        alphabet = body.alphabet()
        names = Names(states, "state", body.where), Names(alphabet, "symbol", body.where)
        return SymbolEmissions(alphabet, compile_rules(weights, *names))
    body.allow(tree.Rule, tree.Arrow)
    body.refuse_over()
    calls = [target for target in targets if isinstance(target, tree.Call)]
    each = [_arguments(call) for call in calls]
    for call, arguments in zip(calls, each, strict=True):
        if [array.shape for array in arguments] != [array.shape for array in each[0]]:
            raise MmmError("every state's numbers must have the same shape", call.span)
    family = emission_kinds()[calls[0].name.text]
    return family(*map(np.concatenate, zip(*each, strict=True)))


def _family(target: Any) -> str | None:
    if not isinstance(target, tree.Call):
        return None
    if target.name.text not in emission_kinds():
        hint = one_of(target.name.text, emission_kinds())
        raise MmmError(f"a state cannot emit {target.name.text!r}", target.name.span, hint)
    return target.name.text


def _arguments(call: tree.Call) -> list[Any]:
    """One state's numbers, each as an array with a single row."""
    family = emission_kinds()[call.name.text]
    names = family.arguments
    signature = Signature(call.name.text, tuple(map(Parameter, names)))
    try:
        bound = signature.bind([name and name.text for name, _ in call.arguments])
        given = {
            p.name: _numbers(value)
            for p, (_, value) in zip(bound, call.arguments, strict=True)
            if p
        }
        try:
            arrays = [np.array([given[name]], np.float64) for name in names]
        except (ValueError, OverflowError):
            raise MmmError("the rows of a matrix must be equally long lists of numbers") from None
        family(*arrays).validate(1)
    except MmmError as error:
        raise error.at(call.span) from None
    except ValueError as error:
        raise MmmError(f"this {call.name.text} is not valid: {error}", call.span) from None
    return arrays


def _numbers(written: tree.Expression) -> Any:
    match written:
        case tree.Literal(value) if type(value) in (int, float):
            return value
        case tree.Operation("list", items):
            return [_numbers(item) for item in items]
    raise MmmError("a declaration holds literals only", written.span, "write a number or a list")
