"""The likelihood of a hidden Markov model, with its gradient from expected counts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, cast

import numpy as np

from mmmlang.ir.arrays import Array, Floats, Ints, offsets_of
from mmmlang.ir.hidden import parameters as hidden
from mmmlang.ir.rules import NOTHING
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.move_answers import move_slopes, steady
from mmmlang.models.hmm.parameters import ParameterVector
from mmmlang.models.hmm.training import HmmOptions, baum_welch, names_in, with_states
from mmmlang.models.reports import long_run
from mmmlang.models.reports.bootstrap import by_name, joined, matching, renamed
from mmmlang.models.reports.likelihood import (
    BOUNDARY,
    FIXED,
    Block,
    Likelihood,
    Range,
    Study,
    own_likelihood,
)
from mmmlang.runtime.em import total_of
from mmmlang.runtime.emissions.drawing import draw_into
from mmmlang.runtime.execution.shards import Shard, Shards
from mmmlang.runtime.hidden.baum_welch import counts_in
from mmmlang.runtime.hidden.inference import seconds_per_step
from mmmlang.runtime.hidden.slopes import Slopes, step_widths
from mmmlang.runtime.parameters import LEARNED


def _with_what_is_shared(model: Hmm) -> Hmm:
    """`shrink=1` leaves one variance for all the states, without saying so."""
    variances = getattr(model.ir.emissions, "variances", None)
    if model.ir.name != LEARNED or not isinstance(variances, np.ndarray) or len(variances) == 1:
        return model
    is_shared = np.allclose(variances, variances[0], rtol=1e-9, atol=0)
    return Hmm(replace(model.ir, shared=(*model.ir.shared, "variance"))) if is_shared else model


def _names(model: Hmm, vector: ParameterVector, parameter: hidden.Parameter) -> list[str]:
    """A symbol's chance is named by the symbol, and a number of a vector by its column."""
    channel, _, own = parameter.name.rpartition(".")
    if own == "symbols":
        parameter = parameter._replace(name=f"{channel} =" if channel else "")
    elif len(model.ir.columns) > 1 and own in ("mean", "variance", "sd", "covariance"):
        columns = {str(at): name for at, name in enumerate(model.ir.columns, 1)}
        details = (" ".join(columns.get(w, w) for w in each.split()) for each in parameter.details)
        parameter = parameter._replace(details=[f"of {each}" for each in details])
    return vector.names(parameter)


def _blocks(model: Hmm, fixed: list[str]) -> Iterator[Block]:
    vector, moving = ParameterVector(model), len(model.moves.parameters(model.ir.states))
    could_have_more = model.ir.name == LEARNED and len(model.ir.states) > 1
    for at, parameter in enumerate(vector.parameters):
        names, bounds = _names(model, vector, parameter), cast(Range, parameter.range.name)
        rows = [0, len(names)] if parameter.rows is None else parameter.rows.tolist()
        for first, last in pairwise(rows) if names else ():
            is_start = names[first].startswith("start ->")
            piece = "emissions" if at >= moving else "start" if is_start else "transitions"
            note = ""
            if piece in fixed or parameter.is_among(fixed):
                note = FIXED
            elif bounds == "shares" and last - first == 1 and could_have_more:
                # Fitting took the others to zero, unless a stay rules them out.
                note = "" if piece == "transitions" and model.ir.transitions else BOUNDARY
            group = parameter.name or ("coefficient" if bounds == "real" else piece)
            yield Block(names[first:last], parameter.values[first:last], bounds, None, note, group)


def _scores_in(model: Hmm, shard: Shard) -> Floats:
    return model.moves.inference(model.family, shard.data, shard.known).scores()


def _weighted_counts(model: Hmm, slopes: Slopes, shard: Shard, weights: Floats) -> Any:
    if not weights.all():  # such a sequence may be impossible
        kept = (weights > 0).repeat(shard.data.lengths)
        known = None if shard.known is None else shard.known[kept]
        shard = replace(shard, data=shard.data.only(kept), known=known)
    own = None if (weights == 1).all() else weights
    return counts_in(model.moves, slopes, False, replace(shard, weights=own))


class HmmLikelihood(Likelihood):
    """`skip` changes nothing, since `fit` learns from those steps too."""

    def __init__(self, model: Hmm, study: Study) -> None:
        study.allow(model.noun, "states", "fixed", "skip")
        self._model, self._study = _with_what_is_shared(model), study
        self._vector = ParameterVector(self._model)
        known = ["start", "transitions", "emissions", *hidden.names_of(self._vector.parameters)]
        given = study.fixed or getattr(model.training, "fixed", None)
        self._fixed = list(names_in(given, "fixed", list(filter(None, known))))
        self.blocks = list(_blocks(self._model, self._fixed))

    @cached_property
    def _shards(self) -> Shards:
        model, moves = self._model, self._model.moves
        known = HmmOptions(states=self._study.states)
        shards = with_states(model.encoder.shards(self._study.data), known, model.ir.states)
        return shards.for_work(3 * seconds_per_step(moves.states, moves.cost))

    @cached_property
    def _cuts(self) -> Ints:
        return offsets_of([len(shard.data.lengths) for shard in self._shards])[1:-1]

    @cached_property
    def _widths(self) -> list[Floats]:
        return step_widths(self._model.family, self._shards.sample.data.steps)

    def steps(self) -> Floats:
        each = [self._model.scored(shard.data).observed(0) for shard in self._shards]
        return np.concatenate(each, dtype=np.float64)

    def scores(self, values: Floats) -> Floats:
        return np.concatenate(
            list(self._shards.map(partial(_scores_in, self._vector.model_at(values))))
        )

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        model = self._vector.model_at(values)
        work = partial(_weighted_counts, model, Slopes(model.family, self._widths))
        counts = total_of(self._shards.map(work, np.split(weights, self._cuts)))
        whole = self._model.ir.emissions.parameters()
        emitted = np.split(counts.emitted, np.cumsum([len(each.values) for each in whole])[:-1])
        # A shared parameter moves every state's copy.
        once = (
            slopes.reshape(-1, len(own.values)).sum(axis=0)
            for slopes, own in zip(emitted, self._vector.parameters[-len(whole) :], strict=True)
        )
        return np.concatenate([move_slopes(model.moves, counts.start, counts.flows), *once])

    def derived(self, values: Floats) -> list[Block]:
        blocks, parameters = [], self._vector.parameters
        pieces = np.split(values, np.cumsum([len(each.values) for each in parameters])[:-1])
        for parameter, own in zip(parameters, pieces, strict=True):
            if parameter.name.rpartition(".")[2] == "variance":
                sd = parameter._replace(name=parameter.name.removesuffix("variance") + "sd")
                blocks.append(
                    Block(
                        _names(self._model, self._vector, sd),
                        np.sqrt(own),
                        "positive",
                        group=sd.name,
                    )
                )
        if self._has_steady.any():
            names, (has_stay, has_share) = np.array(self._model.ir.states.names), self._has_steady
            stays, shares = steady(self._model.moves.with_values(iter(pieces)))
            blocks.append(long_run.stays(names[has_stay].tolist(), stays[has_stay]))
            blocks.append(long_run.long_run(names[has_share].tolist(), shares[has_share]))
        return blocks

    @cached_property
    def _has_steady(self) -> Array:
        return np.isfinite(steady(self._model.moves))

    def replicate(self, rng: np.random.Generator) -> Floats:
        model, (shard, states) = self._model, self._simulated(rng)
        options = HmmOptions(fixed=self._fixed or None, seed=int(rng.integers(1 << 62)))
        refitted = Hmm(*baum_welch(model.ir, model.moves, Shards([shard]), options))
        shares = refitted.moves.inference(refitted.family, shard.data, shard.known).posteriors()
        places = matching(shares.T @ np.eye(model.moves.states)[states])
        matched = Hmm(replace(refitted.ir, states=renamed(model.ir.states, places)))
        return by_name(self.blocks, list(_blocks(matched, [])))

    def _simulated(self, rng: np.random.Generator) -> tuple[Shard, Ints]:
        """With the data's own lengths, inputs and gaps, and its steps that are only history."""
        model, layout, memory = self._model, self._model.layout, self._model.layout.memory
        like = joined([shard.data for shard in self._shards])
        rows = like.steps.reshape(len(like.steps), -1).astype(np.float64)
        walks = (model.moves.walk(model.moves.first, rng).take(own) for own in like.cut(rows))
        states = np.concatenate(list(walks))
        if not memory:
            rows[:, : layout.emitted] = model.family.draw(states, rng, rows).reshape(len(rows), -1)
        usual = np.nanmean(rows[:, : layout.emitted], axis=0) if memory else None
        for own, path in zip(like.cut(rows), like.cut(states), strict=True) if memory else ():
            if len(own) > memory:
                earlier = own[:memory, : layout.emitted]
                earlier = np.where(np.isnan(earlier), cast(Any, usual), earlier)
                later = np.nan_to_num(own[memory:], copy=False)
                draw_into(later[None], model.family, layout, path[None, memory:], earlier, rng)
        steps = rows.reshape(like.steps.shape).astype(like.steps.dtype)
        is_gap = np.isnan(like.steps) if steps.dtype.kind == "f" else like.steps == NOTHING
        known = self._shards.sample.known
        if known is not None:
            known = np.where(
                np.concatenate([cast(Any, s.known) for s in self._shards]) < 0, -1, states
            )
        return Shard(like._replace(steps=np.where(is_gap, like.steps, steps)), known=known), states


own_likelihood.register(Hmm, HmmLikelihood)
