"""The one way to run source, for files, `-e`, the REPL and Python."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import numpy as np

from mmmlang.compiler.scope import Scope
from mmmlang.compiler.statements import Compiler
from mmmlang.errors import MmmError, Source
from mmmlang.formats.files import files_allowed
from mmmlang.formats.modules import find_module
from mmmlang.interpreter import Interpreter
from mmmlang.ir.program import Program
from mmmlang.registry import Signatures
from mmmlang.values.arguments import whole, wrong
from mmmlang.values.callers import in_script
from mmmlang.values.operators import from_python
from mmmlang.values.seeds import run_seed


def new_compiler() -> Compiler:
    return Compiler(Signatures(), find_module)


def warnings_of(source: Source) -> list[MmmError]:
    """The likely mistakes in the rules of `source`, in order. Its errors are raised."""
    from mmmlang.compiler.checker import Checker

    checker = Checker(Signatures(), find_module)
    checker.compile(source, Scope())
    return checker.warnings


class Session:
    """Names, and a seed, that last from one source to the next."""

    def __init__(self, seed: int | None = None, files: bool = True) -> None:
        self.scope = Scope()
        self._interpreter = Interpreter({})
        self._context = copy_context()
        self._context.run(files_allowed.set, files)
        self._context.run(in_script.set, True)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._context.run(run_seed.set, None if seed is None else np.random.SeedSequence(seed))

    @property
    def names(self) -> dict[str, Any]:
        slots = self._interpreter.slots
        return {name: value for name, value in slots.items() if name in self.scope.variables}

    def define(self, names: Mapping[str, Any]) -> None:
        self.scope.variables.update(names)
        self._interpreter.slots.update(names)

    def check(self, source: Source) -> Program:
        """What `source` would compile to. The session stays as it was."""
        return self._context.run(new_compiler().compile, source, self.scope.copy())

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails or is interrupted, every name is put back as it was."""
        scope, slots = self.scope.copy(), dict(self._interpreter.slots)
        try:
            yield
        except BaseException:
            self.scope, self._interpreter.slots = scope, slots
            raise

    def compile(self, source: Source, given: Collection[str] = ()) -> Program:
        """Checks all of `source`. If that fails, the session is as it was."""
        scope = self.scope.copy()
        program = self._context.run(new_compiler().compile, source, scope, given)
        self.scope = scope
        return program

    def run(self, source: Source, given: Mapping[str, Any] | None = None) -> Any:
        """Returns the value of the last statement if that is an expression, and keeps it as `_`."""
        program = self.compile(source, given or ())
        self._interpreter.slots.update(from_python(dict(given or {})))
        value = self._context.run(self._interpreter.run, program)
        if value is not None:
            self.define({"_": value})
        return value


def run(
    source: str, /, *, seed: int | None = None, files: bool = True, **names: Any
) -> dict[str, Any]:
    """Runs a script and returns its names.

    Each keyword gives a name its value, in place of the script's first assignment to it. `seed`
    also makes the run repeatable. With `files=False` the script cannot read or write any file.
    """
    if not isinstance(source, str):
        raise wrong("source", "the text of a script", source)
    if seed is not None:
        names["seed"] = seed = whole(0)(seed, "seed")
    session = Session(seed, files)
    session.run(Source("<string>", source), names)
    return session.names
