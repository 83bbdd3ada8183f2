"""What factorial models, observed or hidden, show of their parts and tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mmmlang.data.encoders import Encoder, PartsEncoder
from mmmlang.ir.arrays import Floats
from mmmlang.ir.mixture import FactorialIR, Mixture
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.mixture.network import Network, distributions, network_of, table_rows
from mmmlang.values.fields import HasFields, internal
from mmmlang.values.record import Record


def table_names(tables: Mixture, parts: Sequence[str]) -> list[str]:
    """`bass` for one step back, `bass_lag2` for more, and `emit_bass` for an emission."""
    forms = {0: "emit_{}", 1: "{}"}
    names: dict[str, None] = {}
    for table in tables:
        name = forms.get(table.lag, f"{{}}_lag{table.lag}").format(parts[table.source])
        while table.lag != 1 and (name in parts or name in names):  # a part is called that
            name += "_"
        names[name] = None
    return list(names)


def table_matrix(network: Network, variable: int, table: int) -> Floats:
    return table_rows(network, variable, table, np.arange(network.sizes[network.source[table]]))


class PartResults(Record, HasFields):
    """A result for each part, which also says whether it is `.exact`."""

    def __init__(self, by_part: Any = (), **facts: Any) -> None:
        super().__init__(by_part)
        vars(self).update(facts)

    def field_names(self) -> list[str]:
        return [*self, *vars(self)]

    def field(self, name: str) -> Any:
        return self[name] if name in self else super().field(name)


class ByPart:
    ir: FactorialIR
    has_parts = True

    @property
    def parts(self) -> list[str]:
        return [part.name for part in self.ir.parts]

    @property
    def symbols(self) -> Record:
        return self._shown([list(part.alphabet.values) for part in self.ir.parts])

    @property
    def weights(self) -> Record:
        """Part -> table -> its share of that part's transitions, or of its emissions."""
        return self._by_table(lambda variable, table: float(self.network.share[table]))

    @property
    def start(self) -> Record:
        nothing = (np.full((1, len(part.transitions)), NOTHING) for part in self.ir.parts)
        return self._shown(
            [distributions(self.network, v, seen)[0] for v, seen in enumerate(nothing)]
        )

    @property
    def transitions(self) -> Record:
        """Part -> table -> a matrix, from (rows) x to (columns)."""
        return self._by_table(lambda v, table: table_matrix(self.network, v, table), (0,))

    @internal
    def mixtures(self) -> list[Mixture]:
        """By variable of the network."""
        parts = self.ir.parts
        return [part.transitions for part in parts] + [p.emissions for p in parts if p.emissions]

    @internal
    def owners(self) -> list[int]:
        """The part that each variable of the network belongs to."""
        parts = self.ir.parts
        return [*range(len(parts)), *(at for at, part in enumerate(parts) if part.emissions)]

    @internal
    def network(self) -> Network:
        parts = self.ir.parts
        sizes = [len(p.moves_over) for p in parts] + [len(p.alphabet) for p in parts if p.emissions]
        return network_of(self.mixtures, sizes, self.ir.smooth, final=[p.final for p in parts])

    def _by_table(self, value: Callable[[int, int], Any], layers: Sequence[int] = (0, 1)) -> Record:
        """`value(variable, table)` for the transition tables (layer 0) and emission tables (1)."""
        names = self.parts
        shown = [Record() for _ in names]
        for variable, tables in enumerate(self.mixtures):
            if (variable >= len(names)) in layers:
                for table, name in enumerate(
                    table_names(tables, names), self.network.tables(variable).start
                ):
                    shown[self.owners[variable]][name] = value(variable, table)
        return self._shown(shown)

    def _by_step(self, by_part: list[list[Any]]) -> list[Any]:
        parts = self.parts
        return [Record(zip(parts, step, strict=True)) for step in zip(*by_part, strict=True)]

    def _shown(self, by_variable: list[Any]) -> Record:
        return Record(zip(self.parts, by_variable, strict=True))

    @internal
    def encoder(self) -> Encoder:
        return PartsEncoder({part.name: part.alphabet for part in self.ir.parts})
