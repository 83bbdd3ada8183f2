"""The kinds of argument that verbs take. A parameter's annotation is also its check."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError, did_you_mean
from mmmlang.ir.chain import KNESER_NEY
from mmmlang.ir.signature import Check
from mmmlang.values.display import describe, show
from mmmlang.values.fields import HasFields, ListLike
from mmmlang.values.stream import Stream


def wrong(name: str, expected: str, value: Any, hint: str | None = None) -> MmmError:
    return MmmError(f"{name} must be {expected}, not {describe(value)}", hint=hint)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def whole(least: int | None = None) -> Check:
    def check(value: Any, name: str) -> int:
        integral = is_number(value) and abs(value) < math.inf and value % 1 == 0
        if not integral or (least is not None and value < least):
            raise wrong(
                name, "a whole number" + ("" if least is None else f", {least} or more"), value
            )
        return int(value)

    return check


def real(expected: str = "a number", above: float = -math.inf, most: float = 1e300) -> Check:
    def check(value: Any, name: str) -> float:
        value = value.item() if isinstance(value, np.generic) else value
        if not is_number(value) or not above < value <= most:
            raise wrong(name, expected, value)
        return float(value)

    return check


_JUST_BELOW_ZERO = -math.ulp(0)
amount = real("a number, 0 or more", _JUST_BELOW_ZERO)


def items(value: Any, name: str) -> list[Any]:
    """Anything that a loop can go over, as a list of plain values."""
    if isinstance(value, np.ndarray) and value.ndim:
        return value.tolist()  # type: ignore[no-any-return]
    if isinstance(value, ListLike):
        return value.script_items()
    if hasattr(value, "to_pylist"):  # a loop over an Arrow array gives Arrow's own scalars
        return list(value.to_pylist())
    if isinstance(value, Stream):
        raise MmmError(f"{name} is a stream, which never ends", hint="take a slice, such as [:16]")
    if not isinstance(value, Iterable) or isinstance(value, np.ndarray):
        raise wrong(name, "a list", value)
    return value if type(value) is list else list(value)


def _path(value: Any, name: str) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise wrong(name, "the path of a file", value)
    try:
        return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises on ~nobody)
    except UnicodeError:
        raise wrong(name, "the path of a file", value) from None


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str) and not is_number(value):
        raise wrong(name, "text, or a list of texts", value)
    return show(value)


def _one_or_more(check: Check) -> Check:
    def listed(value: Any, name: str) -> list[Any]:
        several = isinstance(value, list | tuple | range | ListLike)
        return [check(item, name) for item in (value if several else [value])]

    return listed


def _header(value: Any, name: str) -> Any:
    if value and isinstance(value, list | tuple) and all(isinstance(v, str) and v for v in value):
        return list(value)
    if not is_number(value):
        raise wrong(name, "a line number, or a list of names", value)
    return whole(1)(value, name)


def _smoothing(value: Any, name: str) -> float | str:
    if isinstance(value, str) and value.lower() == KNESER_NEY:
        return KNESER_NEY
    return real(f'an added count, 0 or more, or "{KNESER_NEY}"', _JUST_BELOW_ZERO)(value, name)  # type: ignore[no-any-return]


def _model_order(value: Any, name: str) -> int:
    limits.ORDER.check(order := whole(0)(value, name))
    return int(order)


def _steps(value: Any, name: str) -> int:
    return int(min(whole(0)(value, name), 2**60))


def _end(value: Any, name: str) -> str | int | float:
    if not isinstance(value, str) and not (is_number(value) and abs(value) < math.inf):
        raise wrong(name, "text or a number", value)
    return value.item() if isinstance(value, np.generic) else value  # type: ignore[no-any-return]


Whole: TypeAlias = Annotated[int, whole()]
Count: TypeAlias = Annotated[int, _steps]
Positive: TypeAlias = Annotated[int, whole(1)]
Seed: TypeAlias = Annotated[int, whole(0)]
Amount: TypeAlias = Annotated[float, amount]
Fraction: TypeAlias = Annotated[float, real("a number from 0 to 1", _JUST_BELOW_ZERO, 1)]
ModelOrder: TypeAlias = Annotated[int, _model_order]
Smooth: TypeAlias = Annotated[float | Literal["kneser-ney"], _smoothing]
End: TypeAlias = Annotated[str | int | float, _end]
Items: TypeAlias = Annotated[Iterable[Any], items]
Texts: TypeAlias = Annotated[str | float | Sequence[str | float], _one_or_more(_text)]
Lines: TypeAlias = Annotated[int | Sequence[int], _one_or_more(whole(1))]
Header: TypeAlias = Annotated[int | Sequence[str], _header]
FilePath: TypeAlias = Annotated[str | os.PathLike[str], _path]


def check_for(annotation: Any) -> Check | None:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return arguments[1]  # type: ignore[no-any-return]
    if origin is Literal:
        return choice(arguments)
    if origin in (Union, UnionType):
        inner = check_for(arguments[0]) if arguments[1:] == (type(None),) else None
        return inner and (lambda value, name: None if value is None else inner(value, name))
    if annotation is bool:
        return _instance((bool, np.bool_), "true or false")
    if annotation is str:
        return _instance(str, "text")
    if origin is Mapping:
        return _instance(Mapping, "a record")
    if isinstance(annotation, type) and issubclass(annotation, HasFields):
        return _instance(annotation, annotation.noun)
    return None


def _instance(kind: Any, expected: str) -> Check:
    def check(value: Any, name: str) -> Any:
        if not isinstance(value, kind):
            is_notation = isinstance(value, str) and "{" in value
            raise wrong(
                name, expected, value, "parse(text) makes a model of it" if is_notation else None
            )
        return value

    return check


def choice(choices: tuple[str, ...]) -> Check:
    def check(value: Any, name: str) -> str:
        if isinstance(value, str):
            for known in choices:
                if known.lower() == value.lower():
                    return known
        listed = " or ".join([", ".join(f'"{c}"' for c in choices[:-1]), f'"{choices[-1]}"'])
        raise wrong(name, listed, value, did_you_mean(str(value), choices))

    return check


def refuse_others(given: Mapping[str, Any], accepted: Collection[str], noun: str) -> None:
    """An option that would be ignored is an error."""
    for name, value in given.items():
        if name not in accepted and value is not None and value is not False:
            raise MmmError(f"{name}= does not apply to {noun}")
