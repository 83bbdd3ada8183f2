"""`hmm` declarations."""

from dataclasses import replace

from mmmlang import limits
from mmmlang.compiler.body import Body
from mmmlang.compiler.hidden.emissions import compile_emissions
from mmmlang.compiler.hidden.moves import MOVE_OPTIONS, compile_moves
from mmmlang.compiler.rules import Names, compile_alphabet
from mmmlang.compiler.terms import compile_levels
from mmmlang.errors import MmmError, counted
from mmmlang.ir.hidden.emissions import SymbolEmissions
from mmmlang.ir.hidden.plain import HmmIR, series_name
from mmmlang.syntax import tree


def compile_body(body: Body) -> HmmIR:
    body.allow(tree.Symbol, tree.Rule, tree.Arrow)
    options = body.options((*MOVE_OPTIONS, "unknown"), lists=("columns", "shared", "levels"))
    arrows = body.items(tree.Arrow)
    if not arrows:
        hint = "declare each with what it emits: rainy -> {walk=1|shop=4}"
        raise MmmError(f"{body.title} has no states", body.span, hint)
    if len(arrows) > limits.STATES.most:
        raise limits.STATES.error().at(body.span)
    states = compile_alphabet((arrow.source for arrow in arrows), noun="state")
    names, columns = Names(states, "state", body.where), body.names_in("columns")
    rules, transitions = compile_moves(body, names, options)
    emissions = compile_emissions(body, names, series_name(columns))
    if isinstance(emissions, SymbolEmissions) and len(columns) > 1:
        emissions, columns = replace(emissions, alphabet=body.with_columns(emissions.alphabet)), ()
    shared = body.names_in("shared")
    model = HmmIR(states, rules, emissions, body.name, columns, transitions, (), shared)
    model = replace(model, levels=compile_levels(body, model.layout.terms))
    _check_columns(body, model)
    try:
        model.validate_names()
    except ValueError as error:
        raise MmmError(f"{body.title} is not valid: {error}", body.span) from None
    return model


def _check_columns(body: Body, model: HmmIR) -> None:
    if (listed := body.listed("columns")) is None or not model.columns:
        return
    names, layout, span = model.columns, model.layout, listed[1]
    if layout.has_channels:
        raise MmmError(f"the channels of {body.title} name its columns already", span)
    if model.alphabet is not None and not layout.inputs:
        raise MmmError(f"columns names the numbers in a step, and {body.title} emits symbols", span)
    if len(names) != layout.emitted:
        given, size = counted(len(names), "name"), counted(layout.emitted, "number")
        raise MmmError(f"columns has {given}, but a step has {size}", span)
    if len(set(names)) < len(names):
        raise MmmError("the columns need different names", span)
