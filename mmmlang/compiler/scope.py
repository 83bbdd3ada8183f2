"""What the names of one script or module stand for."""

from dataclasses import dataclass, field, replace

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.pipeline import PipelineIR
from mmmlang.ir.program import Function
from mmmlang.ir.signature import Signature


@dataclass
class FunctionScope:
    own: set[str]  # every name that the block gives a value, anywhere
    local: dict[str, str]  # the slots of its parameters, and of the names given a value so far


@dataclass
class Scope:
    """Functions and variables have separate names, since a function is only ever called."""

    prefix: str = ""  # keeps a module's slots apart from its user's
    variables: set[str] = field(default_factory=set)
    functions: dict[str, tuple[Signature, Function]] = field(default_factory=dict)
    alphabets: dict[str, Alphabet] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    defining: str | None = None  # the function whose body this is
    pipelines: dict[str, PipelineIR] = field(default_factory=dict)  # variables that can be called
    function: FunctionScope | None = None  # while a function's block is compiled

    @property
    def local(self) -> dict[str, str]:
        return self.function.local if self.function else {}

    def copy(self) -> "Scope":
        return Scope(
            self.prefix,
            set(self.variables),
            dict(self.functions),
            dict(self.alphabets),
            set(self.read),
            pipelines=dict(self.pipelines),
        )

    def inner(self) -> "Scope":
        """For a block that may not run. What it declares serves `over` and calls only inside it."""
        return replace(self, alphabets=dict(self.alphabets), pipelines=dict(self.pipelines))

    def forget_changed_in(self, inner: "Scope") -> None:
        self.alphabets = {k: v for k, v in self.alphabets.items() if inner.alphabets.get(k) is v}
        self.pipelines = {k: v for k, v in self.pipelines.items() if inner.pipelines.get(k) is v}
