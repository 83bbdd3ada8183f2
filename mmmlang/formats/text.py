"""Text files as sequences."""

import re
import warnings
from typing import Literal

from mmmlang.errors import MmmError
from mmmlang.formats.encodings import composed

Unit = Literal["letter", "word", "line"]


def sequences_in(
    text: str, by: Unit, match: str | None, separator: str | None = None
) -> list[list[str]] | list[str]:
    """One sequence for each line that is not blank; by line, one sequence of the lines."""
    lines = [line for raw in text.split("\n") if (line := raw.strip())]
    if match is not None:
        try:
            with warnings.catch_warnings(action="error", category=FutureWarning):
                pattern = re.compile(composed(match))
        except FutureWarning as doubt:
            hint = "write [a-z] or \\w for a class such as [[:alpha:]], and \\[ for a bracket"
            raise MmmError(f"match is ambiguous: {doubt}", hint=hint) from None
        except (re.error, OverflowError, RecursionError) as error:
            raise MmmError(f"match is not a regular expression: {error}") from None
        lines = list(filter(pattern.fullmatch, lines))
    if by == "line":
        return lines
    if separator is not None:
        return [steps_between(line, composed(separator)) for line in lines]
    return list(map(list, lines)) if by == "letter" else list(map(str.split, lines))


def steps_between(line: str, separator: str) -> list[str]:
    """Spaces around a step mean nothing, and neither does a separator with no step beside it."""
    return [step for part in line.split(separator.strip(" ") or " ") if (step := part.strip())]


def require_separator(separator: str) -> None:
    if not separator or "\n" in separator or "\r" in separator:
        raise MmmError(f"separator must be some text within a line, not {separator!r}")
