"""Sizes past which input is refused. docs/limits.md lists them for users."""

from typing import NamedTuple

from mmmlang.errors import MmmError


class Limit(NamedTuple):
    most: int
    what: str

    def check(self, size: float, hint: str | None = None) -> None:
        if size > self.most:
            raise self.error(hint)

    def error(self, hint: str | None = None) -> MmmError:
        return MmmError(f"past the limit of {self.most:,} {self.what}", hint=hint)


NESTING = Limit(100, "levels of nesting")
SOURCE = Limit(100_000_000, "bytes of source")
DATA = Limit(2_000_000_000, "bytes in a data file")
ORDER = Limit(100, "steps of history in a key")
SYMBOLS = Limit(5_000_000, "symbols")
LIST = Limit(50_000_000, "items in a list or text")
DIGITS = Limit(4_000, "digits in a whole number")
PLACES = Limit(1_000, "places in a format")
SAMPLE = Limit(200_000_000, "sampled values")
CONTEXTS = Limit(5_000_000, "reachable contexts")
SUCCESSORS = Limit(20_000_000, "transitions between reachable contexts")
STATES = Limit(100_000, "hidden states")
JOINT_STATES = Limit(4_096, "joint states for an exact answer")
TRELLIS = Limit(1_000_000_000, "steps times states in one sequence")
STAY = Limit(1_000_000, "steps in a stay")
HISTORY_MOVES = Limit(2_000_000, "moves between histories of hidden states")
LAG = Limit(10_000, "steps of lag")
DENSE = Limit(200_000_000, "cells in a dense array")
UNPACKED = Limit(4_000_000_000, "bytes in an unpacked model file")
