"""Clusters as users hold them, fitted or not."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mmmlang.data.folders import Folder
from mmmlang.data.weights import weights_for
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.classifier import CLUSTERS, ClassifierIR
from mmmlang.ir.models import ModelIR
from mmmlang.models.chain.chain import Chain, UntrainedChain
from mmmlang.models.classifier import Classifier, each_sequence, require_sequence_model
from mmmlang.models.clusters.following import mixed_answer
from mmmlang.models.clusters.refitting import RefittedClustering
from mmmlang.models.interfaces import next_given
from mmmlang.models.kinds import holds
from mmmlang.models.mixture.factorial import UntrainedFactorial
from mmmlang.models.mixture.mixed import UntrainedMixed
from mmmlang.models.mixture.observed import Observed
from mmmlang.models.model import Model, Untrained
from mmmlang.models.requests import FitOptions, Training
from mmmlang.models.training import added_count, train
from mmmlang.runtime.clusters.chains import ChainClustering
from mmmlang.runtime.clusters.mixing import Mixed
from mmmlang.runtime.clusters.tables import TableClustering
from mmmlang.runtime.mixture.update import MixtureUpdate, Smoothing
from mmmlang.values.arguments import refuse_others
from mmmlang.values.frames import columnar_data
from mmmlang.values.seeds import generator
from mmmlang.values.shapes import is_several
from mmmlang.values.table import Groups

_CHAIN_STARTS = 30  # for each cluster
_TABLE_STARTS = 8
_OTHER_STARTS = 2
_POOLED_ITERATIONS = 2  # enough to find the keys, and too few to take a weight to 0
_FOR_THE_SEARCH = ("seed", "weights", "iterations", "tolerance", "restarts")


class _Job:
    """The data and options of one fit."""

    def __init__(
        self, data: Any, given: Mapping[str, Any], count: int, earlier: Classifier | None = None
    ) -> None:
        """With `earlier` clusters there is one start, from them."""
        own, self.earlier = columnar_data(data), earlier
        is_whole = not isinstance(own, Folder) and (is_several(own) or isinstance(own, Groups))
        self.data = own if is_whole else each_sequence(data)
        if not is_whole and all(isinstance(item, list) and len(item) == 1 for item in self.data):
            hint = "clusters are of whole sequences; for kinds of step, fit hmm()"
            raise MmmError("data is one sequence, and cluster() needs several", hint=hint)
        self.search = FitOptions(**{name: given[name] for name in _FOR_THE_SEARCH if name in given})
        self.given = {name: value for name, value in given.items() if name not in _FOR_THE_SEARCH}
        self.weights, self.count = weights_for(self.search.weights, len(self.data)), count
        if (present := int(np.count_nonzero(self.weights))) < count:
            sizes = f"{counted(present, 'sequence')} cannot make {counted(count, 'cluster')}"
            raise MmmError(sizes, hint="each whole sequence goes in one cluster")
        self.rng = generator(self.search.seed)

    def clusters_of(self, template: Model) -> "Clusters":
        if isinstance(template, Chain | UntrainedChain):
            return self._of_chains(template)
        if isinstance(template, Observed | UntrainedMixed | UntrainedFactorial):
            return self._of_tables(template)
        return self._of_any(template)

    def _of_chains(self, template: Model) -> "Clusters":
        options = template.options_from(self.given | {"weights": self.search.weights})
        pooled = template.fitted(self.data, options)
        assert isinstance(pooled, Chain)
        smooth = added_count(
            replace(options, smooth=pooled.ir.smooth or options.smooth), "clusters"
        )
        data = pooled.encoder.encode(self.data)[0]
        problem = ChainClustering(
            pooled.ir, pooled.table, data, options.skip, smooth, self.count, self.weights
        )
        best, training = self._searched(problem, _CHAIN_STARTS, len(data.steps))
        return _clusters(best.shares, list(map(problem.chain_of, best.models)), training)

    def _of_tables(self, template: Model) -> "Clusters":
        options = template.options_from(self.given | {"weights": self.search.weights})
        pooled = template.fitted(self.data, replace(options, iterations=_POOLED_ITERATIONS))
        assert isinstance(pooled, Observed)
        network, stored, data = pooled.network, pooled.ir.smooth, pooled.completed(self.data)[0]
        smoothing = Smoothing(added_count(options, "clusters", stored), stored > 0)
        updates = [
            MixtureUpdate(tables, network.sizes, int(size), smoothing)
            for tables, size in zip(pooled.mixtures, network.sizes, strict=True)
        ]
        problem = TableClustering(updates, network, data, options.skip, self.count, self.weights)
        best, training = self._searched(problem, _TABLE_STARTS, 10 * len(data.steps))
        each = (list(map(MixtureUpdate.tables, updates, own)) for own in best.models)
        models = [pooled.refitted(mixtures, stored, training).ir for mixtures in each]
        return _clusters(best.shares, models, training)

    def _of_any(self, template: Model) -> "Clusters":
        problem = RefittedClustering(
            template, self.data, self.given, self.count, self.weights, self.rng
        )
        steps = 1000 * len(self.weights)  # a looser tolerance, since each step is costly
        if self.earlier is not None:
            start = Mixed(
                np.array(list(self.earlier.shares.values())), list(self.earlier.models.values())
            )
            best, training = train(problem, [start], self.search, steps)
        else:
            best, training = self._searched(problem, _OTHER_STARTS, steps)
            if (
                template.is_hidden
                and self.search.iterations != 0
                and not problem.is_degenerate(best)
            ):
                anew, more = train(problem, [problem.afresh(best)], self.search, steps)
                if problem.objective(anew) > problem.objective(best):
                    best, training = anew, replace(more, starts=training.starts + 1)
        for error in (model for model in best.models if isinstance(model, MmmError)):
            raise error
        return _clusters(best.shares, [model.ir for model in best.models], training)

    def _searched(self, problem: Any, starts_each: int, steps: int) -> tuple[Any, Training]:
        if self.earlier is not None:
            start = problem.mixed(self.earlier.memberships(self.data)[1])
            return train(problem, [start], self.search, steps)
        restarts, is_search = self.search.restarts, self.count > 1
        starts = restarts or (starts_each * self.count if is_search else 1)
        is_search &= starts > 1 and self.search.iterations != 0 and self.search.tolerance != 0
        nearby = partial(problem.nearby, 2 * starts_each, self.rng) if is_search else None
        return train(problem, problem.starts(starts, self.rng), self.search, steps, True, nearby)


def _clusters(shares: Floats, models: list[ModelIR], training: Training) -> "Clusters":
    """The largest comes first."""
    order = np.argsort(-shares, kind="stable")
    labels, ordered = Alphabet(tuple(range(len(order)))), tuple(models[at] for at in order)
    return Clusters(
        ClassifierIR(labels, ordered, CLUSTERS, tuple(shares[order].tolist())), training
    )


def _options(template: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value is not None}
    refuse_others({name: given.get(name) for name in ("labels", "prior", "states")}, (), "clusters")
    template.options_from(given)
    return given


@holds(CLUSTERS)
class Clusters(Classifier):
    noun = "a set of clusters"
    is_hidden = True

    def title(self) -> str:
        return f"cluster({next(iter(self.models.values())).title()}, {len(self.labels)})"

    def next_chances(self, history: Any) -> dict[Any, Any]:
        return mixed_answer(self, history, lambda model: model.next_chances(history))

    def next_given(self, history: Any, inputs: Any) -> dict[Any, Any]:
        return mixed_answer(self, history, lambda model: next_given(model, history, inputs))

    def chances_in(self, history: Any, time: float, inputs: Any) -> dict[Any, Any]:
        return mixed_answer(self, history, lambda model: model.chances_in(history, time, inputs))

    def options_from(self, given: Mapping[str, Any]) -> Any:
        if given.get("labels") is not None:
            return super().options_from(given)
        return _options(next(iter(self.models.values())), given)

    def fitted(self, data: Any, options: Any) -> Classifier:
        """Without labels, EM goes on from these clusters."""
        if not isinstance(options, dict):
            return super().fitted(data, options)
        job = _Job(data, options, len(self.labels), earlier=self)
        return job.clusters_of(next(iter(self.models.values())))


class UntrainedClusters(Untrained):
    is_hidden = True

    def __init__(self, model: Model, count: int) -> None:
        require_sequence_model(model)
        super().__init__("cluster", model=model, k=count)
        self.template, self._count = model, count

    def options_from(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return _options(self.template, given)

    def fitted(self, data: Any, options: dict[str, Any]) -> Clusters:
        return _Job(data, options, self._count).clusters_of(self.template)
