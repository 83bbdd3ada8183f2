"""Joins plain HMMs into a factorial one, which is also how an untrained one starts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.encoders import PartsEncoder
from mmmlang.data.parts import learn_parts, part_name
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.hidden.emissions import Emissions
from mmmlang.ir.mixture import FactorialIR, Mixture, PartIR, TableIR, unfit_for_a_part
from mmmlang.ir.rules import NOTHING, rules_from_rows
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.models.hmm.settings import Settings
from mmmlang.models.hmm.training import HmmOptions
from mmmlang.models.mixture.coupled import ITERATIONS, Coupled, CoupledOptions
from mmmlang.models.mixture.measured.columns import PartColumns
from mmmlang.models.mixture.measured.making import Plans, Wanted, fitted_alone, plans_for
from mmmlang.models.mixture.measured.model import EXACT_ONLY, Measured
from mmmlang.models.model import Untrained
from mmmlang.models.training import added_count
from mmmlang.runtime.emissions.channels import Channels
from mmmlang.runtime.emissions.normal import NormalEmissions
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.mixture.joint import require_exact
from mmmlang.values.arguments import wrong
from mmmlang.values.output.progress import progress
from mmmlang.values.seeds import generator

Learners = dict[str, Callable[[HmmOptions], Hmm]]  # by part

CROSS_WEIGHT = 0.1  # EM never leaves a zero, so the other parts start with this much between them


def _check_size(states: int, symbols: int) -> None:
    """Every state of every part has a dense row over all the states and symbols."""
    limits.DENSE.check(states * (states + symbols), "use fewer states or parts")


def _emissions_of(name: Any, model: Any) -> Emissions:
    """What an HMM emits as a part. A vector of independent numbers becomes channels."""
    if not isinstance(model, Hmm):
        raise wrong(f"part {name!r}", "a fitted or declared hmm", model)
    if model.motion is not None:
        raise MmmError(f"part {name!r} cannot be coupled: {model.motion.complication}")
    ir, emissions = model.ir, model.ir.emissions
    if isinstance(emissions, NormalEmissions) and emissions.variances.ndim == 2:
        numbers = tuple(map(emissions.number_at, range(emissions.series[0].size)))
        if len(numbers) == 1 or ir.columns:
            emissions = numbers[0] if len(numbers) == 1 else Channels(ir.columns, numbers)
    fault = unfit_for_a_part(emissions)
    if ir.shared and ir.alphabet is None:
        fault = "shared parameters"
    if fault:
        hint = 'fit it with just states and emit, such as hmm(2, emit={x: "normal", y: "normal"})'
        raise MmmError(f"part {name!r} cannot be coupled: it has {fault}", hint=hint)
    return emissions


def coupled_from(
    models: Mapping[Any, Any], blur: float = 0.0, scale: float = 1.0, smooth: float = 0.0
) -> Coupled:
    """`blur` moves each part's own tables toward equal weights; `scale` is the total of a row."""
    emitted = [_emissions_of(*each) for each in models.items()]
    names = [part_name(name) for name in models]
    if not names or len({name.casefold() for name in names}) < len(names):
        raise MmmError("couple() needs one or more parts, with different names")
    sizes = [len(model.states) for model in models.values()]
    _check_size(sum(sizes), sum(len(model.symbols or ()) for model in models.values()))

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

    def part_of(at: int, model: Hmm) -> PartIR:
        moves = mixture(at, 1, np.vstack([model.start, model.transitions]), NOTHING)
        states, alphabet = model.ir.states, model.ir.alphabet
        if alphabet is None:
            return PartIR(names[at], states, moves, states, measures=emitted[at])
        return PartIR(names[at], alphabet, moves, states, mixture(at, 0, model.emissions, 0))

    parts = tuple(part_of(*each) for each in enumerate(models.values()))
    is_symbolic = all(part.measures is None for part in parts)
    return (Coupled if is_symbolic else Measured)(FactorialIR(parts, smooth, "learned"))


class UntrainedCoupled(Untrained):
    fit_options = CoupledOptions
    noun_in_fit = "a factorial hidden Markov model"
    has_parts = is_hidden = True

    def __init__(self, states: int, emit: Wanted = None, plans: Plans | None = None) -> None:
        """`plans` is what `suited_to` settled. It is empty if every column is a part of symbols."""
        super().__init__("factorial", states=states, emit=emit)
        self._states, self._wanted, self._plans = states, emit, plans
        # A classifier gives every class all the symbols, unless the plans have seen to that.
        self.emit = "as planned" if plans else "symbols"

    def suited_to(self, data: Any, symbols: Any) -> "UntrainedCoupled":
        """This model with all that depends on the data settled, such as each part's family."""
        if self._plans is not None:
            return self
        return UntrainedCoupled(self._states, self._wanted, plans_for(self._wanted, data, symbols))

    def fitted(self, data: Any, options: CoupledOptions) -> Coupled:
        if self._plans is None:
            return self.suited_to(data, options.symbols).fitted(data, options)
        smooth = added_count(options, Coupled.noun)
        together, learners = (self._as_planned if self._plans else self._as_symbols)(data, options)
        rng, models = generator(options.seed), {}
        with progress("fitting each part", len(learners)) as advance:
            for name, learn in learners.items():
                own = HmmOptions(
                    seed=int(rng.integers(1 << 62)),
                    skip=options.skip,
                    iterations=ITERATIONS,
                    restarts=options.restarts,
                    smooth=options.smooth,
                    final=[],
                )
                models[name] = learn(own)
                advance(name)
        start = coupled_from(models, blur=1e-3, scale=max(together.steps, 1), smooth=smooth)
        return start.fitted_to_shards(together, options, is_fresh=True)

    def _as_symbols(self, data: Any, options: CoupledOptions) -> tuple[Shards, Learners]:
        alphabets, shards = learn_parts(data, options.symbols)
        _check_size(self._states * len(alphabets), sum(map(len, alphabets.values())))
        if options.method == "exact":  # refused before the parts are fitted, not after
            require_exact(self._states ** len(alphabets))
        together, single = Shards(shards), UntrainedHmm(Settings(self._states, "symbols"))

        def learn(part: int, alphabet: Alphabet, own: HmmOptions) -> Hmm:
            return single.fitted_to_symbols(together.column(part), alphabet, own)

        pairs = enumerate(alphabets.items())
        return together, {name: partial(learn, at, alphabet) for at, (name, alphabet) in pairs}

    def _as_planned(self, data: Any, options: CoupledOptions) -> tuple[Shards, Learners]:
        plans = self._plans or {}
        columns = PartColumns({name: own.layout for name, own in plans.items()})
        _check_size(self._states * len(plans), 0)
        if columns.are_symbols:
            shards = PartsEncoder(columns.alphabets).shards(data)
        else:
            require_exact(self._states ** len(plans), EXACT_ONLY)
            shards = columns.shards(data)
        together = Shards(shards)
        each = zip(plans.items(), columns.places, strict=True)
        return together, {
            name: partial(fitted_alone, name, plan, self._states, together, places)
            for (name, plan), places in each
        }
