"""What only some kinds of model can do. A kind has an interface by having its methods."""

from typing import Any, Protocol, TypeVar, runtime_checkable

from mmmlang.data.encoders import Encoder
from mmmlang.errors import MmmError
from mmmlang.models.model import Model
from mmmlang.models.requests import Scores

Interface = TypeVar("Interface")


class SequenceModel(Protocol):
    """Has weights, and gives each sequence a probability."""

    @property
    def encoder(self) -> Encoder: ...


@runtime_checkable
class HasHiddenStates(Protocol):
    """`states` are the known ones, in the shape of the data, or None."""

    def best_path(self, data: Any, method: str | None, states: Any) -> Any: ...
    def several_paths(self, data: Any, count: int, states: Any) -> Any: ...
    def state_chances(self, data: Any, future: bool, states: Any) -> Any: ...
    def scores_with(self, data: Any, skip: int, states: Any) -> Scores: ...


@runtime_checkable
class HasTables(Protocol):
    """Is a weighted sum of tables, one of which serves each step."""

    def table_influence(self, data: Any, method: str | None) -> Any: ...


def able_to(verb: str, interface: type[Interface], model: Model) -> Interface:
    """The model, if it has the interface that the verb needs."""
    if not issubclass(type(model), interface):  # which, unlike isinstance, is cached
        raise model.cannot(verb)
    return model  # type: ignore[return-value]


@runtime_checkable
class HasInputs(Protocol):
    """May depend on columns that it does not emit."""

    def next_given(self, history: Any, inputs: Any) -> dict[Any, Any]: ...


def next_given(model: Model, history: Any, inputs: Any) -> dict[Any, Any]:
    """What `next` gives when the next step has these inputs."""
    if not isinstance(model, HasInputs):
        raise MmmError(f"inputs= does not apply to {model.noun}")
    return model.next_given(history, inputs)
