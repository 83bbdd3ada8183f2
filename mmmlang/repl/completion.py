"""Completions and signatures, in the form that the prompt draws."""

import re
from collections.abc import Iterator, Mapping

from prompt_toolkit.completion import CompleteEvent, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples

from mmmlang.ide.completion import current_parameter, entry_for, last_word, suggestions
from mmmlang.ide.typed import open_call, open_text
from mmmlang.repl.commands import COMMANDS
from mmmlang.repl.workspace import Workspace
from mmmlang.values.display import cut


def completions(workspace: Workspace, text: str) -> Iterator[Completion]:
    """`text` is all that stands before the cursor."""
    word, quoted = last_word(text), open_text(text)
    if path := re.fullmatch(r"\s*:(?:load|save)\s+(.*)", text):
        return _paths(path[1])
    if text.removesuffix(word).strip() == ":":
        return _matching(word, {name: command.purpose for name, command in COMMANDS.items()})
    if (words := suggestions(workspace.session, text)) is None:
        return _paths(quoted or "")
    return _matching(word if quoted is None else quoted, words)


def _matching(word: str, described: Mapping[str, str]) -> Iterator[Completion]:
    for text, description in described.items():
        if text.startswith(word):
            yield Completion(text, -len(word), display_meta=cut(description, 60))


def _paths(start: str) -> Iterator[Completion]:
    for found in PathCompleter(expanduser=True).get_completions(Document(start), CompleteEvent()):
        slash = "/" if found.display_text.endswith("/") else ""
        yield Completion(found.text + slash, found.start_position, found.display)


def signature(workspace: Workspace, text: str, width: int) -> StyleAndTextTuples:
    """The open call's parameters, with the one being typed marked and kept in sight."""
    if (call := open_call(text)) is None or not (
        entry := entry_for(workspace.session, call.callee or "")
    ):
        return []
    current = current_parameter(entry, call)
    names, written = list(entry.parameters), list(entry.parameters.values())
    last = names.index(current) if current in names else 0
    first = 0
    while first < last and len(entry.name) + len(", ".join(written[first : last + 1])) + 8 > width:
        first += 1
    pieces: StyleAndTextTuples = [("", f"{entry.name}({'..., ' if first else ''}")]
    for name in names[first:]:
        pieces.append(("bold underline" if name == current else "", entry.parameters[name]))
        pieces.append(("", "" if name == names[-1] else ", "))
    return [*pieces, ("", ")")]
