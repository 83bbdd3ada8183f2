"""What every kind of model has in common."""

from typing import Any, Generic, TypeVar

import numpy as np

from mmmlang.data.folders import Folder, Parsed
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array
from mmmlang.ir.models import ModelIR
from mmmlang.models.methods import VerbMethods
from mmmlang.models.requests import Arrival, FitOptions, SampleOptions, Scores, Training
from mmmlang.registry import all_verbs, model_verbs
from mmmlang.values.display import literal
from mmmlang.values.fields import NoSuchField
from mmmlang.values.stream import Feed

IR = TypeVar("IR", bound=ModelIR)


class Model(VerbMethods):
    """Every verb whose first argument is a model is also a method.

    The verbs check their arguments and then call the methods that start with `_`. A kind of model
    overrides those that it can answer.
    """

    noun = "a model"
    _seconds_to_fit_a_step = 2e-6  # roughly; it decides whether classes are fitted side by side

    def _fit(self, data: Any, options: FitOptions) -> "Model":
        raise self._cannot("fit")

    def _scores(self, data: Any, skip: int, order: Any) -> Scores:
        raise self._cannot("score")

    def _all_scores(self, data: Any, skip: int, order: Any) -> Scores:
        """`_scores`, of a folder too."""
        if not isinstance(data, Folder):
            return self._scores(data, skip, order)

        def settled(batch: Any) -> tuple[Array, Array]:
            scores = self._scores(batch, skip, order)
            return scores.log_likelihood, scores.count_steps()

        logs, steps = map(np.concatenate, zip(*Parsed(data).each(settled), strict=True))
        return Scores(logs, lambda: steps)

    def _comparable_scores(self, data: Any, skip: int) -> Scores:
        """The scores that `compare` ranks by."""
        return self._all_scores(data, skip, None)

    def _next(self, history: Any, order: Any) -> dict[Any, Any]:
        raise self._cannot("next")

    def _sample(self, n: int, count: int | None, options: SampleOptions) -> Any:
        raise self._cannot("sample")

    def _feed(self, options: SampleOptions) -> Feed:
        raise self._cannot("stream")

    def _stationary(self, after: Any, order: Any) -> dict[Any, Any]:
        raise self._cannot("stationary")

    def _reach(self, target: Any, after: Any, order: Any) -> Arrival:
        raise self._cannot("reach")

    def plot(self, path: Any = None, **options: Any) -> None:
        """The verb `plot`, which takes much else besides models."""
        all_verbs()["plot"].function(self, path, **options)

    def _cannot(self, verb: str) -> MmmError:
        return MmmError(f"{verb}() does not apply to {self.noun}")

    def no_field(self, name: str) -> NoSuchField:
        error = super().no_field(name)
        if name in model_verbs() or name == "plot":
            error.hint = f"{name} is a verb: model |> {name}(...)"
        return error


class Untrained(Model):
    """A kind of model and its settings, waiting for `fit`. It prints as the call that made it."""

    noun = "an unfitted model"

    def __init__(self, maker: str, **settings: Any) -> None:
        self._maker = maker
        self._settings = {name: value for name, value in settings.items() if value is not None}

    def _cannot(self, verb: str) -> MmmError:
        hint = f"fit it first, and use what fit returns: {self} |> fit(data)"
        return MmmError(f"{verb}() needs a model with weights, and {self} has none yet", hint=hint)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        settings = (f"{name}={literal(value)}" for name, value in self._settings.items())
        return f"{self._maker}({', '.join(settings)})"


class Weighted(Model, Generic[IR]):
    """A model with weights, declared or fitted. It prints as source."""

    is_block = is_source = True

    def __init__(self, ir: IR, training: Training | None = None) -> None:
        self.ir = ir
        self._training = training

    @property
    def training(self) -> Training | None:
        """How fitting went, or none for a model that was declared or loaded."""
        return self._training

    @property
    def parameters(self) -> int:
        """The number of free parameters, as AIC and BIC count them. A declared zero is not one."""
        from mmmlang.models.parameters import parameters_of

        return parameters_of(self)

    def _title(self) -> str:
        """A few words that tell this model from others in a table."""
        return self.ir.name or self.noun

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weighted) and bool(self.ir == other.ir)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        from mmmlang.ir.source import source_of

        return source_of(self.ir)

    def _repr_html_(self) -> str:
        from mmmlang.values.html import source_html

        return source_html(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies leave the cached tables behind."""
        return type(self), (self.ir, self._training)
