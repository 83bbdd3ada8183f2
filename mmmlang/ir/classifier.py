"""One model for each label."""

from dataclasses import dataclass, field

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.models import ModelIR
from mmmlang.ir.source import block, list_option, named_values
from mmmlang.ir.stored import stored
from mmmlang.ir.values import spell_weight

CLUSTERS = "clusters"  # the name of one that was learned without labels; it outlasts printing


@stored("classifier")
@dataclass(frozen=True, eq=False)
class ClassifierIR(ModelIR):
    scores_sequences = False

    labels: Alphabet
    models: tuple[ModelIR, ...]
    name: str | None = field(default=None, compare=False)
    shares: tuple[float, ...] = ()  # how common each class is, in proportion; empty if all alike

    @property
    def kind(self) -> str:
        return CLUSTERS if self.name == CLUSTERS else self.stored_as

    def validate(self) -> None:
        check.check_alphabet(self.labels)
        check.require(len(self.models) == len(self.labels), "a class without a model")
        for model in self.models:
            check.require(model.scores_sequences, "a class without a model")
            model.validate()
        check.require(len(self.shares) in (0, len(self.labels)), "a class without a share")
        for share in self.shares:
            check.require_amount(share)
            check.require(share > 0, "a class without a share")
        check.require_name(self.name or "learned")

    def declaration(self) -> list[str]:
        arrows = []
        for label, model in zip(named_values(self.labels), self.models, strict=True):
            heading, *body = model.declaration()
            arrows.append([f"{label} -> {heading}", *body])
        shares = list_option("shares", map(spell_weight, self.shares))
        return block(f"classifier {self.name or 'learned'}{shares}", *arrows)
