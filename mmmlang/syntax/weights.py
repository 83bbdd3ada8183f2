"""One weight of a rule: a number, a fraction, or a formula such as `0.04*exp(0.12*sex)`."""

import math
import re

from mmmlang.errors import MmmError, Span
from mmmlang.ir.values import number_in
from mmmlang.syntax.tree import Argument, Call, Expression, Name, Operation

_FORMULA = re.compile(r"\bexp\s*\(")
_ENTRY = re.compile(r"""((?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[^|])*+)\|""")


def is_formula(text: str) -> bool:
    return "(" in text and _FORMULA.search(text) is not None


def entries_in(body: str) -> list[str]:
    """Cuts at each | that is not inside an input's quoted name or value."""
    entries: list[str] = _ENTRY.findall(body + "|")
    return entries if entries[-1].strip() else entries[:-1]


def factor_and_exponent(written: Expression, span: Span) -> tuple[float, Expression]:
    factor: float | None = 1.0
    match written:
        case Operation("*", [number, Call() as call]) | Operation("*", [Call() as call, number]):
            factor, written = fraction(number.span.text.strip("()")), call
    match written:
        case Call(Name("exp"), [Argument(None, exponent)]) if factor is not None and factor >= 0:
            return factor, exponent
    hint = "write exp(-2 + 0.4*water), or 0.04*exp(0.12*sex) with a number that is 0 or more"
    raise MmmError(f"{span.text!r} is not a weight", span, hint)


def fraction(text: str) -> float | None:
    top, slash, bottom = text.partition("/")
    numerator, denominator = number_in(top.strip()), number_in(bottom.strip()) if slash else 1
    if numerator is None or denominator is None or denominator <= 0:
        return None
    try:
        weight = numerator / denominator
    except OverflowError:
        return None
    lost = weight == 0 and re.match(
        r"[^eE]*[1-9]", top
    )  # too small to hold, and so not a written 0
    return weight if math.isfinite(weight) and not lost else None
