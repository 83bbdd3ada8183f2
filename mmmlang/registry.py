"""The one registry of verbs. A verb is a typed, documented function in `verbs/`."""

import contextlib
import functools
import gc
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeVar

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.pipeline import STAGE_LOADERS
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.values.arguments import check_for
from mmmlang.values.record import Record

P = ParamSpec("P")
R = TypeVar("R")

_PACKAGE = "mmmlang.verbs"


class Verb(NamedTuple):
    signature: Signature
    function: Callable[..., Any]


_verbs: dict[str, Verb] = {}


def verb(function: Callable[P, R]) -> Callable[P, R]:
    """Registers `function` under its name, less a trailing underscore, and checks its calls."""
    signature = _signature_of(function)

    @functools.cache
    def checks(positional: int, named: tuple[str, ...]) -> list[tuple[int | str, Parameter]]:
        bound = signature.bind([None] * positional + list(named))
        keys: list[int | str] = [*range(positional), *named]
        return [(key, p) for key, p in zip(keys, bound, strict=True) if p and p.check]

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        positional = list(arguments)
        for key, parameter in checks(len(positional), tuple(named)):
            holder: Any = positional if isinstance(key, int) else named
            holder[key] = parameter.check(holder[key], parameter.name)  # type: ignore[misc]
        try:
            result: Any = function(*positional, **named)
        except OverflowError:
            raise MmmError(f"a number is too large for {signature.name}()") from None
        except RecursionError:
            raise limits.NESTING.error(f"in a value given to {signature.name}()") from None
        except MemoryError:
            raise MmmError(f"{signature.name}() ran out of memory") from None
        return Record(result) if type(result) is dict else result

    _verbs[signature.name] = Verb(signature, call)
    return call


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """For a verb that makes a row at a time. The collector would go over them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _signature_of(function: Callable[..., Any]) -> Signature:
    declared = inspect.signature(function).parameters.values()
    kinds = {parameter.kind for parameter in declared}
    parameters = tuple(
        Parameter(p.name, p.default is p.empty, p.kind is p.KEYWORD_ONLY, check_for(p.annotation))
        for p in declared
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )
    more = inspect.Parameter.VAR_POSITIONAL in kinds, inspect.Parameter.VAR_KEYWORD in kinds
    return Signature(function.__name__.rstrip("_"), parameters, *more)


@functools.cache
def load_every_verb() -> None:
    package = importlib.import_module(_PACKAGE)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{_PACKAGE}.{module.name}")


STAGE_LOADERS.append(load_every_verb)


class _Verbs(Mapping[str, Verb]):
    """Imports a verb's file when it is first looked up, so a program starts with only its own."""

    def __getitem__(self, name: str) -> Verb:
        if name not in _verbs:
            home = importlib.import_module(f"{_PACKAGE}.index").FILES[name]
            importlib.import_module(f"{_PACKAGE}.{home}")
        return _verbs[name]

    def __iter__(self) -> Iterator[str]:
        load_every_verb()
        return iter(_verbs)

    def __len__(self) -> int:
        load_every_verb()
        return len(_verbs)


class Signatures(Mapping[str, Signature]):
    """What the compiler needs to know of each verb."""

    def __getitem__(self, name: str) -> Signature:
        return all_verbs()[name].signature

    def __iter__(self) -> Iterator[str]:
        return iter(all_verbs())

    def __len__(self) -> int:
        return len(all_verbs())


@functools.cache
def all_verbs() -> Mapping[str, Verb]:
    return _Verbs()


def is_model_verb(name: str) -> bool:
    """Whether its first argument is a model, which makes it a method too."""
    parameters = all_verbs()[name].signature.parameters if name in all_verbs() else ()
    return bool(parameters) and parameters[0].name == "model"


def model_verbs() -> list[str]:
    return list(filter(is_model_verb, all_verbs()))
