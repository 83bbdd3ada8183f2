"""What plain and factorial hidden Markov models share: inference over their hidden states."""

from typing import Any

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, Floats, Ints
from mmmlang.models.model import IR, Weighted
from mmmlang.models.requests import Scores, scores_of
from mmmlang.runtime.emissions.diagonal_normal import Normal
from mmmlang.runtime.emissions.emitter import Emitter
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.hidden.inference import Inference
from mmmlang.runtime.sequences import Sequences
from mmmlang.runtime.transitions.dynamics import Dynamics
from mmmlang.values.arguments import refuse_others
from mmmlang.values.fields import HasFields
from mmmlang.values.record import Record
from mmmlang.values.table import Table


class Hidden(Weighted[IR]):
    noun = "a hidden Markov model"

    def _encoded(self, data: Any, name: str = "data") -> tuple[Sequences, bool]:
        """The data as the emitter takes it, and whether it was one sequence."""
        raise NotImplementedError

    def _engine(self) -> tuple[Dynamics, Emitter]:
        raise NotImplementedError

    def _path_of(self, path: Ints, log_joint: float) -> Any:
        """A path through the engine's states, as users see it."""
        raise NotImplementedError

    def _shares_of(self, shares: Floats) -> Any:
        """Probabilities over the engine's states, on the last axis, as users see them."""
        raise NotImplementedError

    def _by_state(self, shares: Floats) -> Record:
        """One distribution over the engine's states, as state -> probability."""
        raise NotImplementedError

    def _forecast(self, predicted: Floats) -> dict[Any, Any]:
        """What `next` gives when the next step's states have this distribution."""
        raise NotImplementedError

    def _one_step(self, observation: Any) -> Any:
        """One observation as data."""
        return [observation]

    def _known(self, states: Any, data: Sequences) -> Ints | None:
        refuse_others({"states": states}, (), self.noun)
        return None

    def _inference(self, data: Sequences, states: Any = None) -> Inference:
        return Inference(*self._engine(), data, self._known(states, data))

    def _one(self, data: Any, name: str) -> Sequences:
        sequences, single = self._encoded(data, name)
        if not single:
            raise MmmError(f"{name} must be one sequence here, not several")
        return sequences

    def _to_score(self, data: Any) -> tuple[tuple[Dynamics, Emitter], Sequences]:
        sequences = self._encoded(data)[0]
        return self._engine(), sequences

    def _scores(self, data: Any, skip: int, order: Any) -> Scores:
        refuse_others({"order": order}, (), self.noun)
        return self._scores_with(data, skip, None)

    def _comparable_scores(self, data: Any, skip: int) -> Scores:
        """A rounded measurement is scored as an interval, or narrow states would gain by it."""
        dynamics, emitter = self._engine()
        if not isinstance(emitter, Normal):
            return self._all_scores(data, skip, None)
        shards = Shards(Parsed(data).shards(lambda batch: self._encoded(batch)[0]))
        engine = dynamics, emitter.for_intervals(shards.sample.data.steps)
        each = (self._scores_by(engine, shard.data, skip, None) for shard in shards)
        parts = ((scores.log_likelihood, scores.count_steps()) for scores in each)
        logs, steps = map(np.concatenate, zip(*parts, strict=True))
        return Scores(logs, lambda: steps)

    def _scores_with(self, data: Any, skip: int, states: Any) -> Scores:
        return self._scores_by(*self._to_score(data), skip, states)

    def _scores_by(
        self, engine: tuple[Dynamics, Emitter], sequences: Sequences, skip: int, states: Any
    ) -> Scores:
        known = self._known(states, sequences)
        scores = Inference(*engine, sequences, known).scores()
        if skip:
            rows, offsets = sequences.heads(skip)
            given = Sequences(sequences.steps[rows], offsets)
            before = Inference(*engine, given, known if known is None else known[rows])
            scores = np.subtract(scores, before.scores(), out=scores, where=scores > -np.inf)
            scores[sequences.lengths <= skip] = 0.0
        return scores_of(scores, sequences, skip)

    def _next(self, history: Any, order: Any) -> dict[Any, Any]:
        refuse_others({"order": order}, (), self.noun)
        dynamics = self._engine()[0]
        if is_empty(history):
            return self._forecast(dynamics.start)
        ahead = self._inference(self._one(history, "history")).predicted()[1]
        return self._forecast(np.exp(ahead[: dynamics.states]))

    def _filtered(self, history: Any) -> Floats | None:
        """P(state at the last step | history), if there is a last step."""
        if is_empty(history):
            return None
        shares = self._inference(self._one(history, "after")).posteriors(future=False)
        return shares[-1] if len(shares) else None

    def _decode(self, data: Any, method: str | None, states: Any) -> Any:
        sequences, single = self._encoded(data)
        return self._paths(*self._inference(sequences, states).best_paths(), sequences, single)

    def _paths(self, path: Ints, scores: Floats, data: Sequences, single: bool) -> Any:
        paths = [self._path_of(*each) for each in zip(data.cut(path), scores.tolist(), strict=True)]
        return paths[0] if single else paths

    def _several_paths(self, data: Any, count: int, states: Any) -> Any:
        sequences, single = self._encoded(data)
        inference = self._inference(sequences, states)
        tables = []
        for paths, joint, score in zip(
            *inference.several_paths(count), inference.scores(), strict=True
        ):
            named = [self._path_of(*each) for each in zip(paths, joint.tolist(), strict=True)]
            tables.append(
                Table({"path": named, "log_joint": joint, "probability": np.exp(joint - score)})
            )
        return tables[0] if single else tables

    def _posterior(self, data: Any, future: bool, states: Any) -> Any:
        sequences, single = self._encoded(data)
        shares = self._inference(sequences, states).posteriors(future)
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
        self._ahead = model._engine()[0].log_start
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
        step, single = self._model._encoded(self._model._one_step(observation), "the observation")
        if not single or len(step.steps) != 1:
            raise MmmError("update() takes one observation at a time")
        score, now, self._ahead = self._model._inference(step).one_step(self._ahead)
        self._log_likelihood += score
        return self._model._by_state(now)

    def next(self) -> Record:
        """The forecast of the next observation."""
        return Record(self._model._forecast(np.exp(self._ahead[: self._model._engine()[0].states])))
