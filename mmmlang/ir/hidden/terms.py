"""Sums of literal terms, such as `0.72 + 0.76*rate[-1] - 0.3*(habitat == "wood")`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats, Ints, Node
from mmmlang.ir.source import word_of
from mmmlang.ir.stored import stored
from mmmlang.ir.values import quote

UNNAMED = "value"  # what source calls a series that has no name

# Each text column with all the values that it may have. The first has no term of its own.
Levels: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]


@stored("term")
@dataclass(frozen=True)
class Term(Node):
    """A column's number; 1 where a text column has `value`; or the step `lag` steps before."""

    column: str = ""
    value: str | None = None
    lag: int = 0

    def validate(self) -> None:
        is_earlier = 0 < self.lag <= limits.LAG.most and not self.column and self.value is None
        check.require(is_earlier or (self.lag == 0 and self.column), "a bad term")

    @property
    def label(self) -> str:
        return self.column if self.value is None else f"{self.column}={self.value}"

    def text(self, series: str = UNNAMED) -> str:
        """`series` is the name of what is emitted."""
        if self.lag:
            return f"{word_of(series)}[-{self.lag}]"
        name = word_of(self.column)
        return name if self.value is None else f"({name} == {quote(self.value)})"


@stored("sums")
@dataclass(frozen=True, eq=False)
class Sums(Node):
    """Several sums over the same terms, such as one for each state."""

    terms: tuple[Term, ...]
    coefficients: Floats  # sums x (the constant, and then one for each term)
    # By coefficient, how large a change would matter. A fit knows it from the size of the inputs.
    scales: Floats | None = field(default=None, compare=False)

    def scale_of(self, field: str) -> Floats | None:
        if field != "coefficients" or self.scales is not None:
            return self.scales if field == "coefficients" else None
        # A large constant is the mark of inputs far from 0, whose slopes need as many digits.
        return np.asarray(np.abs(self.coefficients) / (1 + np.abs(self.coefficients[:, :1])))

    def of_rows(self, rows: Ints) -> "Sums":
        return replace(self, coefficients=self.coefficients[rows])

    def __len__(self) -> int:
        return len(self.coefficients)

    def validate(self, count: int) -> None:
        check.require_array(self.coefficients, np.float64, 2)
        check.require(self.coefficients.shape == (count, 1 + len(self.terms)), "uneven arrays")
        check.require(np.isfinite(self.coefficients).all(), "a bad number")
        check.require(
            self.scales is None or self.scales.shape == (1 + len(self.terms),), "bad scales"
        )
        check.require(len(set(self.terms)) == len(self.terms), "a term twice")
        for term in self.terms:
            term.validate()

    def at(self, given: Floats) -> Floats:
        """Steps x sums, from steps x terms."""
        return np.asarray(given @ self.coefficients[:, 1:].T + self.coefficients[:, 0])

    def texts(self, series: str = UNNAMED) -> list[str]:
        names = [term.text(series) for term in self.terms]
        return [_sum_text(row, names) for row in self.coefficients.tolist()]


def _sum_text(coefficients: Sequence[float], names: Sequence[str]) -> str:
    slopes = zip(coefficients[1:], names, strict=True)
    added = (f" {'-' if slope < 0 else '+'} {abs(slope)!r}*{name}" for slope, name in slopes)
    return repr(coefficients[0]) + "".join(added)


def columns_in(terms: Iterable[Term]) -> tuple[str, ...]:
    """The input columns that these terms read."""
    return tuple(dict.fromkeys(term.column for term in terms if term.column))


def levels_text(levels: Levels) -> str:
    """As the option `levels={habitat: ["field", "wood"]}`."""
    entries = (f"{word_of(name)}: [{', '.join(map(quote, own))}]" for name, own in levels)
    return f"levels={{{', '.join(entries)}}}"


def check_levels(levels: Levels, terms: Sequence[Term]) -> None:
    known = dict(levels)
    for name, values in levels:
        texts = isinstance(values, tuple) and all(isinstance(v, str) for v in (name, *values))
        check.require(texts, "bad levels")
        check.require(name in columns_in(terms), f"levels for {name!r}, which is not an input")
    as_numbers = {term.column for term in terms if term.value is None}
    for term in terms:
        if term.value is not None or term.column in known:
            check.require(term.column not in as_numbers, f"{term.column!r} as text and as a number")
            is_listed = term.value in known.get(term.column, (term.value,))
            check.require(is_listed, f"no level {term.value!r} for {term.column!r}")
