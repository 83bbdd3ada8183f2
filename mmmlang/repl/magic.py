"""The `%%mmm` cell magic. A cell reads the notebook's variables, and sets them."""

import re
from types import ModuleType
from typing import Any

from mmmlang.errors import MmmError, Source
from mmmlang.session import Session
from mmmlang.values.operators import from_python


class CellError(MmmError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through mmm's own code."""
        return [f"error: {self}"]


class _Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._session = Session()

    def run(self, line: str, cell: str) -> Any:
        """Runs a cell of mmm, and gives its last expression. `%%mmm --seed N` repeats exactly."""
        if (options := re.fullmatch(r"\s*(?:--seed[\s=]+([0-9]+)\s*)?", line)) is None:
            raise CellError(f"cannot read {line.strip()!r}", hint="write %%mmm, or %%mmm --seed 1")
        session, variables = self._session, self._shell.user_ns
        session.reseed(int(options[1]) if options[1] else None)
        own = session.names  # a sample from an earlier cell stays a list
        session.define(
            {
                name: value if value is own.get(name) else from_python(value)
                for name in {*re.findall(r"\w+", cell), *session.names} & variables.keys()
                if name not in self._shell.user_ns_hidden and _is_data(value := variables[name])
            }
        )
        before = session.names
        try:
            return session.run(Source("<cell>", cell))
        except MmmError as error:
            raise CellError(error.message, error.span, error.hint) from None
        finally:
            for name, value in session.names.items():
                if name != "_" and (name not in before or before[name] is not value):
                    variables[name] = value


def _is_data(value: Any) -> bool:
    return not isinstance(value, ModuleType) and not callable(value)


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(_Cells(shell).run, "cell", "mmm")
