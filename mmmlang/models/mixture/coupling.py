"""Joins plain HMMs into a factorial one, which is also how an untrained one starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.parts import learn_parts, part_name
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats
from mmmlang.ir.mixture import FactorialIR, Mixture, PartIR, TableIR
from mmmlang.ir.rules import NOTHING, rules_from_rows
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.models.hmm.settings import Settings
from mmmlang.models.hmm.training import HmmOptions
from mmmlang.models.mixture.coupled import ITERATIONS, Coupled, CoupledOptions
from mmmlang.models.model import Untrained
from mmmlang.models.training import added_count
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.mixture.joint import require_exact
from mmmlang.values.arguments import wrong
from mmmlang.values.progress import progress
from mmmlang.values.seeds import generator

CROSS_WEIGHT = 0.1  # EM never leaves a zero, so the other parts start with this much between them


def _check_size(states: int, symbols: int) -> None:
    """Every state of every part has a dense row over all the states and symbols."""
    limits.DENSE.check(states * (states + symbols), "use fewer states or parts")


def coupled_from(
    models: Mapping[Any, Any], blur: float = 0.0, scale: float = 1.0, smooth: float = 0.0
) -> Coupled:
    """`blur` moves each part's own tables toward equal weights; `scale` is the total of a row."""
    for name, model in models.items():
        if not isinstance(model, Hmm) or model.ir.alphabet is None:
            raise wrong(f"part {name!r}", "a fitted or declared hmm that emits symbols", model)
        if model.motion is not None:
            raise MmmError(f"part {name!r} cannot be coupled: {model.motion.complication}")
    names = [part_name(name) for name in models]
    if not names or len({name.casefold() for name in names}) < len(names):
        raise MmmError("couple() needs one or more parts, with different names")
    sizes = [len(model.states) for model in models.values()]
    _check_size(sum(sizes), sum(len(model.symbols) for model in models.values()))

    def mixture(part: int, lag: int, own: Floats, first_key: int) -> Mixture:
        """Another part's table starts by ignoring that part: every row is the average."""
        own = (1 - blur) * own + blur / own.shape[1]
        average = 0.99 * own[-sizes[part] :].mean(axis=0) + 0.01 / own.shape[1]
        tables = []
        for source, size in enumerate(sizes):
            rows = (
                own
                if source == part
                else np.vstack([own[:-first_key], np.tile(average, (size, 1))])
            )
            weight = 1 - CROSS_WEIGHT if source == part else CROSS_WEIGHT / (len(sizes) - 1)
            tables.append(TableIR(source, lag, weight, rules_from_rows(rows * scale, first_key)))
        return tuple(tables)

    parts = (
        PartIR(
            name,
            model.ir.alphabet,
            mixture(part, 1, np.vstack([model.start, model.transitions]), NOTHING),
            model.ir.states,
            mixture(part, 0, model.emissions, 0),
        )
        for part, (name, model) in enumerate(zip(names, models.values(), strict=True))
    )
    return Coupled(FactorialIR(tuple(parts), smooth, "learned"))


class UntrainedCoupled(Untrained):
    fit_options = CoupledOptions
    noun_in_fit = "a factorial hidden Markov model"
    has_parts = is_hidden = True

    def __init__(self, states: int) -> None:
        super().__init__("factorial", states=states)
        self._states = states
        self._single = UntrainedHmm(Settings(states, "symbols"))

    def fitted(self, data: Any, options: CoupledOptions) -> Coupled:
        smooth = added_count(options, Coupled.noun)
        alphabets, shards = learn_parts(data, options.symbols)
        _check_size(self._states * len(alphabets), sum(map(len, alphabets.values())))
        if options.method == "exact":  # refused before the parts are fitted, not after
            require_exact(self._states ** len(alphabets))
        together, rng, models = Shards(shards), generator(options.seed), {}
        with progress("fitting each part", len(alphabets)) as advance:
            for part, (name, alphabet) in enumerate(alphabets.items()):
                seed = int(rng.integers(1 << 62))
                own = HmmOptions(
                    seed=seed,
                    skip=options.skip,
                    iterations=ITERATIONS,
                    restarts=options.restarts,
                    smooth=options.smooth,
                    final=[],
                )
                models[name] = self._single.fitted_to_symbols(together.column(part), alphabet, own)
                advance(name)
        start = coupled_from(models, blur=1e-3, scale=max(together.steps, 1), smooth=smooth)
        return start.fitted_to_shards(together, options, is_fresh=True)
