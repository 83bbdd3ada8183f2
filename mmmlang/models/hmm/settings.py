"""The arguments of `hmm(...)` that describe a model to fit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.models.hmm.moves import MoveSettings
from mmmlang.values.arguments import refuse_others
from mmmlang.values.display import literal


class Settings(NamedTuple):
    """None means that one was not given. A mapping has an entry for each of some channels."""

    states: int | None = None
    emit: str | Mapping[str, str] | None = None
    topology: str | None = None
    covariance: str | None = None
    shrink: float | None = None
    regress: tuple[str, ...] | Mapping[str, tuple[str, ...]] | None = None
    lags: int | Mapping[str, int] | None = None
    components: int | Mapping[str, int] | None = None
    trials: int | str | Mapping[str, int | str] | None = None
    shared: tuple[str, ...] | None = None
    moves: MoveSettings = MoveSettings()

    @property
    def in_order(self) -> bool:
        return self.topology not in (None, "ergodic")

    def given(self) -> dict[str, Any]:
        named = self._asdict() | self.moves._asdict()
        del named["moves"]
        return named | {"topology": self.topology if self.in_order else None}

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every column that is read and not emitted."""
        regress, trials = self.regress or (), self.trials
        means = regress.values() if isinstance(regress, Mapping) else [regress]
        counts = trials.values() if isinstance(trials, Mapping) else [trials]
        named = [*(self.moves.inputs or ()), *(name for own in means for name in own), *counts]
        return tuple(dict.fromkeys(name for name in named if isinstance(name, str)))

    @property
    def may_be_symbols(self) -> bool:
        """Whether nothing in it needs numbers."""
        needs = self.regress, self.lags, self.components, self.covariance, self.shrink
        return not any(needs) and "variance" not in (self.shared or ())

    @property
    def reads_plainly(self) -> bool:
        """Whether its data is just symbols, counts or measurements."""
        is_tuned = self.emit in (None, "symbols", "normal", "poisson")
        return is_tuned and not self.inputs and not self.lags

    def check(self) -> None:
        """Refuses by name what has no meaning, before any data is read."""
        limits.STATES.check(self.states or 0)
        self.moves.check(self.in_order)
        if self.emit != "normal":
            tuning = {"covariance": self.covariance, "shrink": self.shrink}
            refuse_others(tuning, (), f"emit={literal(self.emit or 'symbols')}")
        for name in ("regress", "lags", "components", "trials"):
            if getattr(self, name) is not None:
                raise MmmError(f"no family takes {name}=")
