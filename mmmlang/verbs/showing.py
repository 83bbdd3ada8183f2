"""Showing values, and help."""

import textwrap
from typing import Any

from mmmlang import manual
from mmmlang.errors import MmmError, did_you_mean
from mmmlang.models.model import Model
from mmmlang.registry import all_verbs, verb
from mmmlang.values.display import show
from mmmlang.values.output.terminal import Terminal


@verb
def print_(*values: Any) -> None:
    """Shows values on one line. Tables are drawn as tables, and models as source.

    In a terminal, tables fit the width and distributions are drawn as bars. Output that goes to a
    file or a pipe is plain.

    >>> print("bits:", 1.5)
    bits: 1.5
    """
    terminal = Terminal.attached()
    texts = [terminal.drawn(value) if terminal else show(value) for value in values]
    tall = any("\n" in text and text is not own for text, own in zip(texts, values, strict=True))
    print(*texts, sep="\n" if tall else " ")


@verb
def help_(verb: Any = None) -> None:
    """Explains a verb or a function of the standard library. `help()` lists the verbs.

    >>> help(abs)
    abs(value)
      The size of a number, or of each in a list or record.
      mmm> abs(-2)
      2
    """
    terminal = Terminal.attached() or Terminal()
    width = min(terminal.width, 100)
    if verb is None:
        for topic, entries in manual.topics().items():
            print(terminal.styled(topic, "bold"))
            print(_filled(" ".join(entry.name for entry in entries), width))
        return
    entry = _entry(verb.__name__.rstrip("_") if callable(verb) else show(verb))
    print(terminal.styled(textwrap.fill(entry.usage, width, subsequent_indent="    "), "bold"))
    print("\n\n".join(_filled(paragraph, width) for paragraph in entry.paragraphs))
    if entry.example:
        print(textwrap.indent(terminal.styled(entry.example, "cyan"), "  "))


def _entry(name: str) -> manual.Entry:
    if name in all_verbs():
        return manual.verb_entry(name)
    if name not in (standard := manual.standard_entries()):
        hint = did_you_mean(name, [*all_verbs(), *standard]) or "help() lists them"
        raise MmmError(f"there is no verb named {name[:40]!r}", hint=hint)
    return standard[name]


def _filled(text: str, width: int) -> str:
    return textwrap.fill(text, width, initial_indent="  ", subsequent_indent="  ")


@verb
def source(model: Model) -> str:
    """A model's source with every digit, which `parse` reads back as an equal model.

    `print` shows only the digits that matter, about four.

    >>> m = parse("[a b] :{a=0.123456789|b=1}")
    >>> print(m)
    a{a}b{b}:{a=0.1235|b=1}
    >>> source(m)
    "a{a}b{b}:{a=0.123456789|b=1}"
    """
    return str(model)
