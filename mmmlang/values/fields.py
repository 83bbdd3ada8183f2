"""What `x.field` can reach in a script."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from mmmlang.errors import MmmError, one_of

Value = TypeVar("Value")


class internal(cached_property[Value]):
    """A cached property that other code may use, but that is not a field for scripts to see."""


def properties_of(value: Any) -> tuple[str, ...]:
    return _properties(value.__class__)


@cache
def _properties(kind: Any) -> tuple[str, ...]:
    public = (name for name in dir(kind) if not name.startswith("_"))
    return tuple(n for n in public if type(getattr(kind, n)) in (property, cached_property))


class HasFields:
    """Scripts see the public properties and dataclass fields of these objects, and nothing else."""

    noun = "a result"
    is_block = False  # whether it takes several lines to show
    is_source = False  # whether it shows as source, which can be coloured

    def field_names(self) -> list[str]:
        names = list(properties_of(self))
        if dataclasses.is_dataclass(self):
            names += [field.name for field in dataclasses.fields(self)]
        return [name for name in names if not name.startswith("_")]

    def field(self, name: str) -> Any:
        if name not in self.field_names():
            raise self.no_field(name)
        return getattr(self, name)

    def to_pandas(self) -> Any:
        """A DataFrame or a Series, with this result's labels."""
        hint = "use it on a result or table"
        raise MmmError(f"to_pandas() does not apply to {self.noun}", hint=hint)

    def no_field(self, name: str) -> "NoSuchField":
        names = self.field_names()
        hint = one_of(name, names) if names else None
        return NoSuchField(f"{self.noun} has no field {name!r}", hint=hint)


class ListLike:
    """Reads and prints like a list, but keeps its items in arrays."""

    noun = "a list"
    has_sequences = False

    def tolist(self) -> list[Any]:
        raise NotImplementedError

    def script_items(self) -> list[Any]:
        """What a script's loop goes over."""
        return self.tolist()

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, key: Any) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __reversed__(self) -> Iterator[Any]:
        return iter(self.tolist()[::-1])

    def index(self, value: Any, *bounds: int) -> int:
        return self.tolist().index(value, *bounds)

    def count(self, value: Any) -> int:
        return self.tolist().count(value)

    def __repr__(self) -> str:
        return repr(self.tolist())


Sequence.register(ListLike)  # as a base class, it would slow every `isinstance` on these


class NoSuchField(MmmError, AttributeError):
    """Also an AttributeError, so that Python's `hasattr` works."""
