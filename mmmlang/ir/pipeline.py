"""Stages from a photo or a recording to a label, as declared and as fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError, did_you_mean, one_of
from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.models import ModelIR
from mmmlang.ir.signature import ArgumentError, Signature
from mmmlang.ir.source import block
from mmmlang.ir.stored import stored
from mmmlang.ir.values import quote


@stored("parameter")
@dataclass(frozen=True, eq=False)
class ParameterIR(Node):
    name: str


@stored("call")
@dataclass(frozen=True, eq=False)
class CallIR(Node):
    """A stage, or an unfitted model in one. A value is a literal, a parameter or another call."""

    name: str
    arguments: tuple[tuple[str | None, Any], ...]


@stored("pipeline")
@dataclass(frozen=True, eq=False)
class PipelineIR(ModelIR):
    scores_sequences = False
    printed_exactly = ("parameters", "stages")

    parameters: tuple[tuple[str, Any], ...]
    stages: tuple[CallIR, ...]
    name: str | None = field(default=None, compare=False)

    @property
    def defaults(self) -> dict[str, Any]:
        return dict(self.parameters)

    @property
    def reads_recordings(self) -> bool:
        """Or else photos. The first stage decides."""
        return bool(self.stages) and self.stages[0].name in READS_RECORDINGS

    def varied(self, values: Mapping[str, Any]) -> "PipelineIR":
        for name, value in values.items():
            if name not in self.defaults:
                hint = one_of(name, self.defaults) if self.parameters else None
                raise MmmError(f"pipeline {self.name!r} has no parameter {name!r}", hint=hint)
            if not isinstance(value, str | int | float | None):
                raise MmmError(f"{name} must be one number, text, true, false or none")
        return replace(self, parameters=tuple((self.defaults | dict(values)).items()))

    def validate(self) -> None:
        check.require_name(self.name or "learned")
        for name in self.defaults:
            check.require_name(name)
        try:
            steps_of(self.varied(self.defaults))
        except MmmError as error:
            raise ValueError(error.message) from None

    def declaration(self) -> list[str]:
        listed = ", ".join(f"{key}={written(value)}" for key, value in self.parameters)
        return block(f"pipeline {self.name or 'learned'}({listed})", map(written, self.stages))


@stored("channels_of_recordings")
@dataclass(frozen=True, eq=False)
class ChannelsIR(Node):
    """What a fitted pipeline knows of the recordings that it learned from."""

    names: tuple[str, ...]  # of the columns that it reads, if they had names
    kept: tuple[int, ...]  # their places among all the columns of numbers
    width: int  # how many of those there were
    lengths: tuple[int, ...] = (2, 2)  # the steps of a short gesture, and of a long one

    def validate(self) -> None:
        check.require(self.kept and len(self.names) in (0, len(self.kept)), "bad channels")
        for place in self.kept:
            check.require_index(place, self.width)
        short, long = self.lengths
        check.require(0 < short <= long < 1 << 31, "bad lengths")


@stored("recogniser")
@dataclass(frozen=True, eq=False)
class RecogniserIR(ModelIR):
    """A fitted pipeline. Each stage that learns has some arrays, or models, or both."""

    scores_sequences = False
    printed_exactly = ("learned",)  # which is not printed at all

    pipeline: PipelineIR
    labels: Alphabet
    shape: tuple[int, ...]  # of one photo's features, where they reach the first stage that learns
    learned: tuple[tuple[Any, ...], ...]  # by stage
    channels: ChannelsIR | None = None  # None for photos

    @property
    def name(self) -> str | None:  # type: ignore[override]
        return self.pipeline.name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RecogniserIR) or self.pipeline != other.pipeline:
            return False
        mine, theirs = ([part for each in ir.learned for part in each] for ir in (self, other))
        return (self.labels, self.shape, self.channels, len(mine)) == (
            other.labels,
            other.shape,
            other.channels,
            len(theirs),
        ) and all(map(np.array_equal, mine, theirs))

    def validate(self) -> None:
        check.require(isinstance(self.pipeline, PipelineIR), "no pipeline")
        self.pipeline.validate()
        check.check_alphabet(self.labels)
        check.require(all(type(size) is int and size > 0 for size in self.shape), "a bad shape")
        check.require((self.channels is None) != self.pipeline.reads_recordings, "no channels")
        if self.channels is not None:
            self.channels.validate()
        for step, parts in zip(steps_of(self.pipeline), self.learned, strict=True):
            check.require(bool(parts) == step.learns, "a stage without what it learned")
            for part in parts:
                if isinstance(part, ClassifierIR):
                    part.validate()
                    check.require(part.labels == self.labels, "a class without a model")
                elif isinstance(part, ModelIR):
                    part.validate()
                else:
                    check.require(
                        part.dtype.kind in "if" and np.isfinite(part).all(), "a bad array"
                    )

    def declaration(self) -> list[str]:
        labels = " ".join(self.labels.names)
        note = f"# Fitted to {labels}. Only a .npz file keeps what it learned."
        return [note, *self.pipeline.declaration()]


class StageType(NamedTuple):
    signature: Signature
    defaults: dict[str, Any]
    takes: Callable[
        [dict[str, Any]], tuple[str, ...]
    ]  # the kinds it can follow, given its settings
    gives: str | None  # None for the kind that it was given
    learns: bool


# The library enters its stages here, and the verbs that make a model for one, as it loads.
STAGES: dict[str, StageType] = {}
MODELS: dict[str, Callable[..., Any]] = {}
STAGE_LOADERS: list[Callable[[], None]] = []  # which load it, once a pipeline needs them
READS_RECORDINGS = ("resample",)


class Step(NamedTuple):
    """A stage with all its settings checked and filled in. Equal steps do the same work."""

    name: str
    settings: tuple[tuple[str, Any], ...]
    gives: str
    learns: bool


class StageError(ArgumentError):
    """`stage` is the one at fault, and `position` that of its argument, if one is."""

    stage = 0


def steps_of(pipeline: PipelineIR) -> tuple[Step, ...]:
    """Checks each stage's arguments, and that it can follow the one before."""
    for load in STAGE_LOADERS:
        load()
    steps: list[Step] = []
    first = "recording" if pipeline.reads_recordings else "image"
    for index, call in enumerate(pipeline.stages):
        try:
            steps.append(_step(call, pipeline.defaults, steps[-1].gives if steps else first))
        except MmmError as error:
            fault = StageError(error.message, hint=error.hint)
            fault.stage, fault.position = index, getattr(error, "position", None)
            raise fault from None
    if not steps or steps[-1].gives != "label":
        hint = "end it with classify(...) or nearest()"
        raise MmmError(f"pipeline {pipeline.name!r} does not end in a label", hint=hint)
    return tuple(steps)


def _step(call: CallIR, parameters: Mapping[str, Any], kind: str) -> Step:
    if call.name not in STAGES:
        raise MmmError(f"no stage named {call.name!r}", hint=one_of(call.name, STAGES))
    signature, defaults, takes, gives, learns = STAGES[call.name]
    settings = dict(defaults)
    for position, parameter in enumerate(signature.bind([name for name, _ in call.arguments])):
        assert parameter is not None and parameter.check is not None
        try:
            value = _value(call.arguments[position][1], parameters)
            settings[parameter.name] = parameter.check(value, parameter.name)
        except MmmError as error:
            raise ArgumentError(error.message, hint=error.hint).of(position) from None
    if kind not in (kinds := takes(settings)):
        makers = ", ".join(f"{name}()" for name, each in STAGES.items() if each.gives in kinds)
        hint = f"it goes after one of {makers}" if makers else "move it earlier"
        message = f"{call.name}() takes {' or '.join(map(_noun, kinds))}, but gets {_noun(kind)}"
        raise MmmError(message, hint="nothing can follow a label" if kind == "label" else hint)
    return Step(call.name, tuple(sorted(settings.items())), gives or kind, learns)


def _noun(kind: str) -> str:
    return kind if kind.endswith("s") else f"an {kind}" if kind == "image" else f"a {kind}"


def _value(value: Any, parameters: Mapping[str, Any]) -> Any:
    if isinstance(value, ParameterIR):
        if value.name not in parameters:
            hint = did_you_mean(value.name, parameters) or f'write "{value.name}" if it is text'
            raise MmmError(f"the pipeline has no parameter {value.name!r}", hint=hint)
        return parameters[value.name]
    if not isinstance(value, CallIR):
        return value
    if value.name not in MODELS:
        hint = f"the only calls in a stage are {', '.join(MODELS)}"
        raise MmmError(f"{value.name}() does not make a model for a pipeline", hint=hint)
    given = [(name, _value(each, parameters)) for name, each in value.arguments]
    Signature(value.name, (), True, True).bind([name for name, _ in given])
    named = {name: each for name, each in given if name}
    return MODELS[value.name](*(each for name, each in given if not name), **named)


def written(value: Any) -> str:
    if isinstance(value, CallIR):
        listed = (f"{name}=" * bool(name) + written(each) for name, each in value.arguments)
        return f"{value.name}({', '.join(listed)})"
    if isinstance(value, ParameterIR):
        return value.name
    return quote(value) if isinstance(value, str) else str(value).lower()
