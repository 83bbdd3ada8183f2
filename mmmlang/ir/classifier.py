"""One model for each label."""

from dataclasses import dataclass, field
from typing import TypeAlias

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.hmm import HmmIR
from mmmlang.ir.mixture import FactorialIR, MixedIR

SequenceModelIR: TypeAlias = ChainIR | HmmIR | MixedIR | FactorialIR


@dataclass(frozen=True, eq=False)
class ClassifierIR(Node):
    labels: Alphabet
    models: tuple[SequenceModelIR, ...]
    name: str | None = field(default=None, compare=False)
    shares: tuple[float, ...] = ()  # how common each class is, in proportion; empty if all alike

    def validate(self) -> None:
        check.check_alphabet(self.labels)
        check.require(len(self.models) == len(self.labels), "a class without a model")
        for model in self.models:
            check.require(isinstance(model, SequenceModelIR), "a class without a model")
            model.validate()
        check.require(len(self.shares) in (0, len(self.labels)), "a class without a share")
        for share in self.shares:
            check.require_amount(share)
            check.require(share > 0, "a class without a share")
        check.require_name(self.name or "learned")
