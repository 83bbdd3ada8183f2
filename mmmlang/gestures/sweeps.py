"""Tries a pipeline with many settings."""

import itertools
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.gestures.examples import Examples, examples_of, own_labels, words_for
from mmmlang.gestures.features import features_of, front_of
from mmmlang.gestures.pipeline import Course, Pipeline
from mmmlang.ir.pipeline import steps_of
from mmmlang.limits import Limit
from mmmlang.models.labels.labelling import label_codes, winners
from mmmlang.values.arguments import items
from mmmlang.values.output.progress import progress
from mmmlang.values.table import Ranking

RUNS = Limit(1_000, "runs in a sweep")


class Sweep(Ranking):
    def __init__(
        self, columns: Mapping[str, Any], best: Any, varied: Sequence[str], grid: bool
    ) -> None:
        super().__init__(columns, best)
        self._varied, self._grid = list(varied), grid

    @property
    def varied(self) -> list[str]:
        return list(self._varied)

    @property
    def grid(self) -> bool:
        return self._grid


def _runs(choices: Mapping[str, Any], grid: bool) -> list[dict[str, Any]]:
    listed = {name: items([v] if isinstance(v, str) else v, name) for name, v in choices.items()}
    if not listed or not all(listed.values()):
        raise MmmError("sweep() needs values to try", hint="list some, as in states=[4, 5, 25]")
    sizes = [float(len(values)) for values in listed.values()]
    RUNS.check(float(np.prod(sizes)) if grid else sum(sizes))
    if grid:
        return [dict(zip(listed, run, strict=True)) for run in itertools.product(*listed.values())]
    return [{name: value} for name, values in listed.items() for value in values]


def swept(
    pipeline: Pipeline,
    train: Examples,
    test: Examples,
    choices: Mapping[str, Any],
    grid: bool,
    seed: int | None,
) -> Sweep:
    runs = _runs(choices, grid)
    variants = [pipeline(**run).ir for run in runs]
    if not test:
        raise MmmError(f"there are no {words_for(test).example}s to test on")
    labels = own_labels(test)
    course = Course(variants, train, None, seed)
    test = examples_of(pipeline.ir, test, course.channels)[0]
    truth = label_codes(labels, len(test), course.labels)[1]
    plain = (steps for steps in map(steps_of, variants) if steps[-1].name != "search")
    known = features_of(map(front_of, plain), test)
    rows = []
    with progress("testing each run", len(runs)) as advance:
        for run, variant in zip(runs, variants, strict=True):
            model = course.fitted(variant)
            if model.searcher:  # it chooses its own views, so it shares none
                began = time.perf_counter()
                found, seconds = winners(model.class_scores(test)[0]), time.perf_counter() - began
            else:
                found = winners(model.continued(test, known))
                seconds = known[steps_of(variant)].seconds
            name, value = next(iter(run.items()))
            outcome = {
                "accuracy": float(np.mean(found == truth)),
                "undecided": int((found < 0).sum()),
                "fit_seconds": round(model.seconds or 0.0, 3),
                "test_seconds": round(seconds, 3),
            }
            rows.append((run if grid else {"parameter": name, "value": value}) | outcome)
            advance(f"{name}={value}")
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    best = Pipeline(variants[int(np.argmax(columns["accuracy"]))])
    return Sweep(columns, best, list(choices), grid)
