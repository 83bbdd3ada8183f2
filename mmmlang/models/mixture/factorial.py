"""Factorial models as users hold them."""

from dataclasses import replace
from typing import Any

from mmmlang.data.parts import learn_parts
from mmmlang.ir.mixture import FactorialIR, Mixture, PartIR
from mmmlang.models.finals import final_by_part
from mmmlang.models.kinds import holds
from mmmlang.models.mixture.observed import Observed, lagged_title
from mmmlang.models.mixture.table_views import ByPart, table_names
from mmmlang.models.mixture.training import learn_afresh
from mmmlang.models.model import Untrained
from mmmlang.models.requests import FinalOptions, Training
from mmmlang.models.training import added_count


@holds("factorial")
class Factorial(ByPart, Observed[FactorialIR]):
    noun = "a factorial model"

    def __init__(self, ir: FactorialIR, training: Training | None = None) -> None:
        super().__init__(ir, training)
        self.alphabets, self._smooth = [part.alphabet for part in ir.parts], ir.smooth
        self.final_symbols = [part.final for part in ir.parts]

    def title(self) -> str:
        lags = sorted(set(self.network.lag.tolist()))
        return (
            lagged_title("factorial", lags)
            if self.ir.name in (None, "learned")
            else str(self.ir.name)
        )

    def _table_names(self, variable: int) -> list[str]:
        return table_names(self.ir.parts[variable].transitions, self.parts)

    def _with_final(self, given: Any) -> "Factorial":
        final = final_by_part(given, {p.name: p.alphabet for p in self.ir.parts}, finds=False)
        parts = (replace(p, final=own or ()) for p, own in zip(self.ir.parts, final, strict=True))
        return Factorial(replace(self.ir, parts=tuple(parts)))

    def refitted(self, mixtures: list[Mixture], smooth: float, training: Training) -> "Factorial":
        parts = tuple(
            replace(p, transitions=m) for p, m in zip(self.ir.parts, mixtures, strict=True)
        )
        return Factorial(replace(self.ir, parts=parts, smooth=smooth), training)


class UntrainedFactorial(Untrained):
    fit_options = FinalOptions
    noun_in_fit = "a factorial model"
    has_parts = True

    def __init__(self, order: int | None, lags: list[int] | None) -> None:
        super().__init__("factorial", order=order, lags=lags)
        self._lags = lags or list(range(1, (order or 0) + 1))

    def fitted(self, data: Any, options: FinalOptions) -> Factorial:
        smooth = added_count(options, "a factorial model")
        alphabets, shards = learn_parts(data, options.symbols)
        given = final_by_part(options.final, alphabets, finds=not smooth)
        mixtures, final, training = learn_afresh(
            shards, list(alphabets.values()), self._lags, None, options, smooth, given
        )
        parts = tuple(
            PartIR(name, alphabets[name], tables, final=own)
            for name, tables, own in zip(alphabets, mixtures, final, strict=True)
        )
        return Factorial(FactorialIR(parts, smooth, "learned"), training)
