"""What every kind of model has in common."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from mmmlang.data.folders import Folder, Parsed
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array
from mmmlang.ir.models import ModelIR
from mmmlang.models.methods import VerbMethods
from mmmlang.models.parameters import parameters_of
from mmmlang.models.requests import (
    Arrival,
    FitOptions,
    SampleOptions,
    Scores,
    TimedArrival,
    Training,
)
from mmmlang.registry import all_verbs, is_model_verb
from mmmlang.values.arguments import refuse_others
from mmmlang.values.display import literal
from mmmlang.values.fields import NoSuchField
from mmmlang.values.stream import Feed

IR = TypeVar("IR", bound=ModelIR)


class Model(VerbMethods):
    """Every verb whose first argument is a model is also a method.

    The verbs check their arguments and then call the methods below. A kind of model overrides
    those that it can answer. What only a few kinds can do is in `interfaces.py`.
    """

    noun = "a model"
    is_hidden = False  # whether it has states that are not observed
    seconds_to_fit_a_step = 2e-6  # roughly; it decides whether classes are fitted side by side

    fit_options: ClassVar[type] = FitOptions  # a dataclass, with a field for each that it takes
    noun_in_fit = ""  # what it is called when an option is refused, if not by its `noun`

    def options_from(self, given: Mapping[str, Any]) -> Any:
        """The `fit_options`, from those that were given. Any other is refused."""
        taken = [field.name for field in fields(self.fit_options)]
        refuse_others(given, taken, self.noun_in_fit or self.noun)
        return self.fit_options(**{name: given[name] for name in taken if name in given})

    def fitted(self, data: Any, options: Any) -> "Model":
        raise self.cannot("fit")

    def at_order(self, order: Any) -> "Model":
        """The model as it is when a verb is given `order=`. Only chains have an order to set."""
        refuse_others({"order": order}, (), self.noun)
        return self

    def scores(self, data: Any, skip: int) -> Scores:
        raise self.cannot("score")

    def all_scores(self, data: Any, skip: int) -> Scores:
        """`scores`, of a folder too."""
        if not isinstance(data, Folder):
            return self.scores(data, skip)

        def settled(batch: Any) -> tuple[Array, Array]:
            scores = self.scores(batch, skip)
            return scores.log_likelihood, scores.count_steps()

        logs, steps = map(np.concatenate, zip(*Parsed(data).each(settled), strict=True))
        return Scores(logs, lambda: steps)

    def comparable_scores(self, data: Any, skip: int) -> Scores:
        """The scores that `compare` ranks by."""
        return self.all_scores(data, skip)

    def next_chances(self, history: Any) -> dict[Any, Any]:
        raise self.cannot("next")

    def chances_in(self, history: Any, time: float, inputs: Any) -> dict[Any, Any]:
        hint = "it moves in whole steps; rates() makes a chain in continuous time"
        raise MmmError(f"time= does not apply to {self.noun}", hint=hint)

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        raise self.cannot("sample")

    def feed(self, options: SampleOptions) -> Feed:
        raise self.cannot("stream")

    def long_run(self, after: Any) -> dict[Any, Any]:
        """This and `arriving` serve any kind that has a process. See `processes.py`."""
        from mmmlang.models.long_run import long_run_shares

        return long_run_shares(self, after)

    def arriving(self, target: Any, avoid: Any, after: Any) -> Arrival | TimedArrival:
        from mmmlang.models.long_run import arrival

        return arrival(self, target, avoid, after)

    def plot(self, path: Any = None, **options: Any) -> Any:
        """The verb `plot`, which takes much else besides models."""
        return all_verbs()["plot"].function(self, path, **options)

    def cannot(self, verb: str) -> MmmError:
        return MmmError(f"{verb}() does not apply to {self.noun}")

    def no_field(self, name: str) -> NoSuchField:
        error = super().no_field(name)
        if is_model_verb(name) or name == "plot":
            error.hint = f"{name} is a verb: model |> {name}(...)"
        return error


class Untrained(Model):
    """A kind of model and its settings, waiting for `fit`. It prints as the call that made it."""

    noun = "an unfitted model"

    def __init__(self, maker: str, **settings: Any) -> None:
        self._maker = maker
        self.given_settings = {name: value for name, value in settings.items() if value is not None}

    def allowing(self, unknown: Any) -> "Untrained":
        """The same, with `unknown=` among its settings, which is where `fit` looks for it."""
        if unknown is not None:
            self.given_settings["unknown"] = unknown
        return self

    def cannot(self, verb: str) -> MmmError:
        hint = f"fit it first, and use what fit returns: {self} |> fit(data)"
        return MmmError(f"{verb}() needs a model with weights, and {self} has none yet", hint=hint)

    def chances_in(self, history: Any, time: float, inputs: Any) -> dict[Any, Any]:
        raise self.cannot("next")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        settings = (f"{name}={literal(value)}" for name, value in self.given_settings.items())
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
        return parameters_of(self)

    def title(self) -> str:
        """A few words that tell this model from others in a table."""
        return self.ir.name or self.noun

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weighted) and bool(self.ir == other.ir)

    def __hash__(self) -> int:
        return hash(type(self))

    def __str__(self) -> str:
        return self.ir.source()

    def __repr__(self) -> str:
        """Source too, but with only the digits that matter."""
        from mmmlang.ir.rounding import readable

        return readable(self.ir).source()

    def _repr_html_(self) -> str:
        from mmmlang.values.html import source_html

        return source_html(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies leave the cached tables behind."""
        return type(self), (self.ir, self._training)
