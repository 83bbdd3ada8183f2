"""Chains in continuous time, as users hold them."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.symbols import by_value, require_same_symbols, wanted_symbols
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, offsets_of, read_only
from mmmlang.ir.hidden.terms import columns_in
from mmmlang.ir.rates import RatesIR
from mmmlang.ir.values import Value
from mmmlang.models.kinds import holds
from mmmlang.models.model import Weighted
from mmmlang.models.parameters import count_parameters
from mmmlang.models.rates.present import present_after, start_of
from mmmlang.models.rates.training import RatesOptions, fitted_rates, moves_of, rates_at
from mmmlang.models.rates.visits import StateEncoder, Visits, subjects_in, visits_in
from mmmlang.models.requests import SampleOptions, Scores, TimedArrival
from mmmlang.runtime.rates import ahead
from mmmlang.runtime.rates.exponentials import chances_over
from mmmlang.runtime.rates.likelihood import log_chances
from mmmlang.values.display import literal
from mmmlang.values.fields import internal
from mmmlang.values.operators import native
from mmmlang.values.seeds import generator
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabular.labelled import between_states


@holds("rates")
class Rates(Weighted[RatesIR]):
    fit_options = RatesOptions
    noun = "a chain in continuous time"

    @property
    def states(self) -> list[Value]:
        """The states' values, in the order that arrays use."""
        return list(self.ir.alphabet.values)

    @property
    def inputs(self) -> list[str]:
        """The columns that its rates depend on."""
        return list(columns_in(self.ir.exponents.terms))

    @property
    def start(self) -> Floats:
        """Where a sample begins. Data's first states are not scored."""
        return read_only(start_of(self.ir))

    @property
    def rates(self) -> Floats:
        """From x to, at the usual inputs. The diagonal makes each row add up to 0."""
        matrix = present_after(self.ir, None, "after").generator + 0.0
        return between_states(read_only(matrix), self.states)

    @internal
    def encoder(self) -> StateEncoder:
        return StateEncoder(self.ir)

    def title(self) -> str:
        inputs = f"inputs={literal(self.inputs)}" if self.inputs else ""
        if self.ir.name in (None, "learned"):
            return f"rates({inputs})"
        return str(self.ir.name)

    def cannot(self, verb: str) -> MmmError:
        if verb == "sample":
            return MmmError(f"pin= and where= do not apply to {self.noun}")
        return super().cannot(verb)

    def visits(self, data: Any, skip: int) -> Visits:
        return visits_in(subjects_in(data, self.ir.state, self.ir.time), self.ir, skip)

    def fitted(self, data: Any, options: RatesOptions) -> "Rates":
        require_same_symbols(options.symbols, self.ir.alphabet)
        return Rates(*fitted_rates(self.ir, self.visits(data, options.skip), options))

    def scores(self, data: Any, skip: int) -> Scores:
        visits = self.visits(data, skip)
        rates = rates_at(self.ir.coefficients, visits.intervals.inputs)
        logs = log_chances(moves_of(self.ir), rates, visits.intervals)[0]
        return Scores(visits.sums(logs), visits.steps)

    def next_chances(self, history: Any) -> dict[Any, Any]:
        return self.next_given(history, None)

    def next_given(self, history: Any, inputs: Any) -> dict[Any, Any]:
        now = present_after(self.ir, history, "history", inputs)
        shares = now.shares @ ahead.next_moves(now.generator) if now.is_seen else now.shares
        return by_value(self.ir.alphabet, shares)

    def chances_in(self, history: Any, time: float, inputs: Any) -> dict[Any, Any]:
        now = present_after(self.ir, history, "history", inputs)
        return by_value(self.ir.alphabet, now.shares @ chances_over(now.generator, time))

    def long_run(self, after: Any) -> dict[Any, Any]:
        now = present_after(self.ir, after, "after")
        return by_value(self.ir.alphabet, ahead.long_run(now.generator, now.shares))

    def arriving(self, target: Any, avoid: Any, after: Any) -> TimedArrival:
        now = present_after(self.ir, after, "after")
        wanted, avoided = (
            wanted_symbols([] if given is None else native(given), self.ir.alphabet, "state")
            for given in (target, avoid)
        )
        return TimedArrival(*ahead.arrival(now.generator, now.shares, wanted, avoided))

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Table | Groups:
        """A row for the start, unless `after` gives it, and one for each move."""
        options.allow(self.noun, "inputs")
        now, rng = (
            present_after(self.ir, options.after, "after", options.inputs),
            generator(options.seed),
        )
        subjects = 1 if count is None else count
        may_end = (now.generator.diagonal() == 0).any()
        limits.SAMPLE.check(subjects * (1 if may_end else max(n, 1)))
        firsts = rng.choice(len(now.shares), subjects, p=now.shares)
        owners, states, times = ahead.paths(now.generator, firsts, max(n - 1 + now.is_seen, 0), rng)
        if now.is_seen or not n:
            moved = np.diff(owners, prepend=-1) == 0
            owners, states, times = owners[moved], states[moved], times[moved]
        values = self.ir.alphabet.values_of(states)
        table = Table({self.ir.time: now.time + times, self.ir.state: values})
        table += {name: value for name, value in now.inputs.items() if name != self.ir.time}
        if count is None:
            return table
        keys = Table({} if table.has_column("subject") else {"subject": np.arange(1, count + 1)})
        return Groups(keys, table, offsets_of(np.bincount(owners, minlength=count)))


@count_parameters.register
def _count(model: Rates, only_nonzero: bool) -> int:
    counted = model.ir.factors > 0 if only_nonzero else slice(None)
    return int((1 + model.ir.effects[counted].sum(axis=1)).sum())
