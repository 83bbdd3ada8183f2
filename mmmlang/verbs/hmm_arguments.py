"""The kinds of argument that `hmm` takes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from mmmlang import limits
from mmmlang.ir.signature import Check
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.values.arguments import (
    choice,
    items,
    whole,
    wrong,
)


def _by_channel(check: Check) -> Check:
    """One value for the whole model, or a record with one for each of some channels."""

    def checked(value: Any, name: str) -> Any:
        if not isinstance(value, Mapping):
            return check(value, name)
        if not value or not all(isinstance(key, str) and key for key in value):
            raise wrong(name, "a record of one or more columns' names", value)
        return {key: check(own, f"{name} of {key!r}") for key, own in value.items()}

    return checked


def _family(value: Any, name: str) -> Any:
    return choice(("symbols", *emission_kinds()))(value, name)


def _names(value: Any, name: str) -> tuple[str, ...]:
    listed = [value] if isinstance(value, str) else items(value, name)
    if not all(isinstance(item, str) and item for item in listed):
        raise wrong(name, "a list of names", value)
    return tuple(dict.fromkeys(listed))


def _lags(value: Any, name: str) -> int:
    limits.ORDER.check(lags := whole(0)(value, name))
    return int(lags)


def _name_or_count(value: Any, name: str) -> Any:
    return value if isinstance(value, str) and value else whole(1)(value, name)


Emit = Annotated[str | Mapping[str, str], _by_channel(_family)]
Names = Annotated[str | Sequence[str], _names]
Regress = Annotated[str | Sequence[str] | Mapping[str, Any], _by_channel(_names)]
Lags = Annotated[int | Mapping[str, int], _by_channel(_lags)]
Components = Annotated[int | Mapping[str, int], _by_channel(whole(1))]
Trials = Annotated[int | str | Mapping[str, int | str], _by_channel(_name_or_count)]
Stay = Annotated[int | str, _name_or_count]
