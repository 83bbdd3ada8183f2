"""What follows `for` on a state's line."""

import numpy as np

from mmmlang import limits
from mmmlang.compiler.terms import number_of
from mmmlang.errors import MmmError, Span, one_of
from mmmlang.ir.hidden.stays import COUNTS, Stay
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.runtime.transitions.stays import length_logs
from mmmlang.syntax import tree


def compile_stay(state: int, written: tree.Stay) -> Stay:
    least, lengths, span = written
    try:
        if isinstance(lengths, tree.Rule):
            stay = _table(state, lengths)
        elif least is None:
            hint = f"write for 1 + {span.text}"
            raise MmmError("a count may be 0, and a stay lasts at least one step", span, hint)
        elif lengths is None:
            stay = Stay(state, "table", _length(least.span.text, span), np.ones(1))
        else:
            stay = _count(state, _length(least.span.text, least.span), lengths)
        stay.validate(state + 1)
        length_logs(stay, 1)  # refuses one whose lengths go past the limit
    except ValueError as error:
        raise MmmError(f"this stay is not valid: {error}", span) from None
    except MmmError as error:
        raise error.at(span) from None
    return stay


def _length(text: str, span: Span) -> int:
    if not (text.isascii() and text.isdigit() and text.strip("0")):
        raise MmmError(f"a stay lasts a whole number of steps, 1 or more, not {text}", span)
    limits.STAY.check(float(text))
    return int(text)


def _table(state: int, written: tree.Rule) -> Stay:
    for formula in written.formulas:
        raise MmmError("the length of a stay cannot depend on inputs", formula.span)
    lengths = np.array([_length(name, written.span) for name, _ in written.weights])
    weights = np.bincount(lengths, [weight for _, weight in written.weights])
    if not len(possible := np.flatnonzero(weights)):
        raise MmmError("the weights of this stay are all 0", written.span, "make one positive")
    return Stay(state, "table", int(possible[0]), weights[possible[0] : possible[-1] + 1])


def _count(state: int, least: int, call: tree.Call) -> Stay:
    kind = call.name.text
    if kind not in COUNTS:
        raise MmmError(f"a stay cannot last {kind!r}", call.name.span, one_of(kind, COUNTS))
    signature = Signature(kind, tuple(map(Parameter, COUNTS[kind])))
    bound = signature.bind([name and name.text for name, _ in call.arguments])
    given = {}
    for parameter, (_, value) in zip(bound, call.arguments, strict=True):
        if parameter is None or (number := number_of(value)) is None:
            raise MmmError("a stay's distribution takes plain numbers", value.span)
        given[parameter.name] = number
    return Stay(state, kind, least, np.array([given[name] for name in COUNTS[kind]]))  # type: ignore[arg-type]
