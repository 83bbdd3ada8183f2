"""What the quotes in a CSV file mean."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from mmmlang.ir.arrays import Ints

_BLOCK = 1 << 22  # bytes
_QUOTE = ord('"')
# A cell between tabs that starts with a quote, and does not end with the one that closes it.
_UNCLOSED = re.compile(rb'"(?<![^\t\n]")(?!(?:[^"\t\n]|"")*+" *(?![^\t\n]))')


def quote_places(content: bytes | memoryview) -> Iterator[tuple[Ints, Ints]]:
    """A block at a time, the quotes that open and those that close. A doubled one does both."""
    letters, is_open = np.frombuffer(content, np.uint8), 0
    for start in range(0, len(letters), _BLOCK):
        places = start + np.flatnonzero(letters[start : start + _BLOCK] == _QUOTE)
        yield places[is_open::2], places[1 - is_open :: 2]
        is_open = (is_open + len(places)) % 2


def are_regular(content: bytes | memoryview, separator: str) -> bool:
    """Whether quotes stand only around whole cells. Arrow passes over any others in silence."""
    letters, is_edge = np.frombuffer(content, np.uint8), np.zeros(256, np.bool_)
    is_edge[[ord(separator), ord("\n"), ord("\r"), _QUOTE]] = True
    unclosed = 0
    for opening, closing in quote_places(content):
        beside = np.concatenate([opening - 1, closing + 1])
        if not is_edge[letters.take(beside, mode="clip")].all():
            return False
        unclosed += len(opening) - len(closing)
    return not unclosed


def are_text(content: bytes) -> bool:
    """Whether a file with tabs has bare quotes, as tagged words do.

    A quoted cell that holds a tab or a line break leaves its line, or the next, with more or fewer
    tabs than the others. A bare quote does not.
    """
    tabs = [line.count(b"\t") for line in content[:20_000].split(b"\n") if b"\t" in line]
    usual = max(set(tabs), key=tabs.count, default=0)
    places = [found.start() for found in islice(_UNCLOSED.finditer(content), 1000)]
    for place in places:
        start = content.rfind(b"\n", 0, place) + 1
        lines = re.compile(rb"(.*)\n*(.*)").match(content, start)
        if lines and any(line and line.count(b"\t") != usual for line in lines.groups()):
            return False
    return bool(places and usual)
