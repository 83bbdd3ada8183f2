"""What plain and factorial hidden Markov models share: inference over their hidden states."""

from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.encoders import Encoder
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.models.model import IR, Weighted
from mmmlang.models.requests import Scores
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.hidden.transitions import Inferring, Transitions, inference_for
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.values.arguments import refuse_others
from mmmlang.values.fields import HasFields, internal
from mmmlang.values.record import Record
from mmmlang.values.table import Table


class Position(NamedTuple):
    """All that the steps to come depend on."""

    ahead: Floats  # see `Transitions`
    earlier: Floats | None = None  # the latest emitted steps, if a mean looks back
    is_start: bool = False


class Hidden(Weighted[IR]):
    noun = "a hidden Markov model"
    is_hidden = True

    @internal
    def encoder(self) -> Encoder:
        raise NotImplementedError

    def engine(self) -> tuple[Dynamics, Emitter]:
        raise NotImplementedError

    def parts_of_engine(self) -> tuple[Transitions | Dynamics, Emitter]:
        """As `engine`, also where the moves are not one matrix."""
        return self.engine()

    def _path_of(self, path: Ints, log_joint: float) -> Any:
        """A path through the engine's states, as users see it."""
        raise NotImplementedError

    def _shares_of(self, shares: Floats) -> Any:
        """Probabilities over the engine's states, on the last axis, as users see them."""
        raise NotImplementedError

    def by_state(self, shares: Floats) -> Record:
        """One distribution over the engine's states, as state -> probability."""
        raise NotImplementedError

    def observation_chances(self, predicted: Floats) -> dict[Any, Any]:
        """What `next` gives when the next step's states have this distribution."""
        raise NotImplementedError

    def as_one_step(self, observation: Any) -> Any:
        """One observation as data."""
        return [observation]

    def _known(self, states: Any, data: Sequences) -> Ints | None:
        refuse_others({"states": states}, (), self.noun)
        return None

    def inference(self, data: Sequences, states: Any = None) -> Inferring:
        return inference_for(*self.parts_of_engine(), data, self._known(states, data))

    def _to_score(self, data: Any) -> tuple[Emitter, Sequences]:
        sequences = self.encoder.encode(data)[0]
        return self.parts_of_engine()[1], sequences

    def scored(self, data: Sequences) -> Sequences:
        """Just what is scored, without any inputs and with a gap where a step is only history."""
        return data

    def scores(self, data: Any, skip: int) -> Scores:
        return self.scores_with(data, skip, None)

    def scores_with(self, data: Any, skip: int, states: Any) -> Scores:
        return self._scores_by(*self._to_score(data), skip, states)

    def _scores_by(self, emitter: Emitter, sequences: Sequences, skip: int, states: Any) -> Scores:
        moves, known = self.parts_of_engine()[0], self._known(states, sequences)
        scores = inference_for(moves, emitter, sequences, known).scores()
        if skip:
            rows, offsets = sequences.heads(skip)
            given = Sequences(sequences.steps[rows], offsets)
            before = inference_for(moves, emitter, given, known if known is None else known[rows])
            scores = np.subtract(scores, before.scores(), out=scores, where=scores > -np.inf)
            scores[sequences.lengths <= skip] = 0.0
        return Scores(scores, lambda: self.scored(sequences).observed(skip))

    def position(self, history: Any, name: str = "history") -> Position:
        """Where the model stands after a history, if there is one."""
        if is_empty(history):
            moves = self.parts_of_engine()[0]
            first = moves.log_start if isinstance(moves, Dynamics) else moves.first
            return Position(first, is_start=True)
        data = self.encoder.history(history, name)
        return Position(self.inference(data).predicted()[1], self.remembered(None, data))

    def remembered(self, earlier: Floats | None, data: Sequences) -> Floats | None:
        """The steps that later ones depend on, once `data` has followed those `earlier`."""
        return None

    def going_on(self, position: Position, step: Sequences) -> Sequences:
        """One step, read as following the steps before it."""
        return step

    def chances_at(self, position: Position, inputs: Any) -> dict[Any, Any]:
        refuse_others({"inputs": inputs}, (), self.noun)
        return self.observation_chances(np.exp(position.ahead[: self.engine()[0].states]))

    def next_chances(self, history: Any) -> dict[Any, Any]:
        return self.next_given(history, None)

    def next_given(self, history: Any, inputs: Any) -> dict[Any, Any]:
        return self.chances_at(self.position(history), inputs)

    def filtered(self, history: Any) -> Floats | None:
        """P(state at the last step | history), if there is a last step."""
        if is_empty(history):
            return None
        shares = self.inference(self.encoder.history(history, "after")).posteriors(future=False)
        return shares[-1] if len(shares) else None

    def best_path(self, data: Any, method: str | None, states: Any) -> Any:
        sequences, single = self.encoder.encode(data)
        return self._paths(*self.inference(sequences, states).best_paths(), sequences, single)

    def _paths(self, path: Ints, scores: Floats, data: Sequences, single: bool) -> Any:
        paths = [self._path_of(*each) for each in zip(data.cut(path), scores.tolist(), strict=True)]
        return paths[0] if single else paths

    def several_paths(self, data: Any, count: int, states: Any) -> Any:
        sequences, single = self.encoder.encode(data)
        inference = self.inference(sequences, states)
        tables = []
        for paths, joint, score in zip(
            *inference.several_paths(count), inference.scores(), strict=True
        ):
            named = [self._path_of(*each) for each in zip(paths, joint.tolist(), strict=True)]
            tables.append(
                Table({"path": named, "log_joint": joint, "probability": np.exp(joint - score)})
            )
        return tables[0] if single else tables

    def state_chances(self, data: Any, future: bool, states: Any) -> Any:
        sequences, single = self.encoder.encode(data)
        shares = self.inference(sequences, states).posteriors(future)
        return (
            self._shares_of(shares)
            if single
            else [self._shares_of(each) for each in sequences.cut(shares)]
        )

    def filter(self) -> "Filter":
        """An online filter, which takes one observation at a time."""
        return Filter(self)


def is_empty(history: Any) -> bool:
    return history is None or (isinstance(history, list | tuple) and not history)


def by_sequence(by_step: Array, data: Sequences, single: bool) -> Any:
    """One array, an array of arrays if the sequences are equally long, or else a list of them."""
    lengths = data.lengths
    if single:
        return by_step
    if len(lengths) and (lengths == lengths[0]).all():
        return by_step.reshape(len(lengths), lengths[0], *by_step.shape[1:])
    return data.cut(by_step)


class Filter(HasFields):
    """Follows the hidden state as observations arrive, in constant time and memory for each."""

    noun = "a filter"

    def __init__(self, model: Hidden[Any]) -> None:
        self._model = model
        self._position = model.position(None)
        self._log_likelihood = 0.0

    @property
    def log_likelihood(self) -> float:
        """The score of everything so far."""
        return self._log_likelihood

    def __repr__(self) -> str:
        return f"a filter, with a log-likelihood of {self._log_likelihood:g} so far"

    def update(self, observation: Any) -> Record:
        """Takes one observation, or None, and gives P(state | all so far).

        An impossible observation is refused, and leaves the filter as it was.
        """
        step, single = self._model.encoder.encode_history(
            self._model.as_one_step(observation), "the observation"
        )
        if not single or len(step.steps) != 1:
            raise MmmError("update() takes one observation at a time")
        before, step = self._position, self._model.going_on(self._position, step)
        score, now, ahead = self._model.inference(step).one_step(before.ahead)
        self._position = Position(ahead, self._model.remembered(before.earlier, step))
        self._log_likelihood += score
        return self._model.by_state(now)

    def next(self, inputs: Any = None) -> Record:
        """The forecast of the next observation, which has these `inputs` if the model takes any."""
        return Record(self._model.chances_at(self._position, inputs))
