"""`rates` declarations."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmmlang.compiler.body import Body
from mmmlang.compiler.finals import symbols_among
from mmmlang.compiler.rules import Names, compile_factors
from mmmlang.compiler.terms import WrittenSum, compile_levels, compile_sum, number_of, sums_of
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rates import STATES, RatesIR, shifts_of
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule


class _Move(NamedTuple):
    source: int
    target: int
    factor: float
    exponent: WrittenSum


def compile_body(body: Body) -> RatesIR:
    body.allow(tree.Symbol, tree.Rule)
    options = body.options(("state", "time"), lists=("exact", "levels", "usual"))
    for option, column in options.items():
        if not isinstance(column.value, str) or not column.value:
            raise MmmError(f"{option} must be the name of a column, in quotes", column.span)
    alphabet, rules = body.alphabet(), each_rule(body.rules())
    if len(alphabet) > STATES.most:
        raise STATES.error().at(body.span)
    names = Names(alphabet, "state", body.where)
    compile_factors(rules, names, names)  # for the faults that any rules may have
    moves = [move for rule in rules if rule.key for move in _moves(rule, names)]
    if not moves:
        hint = "give each the moves for a unit of time: well:{ill=0.1}"
        raise MmmError(f"{body.title} has no moves", body.span, hint)
    sources, targets, factors, written = zip(*sorted(moves, key=lambda m: m[:2]), strict=True)
    exponents, exact = sums_of(written), body.listed("exact")
    usual = _usual(body, exponents.terms)
    exponents.coefficients[:, 0] += shifts_of(exponents.coefficients, usual)
    model = RatesIR(
        alphabet,
        np.array(sources, np.int64),
        np.array(targets, np.int64),
        np.array(factors, np.float64),
        exponents,
        np.array([[term in own for term in exponents.terms] for own in written], np.bool_),
        usual,
        _start(rules, names),
        symbols_among(exact[0] if exact else [], [names])[0],
        state=str(options["state"].value) if "state" in options else "state",
        time=str(options["time"].value) if "time" in options else "time",
        levels=compile_levels(body, exponents.terms),
        name=body.name,
    )
    try:
        model.validate()
    except ValueError as error:
        raise MmmError(f"{body.title} is not valid: {error}", body.span) from None
    return model


def _moves(rule: tree.Rule, names: Names) -> Iterator[_Move]:
    if len(rule.key) > 1 or rule.key[0].negated or len(rule.key[0].names) != 1:
        hint = "write a rule for each state that is left: well:{ill=0.1}"
        raise MmmError("the key of a rate is one state", rule.span, hint)
    source, seen = names[rule.key[0].names[0]], set()
    exponents = {formula.position: compile_sum(formula.exponent) for formula in rule.formulas}
    for position, (name, factor) in enumerate(rule.weights):
        if names[name] == source and factor:
            hint = "leave it out: a state is kept until one of its moves happens"
            raise MmmError(f"there is no rate from {name!r} to itself", rule.span, hint)
        if names[name] in seen:
            raise MmmError(f"the rate to {name!r} is given twice", rule.span)
        seen.add(names[name])
        if factor:
            yield _Move(source, names[name], factor, exponents.get(position, {}))


def _start(rules: Sequence[tree.Rule], names: Names) -> Floats:
    start = np.zeros(len(names.alphabet))
    for rule in (rule for rule in rules if not rule.key):
        if rule.formulas:
            raise MmmError("the start cannot depend on inputs", rule.formulas[0].span)
        for name, weight in rule.weights:
            start[names[name]] += weight
    return start


def _usual(body: Body, terms: Sequence[Term]) -> Floats:
    """The option `usual={age: 47}`."""
    usual = np.zeros(len(terms))
    if (written := body.written_option("usual")) is None:
        return usual
    if not isinstance(written, tree.Operation) or written.operator != "record":
        raise MmmError("usual must be a record", written.span, "write usual={age: 47}")
    for key, value in zip(written.operands[::2], written.operands[1::2], strict=True):
        name = str(key.value) if isinstance(key, tree.Literal) else key.span.text
        if Term(name) not in terms:
            inputs = [term.column for term in terms if term.value is None]
            hint = one_of(name, inputs) if inputs else None
            raise MmmError(f"no rate depends on a number named {name!r}", key.span, hint)
        if (number := number_of(value)) is None:
            raise MmmError("a usual input must be a number", value.span)
        usual[terms.index(Term(name))] = number
    return usual
