"""How the states of a declared hmm start and move."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from mmmlang.compiler.body import Body
from mmmlang.compiler.hidden.stays import compile_stay
from mmmlang.compiler.rules import Names, compile_factors
from mmmlang.compiler.terms import compile_sum
from mmmlang.errors import MmmError
from mmmlang.ir.hidden.effects import CONSTANT, Effects, effects_from
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import Rules
from mmmlang.runtime.transitions.contexts import Contexts
from mmmlang.runtime.transitions.stationary import StationaryStart
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule

MOVE_OPTIONS = ("start", "backoff")  # those of the heading that are about moves


def compile_moves(body: Body, states: Names, options: Mapping[str, tree.Literal]) -> Moves:
    rules = compile_factors(body.rules(), states, states)
    start, backoff = options.get("start"), options.get("backoff")
    if start is not None and start.value != "stationary":
        hint = "any other start is a rule with an empty key, such as :{a=1|b=3}"
        raise MmmError('start can only be "stationary"', start.span, hint)
    if backoff is not None and not isinstance(backoff.value, bool):
        raise MmmError("backoff must be true or false", backoff.span)
    arrows = enumerate(body.items(tree.Arrow))
    stays = tuple(compile_stay(state, arrow.stay) for state, arrow in arrows if arrow.stay)
    ir = GeneralIR(_effects(body, states), stays, bool(start), bool(backoff and backoff.value))
    if ir == GeneralIR() and rules.order < 2:
        return Moves(rules)
    try:
        _check(body, rules, ir, states)
    except MmmError as error:
        raise error.at(body.span) from None
    return Moves(rules, ir)


def _effects(body: Body, states: Names) -> Effects | None:
    if not any(rule.formulas for rule in body.items(tree.Rule)):
        return None
    terms: dict[Term, int] = {}
    places, coefficients = [], []
    for number, rule in enumerate(each_rule(body.rules())):
        uses = Counter(states[name] for name, _ in rule.weights)
        for formula in rule.formulas:
            name, factor = rule.weights[formula.position]
            if uses[states[name]] > 1:
                raise MmmError(f"this rule gives {name!r} another weight too", formula.span)
            if factor == 0:
                raise MmmError("this weight is always 0", formula.span, "leave it out")
            for term, coefficient in compile_sum(formula.exponent).items():
                place = CONSTANT if term is None else terms.setdefault(term, len(terms))
                places.append((number, states[name], place))
                coefficients.append(coefficient)
    return effects_from(tuple(terms), places, coefficients)


def _check(body: Body, rules: Rules, ir: GeneralIR, states: Names) -> None:
    """Refuses what has no meaning together."""
    names = states.alphabet.names
    if ir.stays and len(names) == 1:
        raise MmmError("for needs two states or more, since a stay ends by moving on")
    if ir.is_stationary and ir.effects:
        message = 'start="stationary" has no meaning with inputs, which leave no one long run'
        raise MmmError(message, hint="write the start as a rule, such as :{a=1|b=3}")
    for rule in np.flatnonzero(rules.orders == 0) if ir.is_stationary and not ir.backoff else ():
        message = 'with start="stationary", the start follows from the other rules'
        raise MmmError(message, each_rule(body.rules())[rule].span, "remove this rule")
    has_stay = ir.has_stay(len(names))
    contexts = Contexts(rules, has_stay, ir.backoff, ir.is_stationary)
    if (repeating := contexts.repeating(has_stay)) is not None:
        name, span = names[repeating[1]], each_rule(body.rules())[repeating[0]].span
        hint = "for says how long it lasts, and its rule says which other state comes next"
        raise MmmError(f"{name!r} has a stay of its own, so it cannot follow itself", span, hint)
    if ir.is_stationary:
        StationaryStart(contexts)
