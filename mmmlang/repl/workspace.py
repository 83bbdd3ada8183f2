"""What the REPL holds: its names, and the statements that made them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from mmmlang.compiler.overrides import first_assignments
from mmmlang.errors import Source
from mmmlang.ide.typed import statements
from mmmlang.ir.values import quote
from mmmlang.session import Session
from mmmlang.syntax.words import is_transition_string
from mmmlang.values.display import literal
from mmmlang.values.output.terminal import Terminal

_ROWS_SHOWN = 20


class _Done(NamedTuple):
    text: str
    has_value: bool = False
    shown: bool = False
    reads_last: bool = False


class Workspace:
    def __init__(self, seed: int | None = None) -> None:
        self.session = Session(seed)
        self._done: list[_Done] = []

    def run(self, source: Source, echo: bool, given: Mapping[str, Any] | None = None) -> None:
        """Checks all of `source`, and runs a statement at a time: a failure undoes only its own."""
        self.session.check(source)
        is_model = is_transition_string(source.text)
        waiting = dict(given or {})
        for start, end in statements(source.text):
            text = source.text[start:end]
            # Blanks in place of the earlier statements keep lines and columns as written.
            column = start - source.text.rfind("\n", 0, start) - 1
            piece = Source(
                source.name, "\n" * source.text.count("\n", 0, start) + " " * column + text
            )
            assigned = first_assignments(piece) if waiting else {}
            overrides = {name: waiting.pop(name) for name in assigned if name in waiting}
            self.session.scope.read.discard("_")
            with self.session.all_or_nothing():
                value = self.session.run(piece, overrides)
            shown = value is not None and (echo or is_model)
            if is_model:
                text = f"parse({quote(text.strip())})"
            if not re.match(r"help\s*\(", text) and (
                not overrides or len(assigned) > len(overrides)
            ):
                reads_last = "_" in self.session.scope.read
                self._done.append(_Done(text, value is not None, shown, reads_last))
            self._done += [_Done(f"{name} = {literal(each)}") for name, each in overrides.items()]
            if shown:
                terminal = Terminal.attached() or Terminal()
                print(terminal._replace(height=_ROWS_SHOWN).drawn(value))

    def script(self) -> str:
        """The statements that worked. A script has no `_` and echoes nothing, so both are spelt."""
        lines: list[str] = []
        is_read = False
        for text, has_value, shown, reads_last in reversed(self._done):
            if has_value and is_read:
                lines.append(f"_ = {text}" + ("\nprint(_)" if shown else ""))
            else:
                lines.append(f"print({text})" if shown else text)
            is_read = reads_last or (is_read and not has_value)
        return "".join(f"{line}\n" for line in reversed(lines))
