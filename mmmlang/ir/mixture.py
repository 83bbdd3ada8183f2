"""Weighted sums of first-order tables: mixed memory, factorial and factorial hidden models."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.chain import check_final
from mmmlang.ir.hidden.emissions import Emissions, SymbolEmissions
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Rules
from mmmlang.ir.source import block, final_list, options_text, rule_groups, symbol_lines, word_of
from mmmlang.ir.stored import stored
from mmmlang.ir.values import spell_weight


@stored("table")
@dataclass(frozen=True, eq=False)
class TableIR(Node):
    """Its keys name what part `source` was `lag` steps ago. The order-0 rule is its default."""

    source: int
    lag: int
    weight: float
    rules: Rules


Mixture = tuple[TableIR, ...]


def _validate(tables: Mixture, sources: list[int], targets: int, lags: range) -> None:
    for table in tables:
        check.require(isinstance(table, TableIR), "a bad table")
        check.require_index(table.source, len(sources))
        check.require(type(table.lag) is int and table.lag in lags, "a bad lag")
        check.require_amount(table.weight)
        check.check_rules(table.rules, sources[table.source], targets, most_order=1)
    check.require(any(table.weight for table in tables), "no table with any weight")
    check.require(len({(t.source, t.lag) for t in tables}) == len(tables), "one table twice")


_LAGS = range(1, limits.LAG.most + 1)


@stored("mixed")
@dataclass(frozen=True, eq=False)
class MixedIR(ModelIR):
    alphabet: Alphabet
    tables: Mixture
    smooth: float = 0.0
    end: int | None = None
    name: str | None = field(default=None, compare=False)
    final: tuple[int, ...] = ()  # the symbols that are never left, ascending

    def validate(self) -> None:
        check.check_alphabet(self.alphabet)
        _validate(self.tables, [len(self.alphabet)], len(self.alphabet), _LAGS)
        check.require_amount(self.smooth)
        if self.end is not None:
            check.require_index(self.end, len(self.alphabet))
        check_final(self.final, self.alphabet, self.end)
        check.require_name(self.name or "learned")

    def declaration(self) -> list[str]:
        alphabet = self.alphabet
        blocks = (_table(f"lag {table.lag}", table, alphabet, alphabet) for table in self.tables)
        options = options_text(
            alphabet, False, self.smooth, self.end, final_list(alphabet, self.final)
        )
        return block(f"mixed {self.name or 'learned'}{options}", symbol_lines(alphabet), *blocks)


@stored("part")
@dataclass(frozen=True, eq=False)
class PartIR(Node):
    name: str
    alphabet: Alphabet
    transitions: Mixture
    states: Alphabet | None = None
    emissions: Mixture = ()
    final: tuple[int, ...] = ()  # the symbols that an observed part never leaves, ascending
    # What its own states emit, in place of tables of symbols. Its alphabet is then its states.
    measures: Emissions | None = None

    @property
    def moves_over(self) -> Alphabet:
        """What the part's transitions run over: its states if it has any, or else its symbols."""
        return self.states or self.alphabet


def unfit_for_a_part(measures: Emissions) -> str | None:
    """What these emissions have that a part cannot, if anything."""
    if any(series.terms for series in measures.series):
        return "inputs or earlier steps"
    return "vectors" if any(series.size for series in measures.series) else None


@stored("factorial")
@dataclass(frozen=True, eq=False)
class FactorialIR(ModelIR):
    parts: tuple[PartIR, ...]
    smooth: float = 0.0
    name: str | None = field(default=None, compare=False)

    @property
    def hidden(self) -> bool:
        return self.parts[0].states is not None

    def validate(self) -> None:
        check.require(self.parts and all(isinstance(p, PartIR) for p in self.parts), "no parts")
        sizes = [len(part.moves_over) for part in self.parts]
        for part in self.parts:
            check.require_name(part.name)
            check.check_alphabet(part.alphabet)
            check.check_alphabet(part.moves_over)
            check_final(part.final, part.alphabet)
            check.require(not (self.hidden and part.final), "final symbols in a hidden part")
            hidden = (part.states is not None, bool(part.emissions) or part.measures is not None)
            check.require(hidden == (self.hidden,) * 2, "both hidden and observed parts")
            _validate(part.transitions, sizes, len(part.moves_over), _LAGS)
            if part.measures is not None:
                _validate_measures(part, part.measures)
            elif self.hidden:
                _validate(part.emissions, sizes, len(part.alphabet), range(1))
        check.require(len({p.name.casefold() for p in self.parts}) == len(sizes), "one part twice")
        check.require_amount(self.smooth)
        check.require_name(self.name or "learned")

    @property
    def kind(self) -> str:
        if any(part.measures is not None for part in self.parts):
            return "factorial measured"
        return "factorial hidden" if self.hidden else "factorial"

    def declaration(self) -> list[str]:
        parts = self.parts
        final = [f"{word_of(p.name)}: {final_list(p.alphabet, p.final)}" for p in parts if p.final]
        record = f"{{{', '.join(final)}}}" if final else ""
        options = options_text(parts[0].alphabet, False, self.smooth, None, record)
        blocks = (block(f"part {part.name}", _part(part, parts)) for part in parts)
        return block(f"factorial {self.name or 'learned'}{options}", *blocks)


def _validate_measures(part: PartIR, measures: Emissions) -> None:
    is_own = isinstance(measures, Emissions) and not isinstance(measures, SymbolEmissions)
    check.require(is_own and not part.emissions and part.alphabet == part.states, "bad emissions")
    measures.validate(len(part.moves_over))
    check.require(not (fault := unfit_for_a_part(measures)), f"a part with {fault}")


def _part(part: PartIR, parts: tuple[PartIR, ...]) -> Iterator[str]:
    if (symbols := part.measures.symbols if part.measures else part.alphabet) is not None:
        yield from symbol_lines(symbols)
    if part.states is not None and part.states.names == part.states.spellings:
        yield f"states [{' '.join(part.states.names)}]"
    elif part.states is not None:
        yield from block("states", symbol_lines(part.states))
    for table in part.transitions:
        source = parts[table.source]
        heading = f"from {source.name}" + (f" lag {table.lag}" if table.lag > 1 else "")
        yield from _table(heading, table, source.moves_over, part.moves_over)
    for table in part.emissions:
        source = parts[table.source]
        yield from _table(f"emit {source.name}", table, source.moves_over, part.alphabet)
    if part.measures is not None:
        for state, text in zip(part.moves_over.names, part.measures.texts(), strict=True):
            yield f"{state} -> {text}"


def _table(heading: str, table: TableIR, sources: Alphabet, targets: Alphabet) -> list[str]:
    heading = f"{heading} = {spell_weight(table.weight)}"
    return block(heading, rule_groups(table.rules, sources, targets))
