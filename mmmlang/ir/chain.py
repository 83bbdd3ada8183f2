"""A multi-order Markov chain."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.models import ModelIR
from mmmlang.ir.rules import Rules
from mmmlang.ir.source import (
    block,
    final_list,
    options_text,
    rule_groups,
    symbol_groups,
    symbol_lines,
)
from mmmlang.ir.stored import stored

KNESER_NEY: Final = "kneser-ney"
Smoothing: TypeAlias = float | Literal["kneser-ney"]


def check_final(final: tuple[int, ...], alphabet: Alphabet, end: int | None = None) -> None:
    for symbol in final:
        check.require_index(symbol, len(alphabet))
    check.require(list(final) == sorted(set(final) - {end}), "bad final symbols")


@stored("chain")
@dataclass(frozen=True, eq=False)
class ChainIR(ModelIR):
    alphabet: Alphabet
    rules: Rules
    backoff: bool = False
    smooth: Smoothing = 0.0
    end: int | None = None
    name: str | None = field(default=None, compare=False)  # a bare string has none
    final: tuple[int, ...] = ()  # the symbols that are never left, ascending

    def validate(self) -> None:
        check.check_alphabet(self.alphabet)
        check.check_rules(self.rules, len(self.alphabet), len(self.alphabet))
        check.require(len(self.rules) and isinstance(self.backoff, bool), "no rules")
        if self.smooth != KNESER_NEY or self.rules.patterns:
            check.require_amount(self.smooth)
        if self.end is not None:
            check.require_index(self.end, len(self.alphabet))
        check_final(self.final, self.alphabet, self.end)
        if self.name is not None:
            check.require_name(self.name)

    def declaration(self) -> list[str]:
        heading = f"chain {self.name or 'learned'}{self._options()}"
        return block(heading, symbol_lines(self.alphabet), self._rule_groups())

    def source(self) -> str:
        """A chain with no name and no options is a bare transition string."""
        if self.name is None and not self._options():
            return "".join([*symbol_groups(self.alphabet), *self._rule_groups()])
        return super().source()

    def _rule_groups(self) -> Iterator[str]:
        return rule_groups(self.rules, self.alphabet, self.alphabet)

    def _options(self) -> str:
        final = final_list(self.alphabet, self.final)
        return options_text(self.alphabet, self.backoff, self.smooth, self.end, final)
