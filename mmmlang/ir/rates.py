"""A chain in continuous time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints, log_of
from mmmlang.ir.hidden.terms import Levels, Sums, check_levels, columns_in, levels_text
from mmmlang.ir.models import ModelIR
from mmmlang.ir.source import block, final_list, symbol_lines, word_of
from mmmlang.ir.stored import stored
from mmmlang.ir.values import quote, spell_weight
from mmmlang.limits import Limit

STATES = Limit(200, "states in continuous time")


def shifts_of(coefficients: Floats, usual: Floats) -> Floats:
    """What the usual inputs add to each exponent, whatever their order, without float noise."""
    return np.array([float(f"{math.fsum(row):.15g}") for row in coefficients[:, 1:] * usual])


@stored("rates")
@dataclass(frozen=True, eq=False)
class RatesIR(ModelIR):
    """Move m goes from `sources[m]` to `targets[m]`, at `factors[m]` times exp of its exponent."""

    printed_exactly = ("usual",)

    alphabet: Alphabet
    sources: Ints
    targets: Ints
    factors: Floats  # a 0 is one that fitting took there, which is still a parameter
    exponents: Sums  # each constant is at the usual inputs, so that rounding an effect keeps it
    effects: Flags  # move x term: those that are written, even as 0*x, and so are fitted
    usual: Floats  # by term: its value where no input is given
    start: Floats  # weights by state; all 0 means the first state that can be left
    exact: tuple[int, ...] = ()  # the states whose arrivals are seen when they happen
    state: str = "state"  # the names of columns in the data
    time: str = "time"
    levels: Levels = ()
    name: str | None = None

    @property
    def coefficients(self) -> Floats:
        """Move x (the log rate where every term is 0, and then each term's effect)."""
        table = self.exponents.coefficients.copy()
        table[:, 0] += log_of(self.factors) - shifts_of(table, self.usual)
        return table

    def with_coefficients(self, coefficients: Floats) -> "RatesIR":
        """Each factor is its rate at the usual inputs, which can be read on any scale of them."""
        effects = coefficients[:, 1:] * np.isfinite(coefficients[:, :1])
        table = np.column_stack([np.zeros(len(effects)), effects + 0.0])
        logs = coefficients[:, 0] + shifts_of(table, self.usual)
        table[:, 0] = np.where(np.isfinite(logs) & (np.abs(logs) > 700), logs, 0.0)  # past floats
        factors = np.exp(logs - table[:, 0])
        return replace(self, factors=factors, exponents=Sums(self.exponents.terms, table))

    def __eq__(self, other: object) -> bool:
        """A move that fitting took to 0 is not written, and so does not tell models apart."""
        return isinstance(other, RatesIR) and self._lines("") == other._lines("")

    def validate(self) -> None:
        check.check_alphabet(self.alphabet)
        states, moves, terms = len(self.alphabet), len(self.factors), self.exponents.terms
        check.require(states <= STATES.most, "too many states")
        for ends in (self.sources, self.targets):
            check.require_array(ends, np.int64, 1)
            check.require(
                len(ends) == moves and 0 <= ends.min() <= ends.max() < states, "a bad move"
            )
        in_order = (np.diff(self.sources * states + self.targets) > 0).all()
        check.require(in_order and (self.sources != self.targets).all(), "a bad move")
        for numbers, size in (
            (self.factors, moves),
            (self.start, states),
            (self.usual, len(terms)),
        ):
            check.require_array(numbers, np.float64, 1)
            check.require(len(numbers) == size and np.isfinite(numbers).all(), "a bad number")
        check.require(min(self.factors.min(), self.start.min()) >= 0, "a bad weight")
        check.require(self.factors.any(), "no moves")
        self.exponents.validate(moves)
        check.require_array(self.effects, np.bool_, 2)
        check.require(self.effects.shape == (moves, len(terms)), "uneven arrays")
        check.require(not self.exponents.coefficients[:, 1:][~self.effects].any(), "a bad effect")
        check.require(not any(term.lag for term in terms), "a term that looks back")
        check_levels(self.levels, terms)
        for state in self.exact:
            check.require_index(state, states)
        columns = [self.state, self.time, *columns_in(terms)]
        check.require(self.state not in columns[1:], f"two uses for the column {self.state!r}")
        check.require_name(self.name or "learned")

    def declaration(self) -> list[str]:
        return self._lines(self.name or "learned")

    def _lines(self, name: str) -> list[str]:
        options = [f"state={quote(self.state)}", f"time={quote(self.time)}"]
        if self.exact:
            options.append(f"exact={final_list(self.alphabet, self.exact)}")
        is_written = np.asarray(self.effects[self.factors > 0].any(axis=0))
        terms = [term for at, term in enumerate(self.exponents.terms) if is_written[at]]
        if levels := tuple(own for own in self.levels if own[0] in columns_in(terms)):
            options.append(levels_text(levels))
        pairs = zip(terms, self.usual[is_written].tolist(), strict=True)
        if usual := sorted(f"{word_of(t.column)}: {spell_weight(x)}" for t, x in pairs if x):
            options.append(f"usual={{{', '.join(usual)}}}")
        heading = f"rates {name} with {', '.join(options)}"
        return block(heading, symbol_lines(self.alphabet), self._rules())

    def _rules(self) -> Iterator[str]:
        names = self.alphabet.names
        if self.start.any():
            pairs = zip(names, self.start.tolist(), strict=True)
            yield f":{{{'|'.join(f'{name}={spell_weight(w)}' for name, w in pairs if w)}}}"
        for source in np.unique(self.sources[self.factors > 0]).tolist():
            moves = np.flatnonzero((self.sources == source) & (self.factors > 0)).tolist()
            weights = (f"{names[self.targets[move]]}={self._weight(move)}" for move in moves)
            yield f"{names[source]}:{{{' | '.join(weights)}}}"

    def _weight(self, move: int) -> str:
        factor = spell_weight(self.factors.item(move))
        written = np.flatnonzero(self.effects[move])
        written = np.array(sorted(written, key=lambda at: self.exponents.terms[at].text()), int)
        row = self.exponents.coefficients[[move]][:, np.append(0, written + 1)]
        row[:, 0] -= shifts_of(row, self.usual[written])
        (exponent,) = Sums(tuple(self.exponents.terms[at] for at in written), row).texts()
        if not row[0, 0]:
            if not len(written):
                return factor
            _, sign, rest = exponent.split(" ", 2)
            exponent = sign.strip("+") + rest
        return f"exp({exponent})" if factor == "1" else f"{factor}*exp({exponent})"
