"""What every kind of model is, as arrays."""

from typing import ClassVar

from mmmlang.ir.arrays import Node


class ModelIR(Node):
    """A subclass is a frozen dataclass, marked `@stored`, with a `name` that may be None."""

    name: str | None
    scores_sequences: ClassVar[bool] = True  # and so may be the model of a class

    @property
    def kind(self) -> str:
        """The key under which the class that users hold is registered."""
        return self.stored_as

    def validate(self) -> None:
        """Raises ValueError unless it is as the compiler would have made it."""
        raise NotImplementedError

    def declaration(self) -> list[str]:
        """The lines of source that declare it."""
        raise NotImplementedError

    def source(self) -> str:
        """Text that parses back to an equal model."""
        return "\n".join(self.declaration())
