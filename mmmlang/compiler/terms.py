"""Sums of literal terms, from expressions that are read and never run."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mmmlang import limits
from mmmlang.compiler.body import Body, literal_items
from mmmlang.errors import MmmError
from mmmlang.ir.hidden.terms import Levels, Sums, Term, check_levels
from mmmlang.syntax import tree

WrittenSum = Mapping[Term | None, float]  # None is the constant


def compile_sum(written: tree.Expression, series: str | None = None) -> WrittenSum:
    """Only the `series` of this name, if there is one, may be read at earlier steps."""
    found: dict[Term | None, float] = {}
    for sign, part in _addends(written):
        factor, term = _product(part, series)
        found[term] = found.get(term, 0.0) + sign * factor
        if not np.isfinite(found[term]):
            raise MmmError("this number is too large", part.span)
    return found


def sums_of(each: Sequence[WrittenSum]) -> Sums:
    """A term that one sum lacks has the coefficient 0 there."""
    terms = tuple(dict.fromkeys(term for own in each for term in own if term is not None))
    rows = [[own.get(term, 0.0) for term in (None, *terms)] for own in each]
    return Sums(terms, np.array(rows, np.float64).reshape(len(each), 1 + len(terms)))


def compile_levels(body: Body, terms: Sequence[Term]) -> Levels:
    """The option `levels={habitat: ["field", "wood"]}`, checked against the model's terms."""
    levels: Levels = ()
    if (written := body.written_option("levels")) is not None:
        if not isinstance(written, tree.Operation) or written.operator != "record":
            hint = 'write levels={habitat: ["field", "wood"]}'
            raise MmmError("levels must be a record", written.span, hint)
        for key, values in zip(written.operands[::2], written.operands[1::2], strict=True):
            name = _name_in(key) or key.span.text
            listed = (_name_in(item) or item.span.text for item in literal_items(values, name))
            levels += ((name, tuple(listed)),)
    try:
        check_levels(levels, terms)
    except ValueError as error:
        raise MmmError(f"{body.title} is not valid: {error}", (written or body).span) from None
    return levels


def _addends(written: tree.Expression) -> Iterator[tuple[int, tree.Expression]]:
    waiting = [(1, written)]
    while waiting:
        sign, part = waiting.pop()
        match part:
            case tree.Operation("+" | "-" as operator, (left, right)):
                waiting += [(sign if operator == "+" else -sign, right), (sign, left)]
            case tree.Operation("positive" | "negative" as operator, (inner,)):
                waiting.append((sign if operator == "positive" else -sign, inner))
            case _:
                yield sign, part


def number_of(written: tree.Expression) -> float | None:
    if isinstance(written, tree.Literal) and type(written.value) in (int, float):
        try:
            return float(written.value or 0)
        except OverflowError:
            raise MmmError("this number is too large", written.span) from None
    return None


def _product(written: tree.Expression, series: str | None) -> tuple[float, Term | None]:
    if (constant := number_of(written)) is not None:
        return constant, None
    if isinstance(written, tree.Operation) and written.operator == "*":
        for number, other in (written.operands, written.operands[::-1]):
            if (factor := number_of(number)) is not None:
                return factor, _term(other, series)
    return 1.0, _term(written, series)


def _name_in(written: tree.Expression) -> str | None:
    match written:
        case tree.Name(name) | tree.Literal(str() as name):
            return name
    return None


def _term(written: tree.Expression, series: str | None) -> Term:
    if column := _name_in(written):
        return Term(column)
    match written:
        case tree.Comparison(("==",), (left, tree.Literal(str() as value))) if _name_in(left):
            return Term(_name_in(left) or "", value)
        case tree.Operation("index", (left, tree.Literal(int() as index))) if index < 0:
            if series is None or (_name_in(left) or "").casefold() != series.casefold():
                hint = "give the earlier values as a column of their own"
                hint += f", or write {series}[{index}]" if series else ""
                raise MmmError("only a mean looks back, at its own steps", written.span, hint)
            if -index > limits.LAG.most:
                raise limits.LAG.error().at(written.span)
            return Term(lag=-index)
    hint = 'a term is a number, 0.3*water, 0.3*(habitat == "wood") or 0.3*rate[-1]'
    raise MmmError("this is not a sum of literal terms", written.span, hint)
