"""The prompt: its keys, colours and history."""

import os
from pathlib import Path

from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from mmmlang.ide.typed import awaits_else, open_brackets

_INDENT = "  "

# The terminal's own colours, which suit its background.
STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "bottom-toolbar": "noreverse",
        "hint": "ansibrightblack",
        "pygments.comment": "ansibrightblack italic",
        "pygments.keyword": "ansiblue nobold",
        "pygments.name.class": "ansigreen bold",
        "pygments.name.function": "ansigreen",
        "pygments.name.variable": "ansimagenta",
        "pygments.literal.string": "ansiyellow",
        "pygments.literal.number": "ansicyan",
        "pygments.error": "ansired",
    }
)


def history() -> History:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    path = Path(state) / "mmm" / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:  # a read-only home is no reason to refuse a prompt
        return InMemoryHistory()
    return FileHistory(path)


def _code(text: str) -> str:
    return text.removeprefix(":time").removeprefix(":ir")


def key_bindings() -> KeyBindings:
    keys = KeyBindings()
    editing = has_focus("DEFAULT_BUFFER")

    @keys.add("escape", "enter", filter=editing)
    def add_line(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        depth = len(open_brackets(_code(buffer.document.text_before_cursor)))
        buffer.insert_text("\n" + _INDENT * depth)

    @keys.add("enter", filter=editing)
    def run_or_add_line(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        document = buffer.document
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
            return
        gives_up = len(document.lines) > 2 and not "".join(document.lines[-2:]).strip()
        lines_below = document.text_after_cursor.partition("\n")[2].strip()
        may_go_on = document.lines[-1].strip() and awaits_else(_code(document.text))
        if lines_below or may_go_on or (open_brackets(_code(document.text)) and not gives_up):
            add_line(event)
        else:
            buffer.validate_and_handle()

    @keys.add("}", filter=editing)
    @keys.add("]", filter=editing)
    @keys.add(")", filter=editing)
    def close(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        line = buffer.document.current_line_before_cursor
        if line.isspace() and line.endswith(_INDENT):
            buffer.delete_before_cursor(len(_INDENT))
        buffer.insert_text(event.data)

    @keys.add("c-c", filter=editing)
    def set_aside(event: KeyPressEvent) -> None:
        event.current_buffer.append_to_history()
        event.app.exit(exception=KeyboardInterrupt, style="class:aborting")

    return keys
