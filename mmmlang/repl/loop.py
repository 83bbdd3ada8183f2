"""Read, run, print. The prompt is drawn first, and the language loads while the user looks."""

import asyncio
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prompt_toolkit import Application, PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import PygmentsLexer

from mmmlang import __version__
from mmmlang.errors import Source
from mmmlang.music.live.stage import silence
from mmmlang.repl import editor
from mmmlang.syntax.lexer import MmmLexer

if TYPE_CHECKING:
    from mmmlang.repl.workspace import Workspace


def interact(seed: int | None, first: Source | None, given: Mapping[str, Any]) -> None:
    repl = _Repl(seed)
    if first is None:
        print(f"mmm {__version__}. :help lists the commands, and Ctrl-D leaves.")
    else:
        from mmmlang.repl.commands import reporting

        with reporting():
            repl.workspace.run(first, first.name == "<code>", given)
    while True:
        try:
            repl.step()
        except KeyboardInterrupt:
            if not repl.typed:
                silence()
        except EOFError:
            return


class _Repl(Completer):
    def __init__(self, seed: int | None) -> None:
        self._seed = seed
        self._prompt: PromptSession[str] = PromptSession(
            [("class:prompt", "mmm> ")],
            multiline=True,
            prompt_continuation=[("class:hint", "...  ")],
            lexer=PygmentsLexer(MmmLexer),
            style=editor.STYLE,
            include_default_pygments_style=False,
            history=editor.history(),
            key_bindings=editor.key_bindings(),
            completer=self,
            complete_while_typing=False,
            bottom_toolbar=self._signature,
        )
        self._prompt.app.after_render += self._load_when_drawn

    @cached_property
    def workspace(self) -> "Workspace":
        from mmmlang.repl.workspace import Workspace

        return Workspace(self._seed)

    @property
    def typed(self) -> str:
        return self._prompt.default_buffer.text

    def step(self) -> None:
        text = self._prompt.prompt()

        from mmmlang.repl.commands import enter

        enter(self.workspace, text)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        from mmmlang.repl.completion import completions

        return completions(self.workspace, document.text_before_cursor)

    def _load_when_drawn(self, application: Application[str]) -> None:
        if "workspace" not in vars(self) and not application.is_done:
            asyncio.get_running_loop().call_soon(lambda: self.workspace)

    def _signature(self) -> StyleAndTextTuples:
        text = self._prompt.default_buffer.document.text_before_cursor
        if "(" not in text:
            return []
        from mmmlang.repl.completion import signature

        return signature(self.workspace, text, self._prompt.output.get_size().columns)
