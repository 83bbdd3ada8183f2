"""Mixed memory models as users hold them."""

from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang.data.encoders import Encoder, SymbolEncoder
from mmmlang.data.folders import learn_symbols
from mmmlang.ir.arrays import Floats, read_only
from mmmlang.ir.mixture import MixedIR, Mixture
from mmmlang.ir.values import Value
from mmmlang.models.chain.sampling import values_without
from mmmlang.models.finals import final_symbols
from mmmlang.models.kinds import holds
from mmmlang.models.mixture.observed import Observed, lagged_title
from mmmlang.models.mixture.table_views import table_matrix
from mmmlang.models.mixture.training import learn_afresh
from mmmlang.models.model import Untrained
from mmmlang.models.network_sampling import fresh_belief
from mmmlang.models.requests import EndOptions, Training
from mmmlang.models.training import added_count
from mmmlang.runtime.mixture import histories
from mmmlang.runtime.mixture.network import Network, network_of
from mmmlang.values.fields import internal


@holds("mixed")
class Mixed(Observed[MixedIR]):
    noun = "a mixed model"

    def __init__(self, ir: MixedIR, training: Training | None = None) -> None:
        super().__init__(ir, training)
        self.alphabets, self._smooth = [ir.alphabet], ir.smooth
        self.final_symbols = [ir.final]

    @internal
    def mixtures(self) -> list[Mixture]:
        return [self.ir.tables]

    @internal
    def network(self) -> Network:
        return network_of(
            self.mixtures,
            [len(self.ir.alphabet)],
            self.ir.smooth,
            self.ir.end,
            self.final_symbols,
            stops=True,
        )

    @property
    def symbols(self) -> list[Value]:
        return list(self.ir.alphabet.values)

    @property
    def columns(self) -> list[str]:
        """The names of a joint value's fields, if its data had them."""
        return list(self.ir.alphabet.columns)

    @property
    def lags(self) -> list[int]:
        return [table.lag for table in self.ir.tables]

    @property
    def weights(self) -> Floats:
        """The share of each lag."""
        return read_only(self.network.share)

    @property
    def start(self) -> Floats:
        return histories.forecasts(self.network, fresh_belief(self.network))[0]

    @property
    def transitions(self) -> Floats:
        """Lags x from x to."""
        return np.stack([table_matrix(self.network, 0, table) for table in range(len(self.lags))])

    def title(self) -> str:
        return (
            lagged_title("mixed", self.lags)
            if self.ir.name in (None, "learned")
            else str(self.ir.name)
        )

    @internal
    def encoder(self) -> Encoder:
        return SymbolEncoder(self.ir.alphabet, self.ir.end, as_column=True)

    def _shown(self, by_variable: list[Any]) -> Any:
        return by_variable[0]

    def _by_step(self, by_variable: list[list[Any]]) -> list[Any]:
        return by_variable[0]

    def _table_names(self, variable: int) -> list[str]:
        return [f"lag{lag}" for lag in self.lags]

    def _with_final(self, given: Any) -> "Mixed":
        final = final_symbols(given, self.ir.alphabet, self.ir.end)
        return Mixed(replace(self.ir, final=final or ()))

    def refitted(self, mixtures: list[Mixture], smooth: float, training: Training) -> "Mixed":
        return Mixed(replace(self.ir, tables=mixtures[0], smooth=smooth), training)

    def _samples_of(self, drawn: Any, count: int | None) -> Any:
        if self.ir.end is None and not self.ir.final:
            return self.sample_of(drawn)
        values = values_without(self.ir.alphabet.array, self.network.end)
        return values[drawn[:, 0]] if count is None else [values[each[:, 0]] for each in drawn]


class UntrainedMixed(Untrained):
    fit_options = EndOptions
    noun_in_fit = "a mixed model"

    def __init__(self, order: int | None, lags: list[int] | None, end: Value | None) -> None:
        super().__init__("mixed", order=order, lags=lags, end=end)
        self._lags, self._end = lags or list(range(1, (order or 0) + 1)), end

    def fitted(self, data: Any, options: EndOptions) -> Mixed:
        smooth = added_count(options, "a mixed model")
        given_end = self._end if options.end is None else options.end
        alphabet, end, shards = learn_symbols(data, options.symbols, given_end)
        given = final_symbols(options.final, alphabet, end, finds=not smooth)
        mixtures, final, training = learn_afresh(
            shards, [alphabet], self._lags, end, options, smooth, [given]
        )
        return Mixed(MixedIR(alphabet, mixtures[0], smooth, end, "learned", final[0]), training)
