"""A multi-order Markov chain."""

from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.rules import Rules

KNESER_NEY: Final = "kneser-ney"
Smoothing: TypeAlias = float | Literal["kneser-ney"]


def check_final(final: tuple[int, ...], alphabet: Alphabet, end: int | None = None) -> None:
    for symbol in final:
        check.require_index(symbol, len(alphabet))
    check.require(list(final) == sorted(set(final) - {end}), "bad final symbols")


@dataclass(frozen=True, eq=False)
class ChainIR(Node):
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
