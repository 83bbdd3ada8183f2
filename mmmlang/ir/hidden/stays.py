"""How long a stay in a hidden state lasts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mmmlang import limits
from mmmlang.ir import validation as check
from mmmlang.ir.arrays import Floats, Node
from mmmlang.ir.stored import stored
from mmmlang.ir.values import spell_weight

COUNTS = {"poisson": ("rate",), "negbinomial": ("mean", "size")}  # with their arguments


@stored("stay")
@dataclass(frozen=True, eq=False)
class Stay(Node):
    """`least` steps plus a count. A table's numbers are the weights of the counts 0, 1, 2..."""

    state: int
    kind: Literal["table", "poisson", "negbinomial"]
    least: int
    numbers: Floats

    def validate(self, states: int) -> None:
        check.require_index(self.state, states)
        check.require_array(numbers := self.numbers, np.float64, 1)
        check.require(type(self.least) is int and self.least >= 1, "a stay of less than one step")
        limits.STAY.check(self.least + len(numbers) - 1)
        check.require(((numbers >= 0) & (numbers < 1e300)).all(), "a negative or huge number")
        if self.kind == "table":
            check.require(numbers.any(), "no weight above 0")
            return
        check.require(len(numbers) == len(COUNTS[self.kind]), "uneven arrays")
        check.require(numbers[1:].all(), "a size of 0")
        limits.STAY.check(numbers[0])

    @property
    def parameters(self) -> int:
        is_table = self.kind == "table"
        return int(np.count_nonzero(self.numbers)) - 1 if is_table else len(self.numbers)

    def text(self) -> str:
        numbers = self.numbers.tolist()
        if self.kind == "table":
            weights = enumerate(numbers, self.least)
            return f"for {{{'|'.join(f'{n}={spell_weight(own)}' for n, own in weights if own)}}}"
        if self.kind == "poisson":
            return f"for {self.least} + poisson({numbers[0]!r})"
        return f"for {self.least} + negbinomial(mean={numbers[0]!r}, size={numbers[1]!r})"
