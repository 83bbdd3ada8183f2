"""A hidden Markov model."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hidden.emissions import Emissions as Emissions
from mmmlang.ir.hidden.emissions import NumberEmissions as NumberEmissions
from mmmlang.ir.hidden.emissions import SymbolEmissions as SymbolEmissions
from mmmlang.ir.hidden.layout import Layout
from mmmlang.ir.hidden.moves import Moves, TransitionsIR
from mmmlang.ir.hidden.parameters import names_of
from mmmlang.ir.hidden.terms import UNNAMED, Levels, check_levels, levels_text
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Rules
from mmmlang.ir.source import block, named_values, rule_groups, symbol_lines, value_option
from mmmlang.ir.stored import stored
from mmmlang.ir.values import quote


@stored("hmm")
@dataclass(frozen=True, eq=False)
class HmmIR(ModelIR):
    states: Alphabet
    rules: Rules  # order 0 is the start, and order 1 the transitions
    emissions: Emissions
    name: str | None = field(default=None, compare=False)
    columns: tuple[str, ...] = field(default=(), compare=False)  # names of what a step holds
    transitions: TransitionsIR | None = None  # None where first-order rules say it all
    levels: Levels = ()
    shared: tuple[str, ...] = ()  # the parameters that are one for all states

    @property
    def alphabet(self) -> Alphabet | None:
        return self.emissions.alphabet if isinstance(self.emissions, SymbolEmissions) else None

    @property
    def moves(self) -> Moves:
        return Moves(self.rules, self.transitions)

    @property
    def layout(self) -> Layout:
        channels = tuple(self.emissions.channels)
        terms = self.transitions.terms if self.transitions else ()
        names = channels or self.columns
        return Layout(self.emissions.series, names, bool(channels), terms, self.levels)

    def validate(self) -> None:
        check.check_alphabet(self.states)
        limits.STATES.check(states := len(self.states))
        if self.transitions is None:
            check.check_rules(self.rules, states, states, most_order=1)
        else:
            self.transitions.validate(self.rules, states)
        check.require(isinstance(self.emissions, Emissions), "no emissions")
        self.emissions.validate(states)
        check.require_name(self.name or "learned")
        self.validate_names()

    def validate_names(self) -> None:
        layout = self.layout
        if self.columns:
            check.require(not layout.has_channels, "columns as well as channels")
            distinct = len(set(self.columns))
            check.require(distinct == len(self.columns) == layout.emitted, "bad column names")
        check_levels(self.levels, layout.terms)
        emitted = {name.casefold() for name in layout.names}
        for name in layout.inputs:
            check.require(name.casefold() not in emitted, f"{name!r} both emitted and as an input")
        parameters = self.emissions.parameters() if self.shared else []
        for name in self.shared:
            check.require(name in names_of(parameters), f"no parameter {name!r} to share")
        for each in parameters:
            first = each.values[: each.size].tolist() * (len(each.values) // each.size)
            is_equal = not each.is_among(self.shared) or each.values.tolist() == first
            check.require(is_equal, f"a shared {each.name} that differs between states")

    def declaration(self) -> list[str]:
        options = self.transitions.options() if self.transitions else []
        columns = self.columns or (self.alphabet.columns if self.alphabet else ())
        for option, names in (("columns", columns), ("shared", self.shared)):
            if names:
                options.append(f"{option}=[{', '.join(map(quote, names))}]")
        if self.levels:
            options.append(levels_text(self.levels))
        if (symbols := self.emissions.symbols) is not None and symbols.unknown is not None:
            options.append(value_option("unknown", symbols.unknown))
        heading = " with " + ", ".join(options) if options else ""
        return block(f"hmm {self.name or 'learned'}{heading}", _body(self))


def numbered_states(count: int) -> Alphabet:
    return Alphabet(tuple(range(count)))


def series_name(columns: tuple[str, ...]) -> str:
    """What a model without channels calls its own earlier steps."""
    return columns[0] if len(columns) == 1 else UNNAMED


def _body(model: HmmIR) -> Iterator[str]:
    states, moves = model.states, model.transitions
    if (symbols := model.emissions.symbols) is not None:
        yield from symbol_lines(symbols)
    if moves is None:
        yield from rule_groups(model.rules, states, states)
    else:
        yield from moves.rule_lines(model.rules, states)
    emitted = model.emissions.texts(series_name(model.columns))
    endings = moves.arrow_endings(len(states)) if moves else [""] * len(states)
    for state, emission, ending in zip(named_values(states), emitted, endings, strict=True):
        yield f"{state} -> {emission}{ending}"
