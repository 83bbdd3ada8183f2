"""The arguments of `hmm(...)` that describe a model to fit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mmmlang import limits
from mmmlang.errors import MmmError, one_of
from mmmlang.models.hmm.moves import MoveSettings
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.values.arguments import refuse_others
from mmmlang.values.display import literal

_BY_CHANNEL = ("regress", "lags", "components", "trials")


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
    def may_be_vectors(self) -> bool:
        """Whether several normal columns are one vector, and not a channel each."""
        by_channel = any(isinstance(own, Mapping) for own in (self.emit, self.components))
        return not (by_channel or self.regress or self.lags)

    @property
    def reads_plainly(self) -> bool:
        """Whether its data is just symbols, counts or measurements."""
        is_tuned = self.emit in (None, "symbols", "normal", "poisson")
        return is_tuned and self.may_be_vectors and not self.inputs

    def check(self) -> None:
        """Refuses by name what has no meaning, before any data is read."""
        limits.STATES.check(self.states or 0)
        self.moves.check(self.in_order)
        tuning = {"covariance": self.covariance, "shrink": self.shrink}
        if self.emit != "normal":
            refuse_others(tuning, (), f"emit={literal(self.emit or 'symbols')}")
        if not self.may_be_vectors:
            refuse_others(tuning, (), "a mean that has regress= or lags=")
        if isinstance(self.emit, Mapping):
            self.check_channels(self.emit)
        elif self.emit is not None:
            for option in _BY_CHANNEL:
                if getattr(self, option) and not _takes(self.emit, option):
                    raise MmmError(f'{option}= does not apply to emit="{self.emit}"')
        elif self.trials is not None:
            raise MmmError('trials= is for emit="binomial"')

    def check_channels(self, families: Mapping[str, str]) -> None:
        """`families` is by column. An option for all of them must suit at least one."""
        for name in self.inputs:
            if name.casefold() in map(str.casefold, families):
                hint = "for its own earlier steps use lags=; else give those as another column"
                raise MmmError(f"{name!r} cannot be both emitted and an input", hint=hint)
        for option in _BY_CHANNEL:
            if not (given := getattr(self, option)):
                continue
            if not isinstance(given, Mapping):
                if not any(_takes(family, option) for family in families.values()):
                    raise MmmError(f"{option}= does not apply to emit={literal(families)}")
                continue
            for name in given:
                if name not in families:
                    message = f"{option} names {name!r}, which is not a channel"
                    raise MmmError(message, hint=one_of(name, families) if any(families) else None)
                if not _takes(families[name], option):
                    message = f'{option}= does not apply to {name!r}, which is "{families[name]}"'
                    raise MmmError(message)

    def for_channel(self, name: str, family: str) -> dict[str, Any]:
        """Those of the options by channel that this one has."""
        given = {option: getattr(self, option) for option in _BY_CHANNEL if _takes(family, option)}
        own = {
            k: value.get(name) if isinstance(value, Mapping) else value
            for k, value in given.items()
        }
        return {option: value for option, value in own.items() if value}


def _takes(family: str, option: str) -> bool:
    """Symbols have no mean, and a mixture of them is no richer. An angle wraps, so has no slope."""
    if (kind := emission_kinds().get(family)) is None:
        return False
    if option == "trials":
        return "trials" in kind.arguments()
    if option == "lags" and kind.support.name == "angle":
        return False
    return option == "components" or kind.with_sums() is not None
