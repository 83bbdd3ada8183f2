"""Mean stays and long-run shares of a small first-order chain, as rows of a summary."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import Floats
from mmmlang.models.reports.likelihood import Block

MOST_STATES = 1024


def stay_lengths(staying: Floats) -> Floats:
    """`staying` is each state's chance of following itself."""
    with np.errstate(divide="ignore"):
        return np.asarray(1 / np.maximum(1 - staying, 0))


def stays(names: Sequence[str], lengths: Floats) -> Block:
    return Block([f"stay in {name}" for name in names], lengths, "stay", group="mean stay")


def long_run(names: Sequence[str], shares: Floats) -> Block:
    return Block([f"long run {name}" for name in names], shares, "unit", group="long-run share")


def has_one_long_run(matrix: Floats) -> bool:
    """Whether some state can be reached from all, so that the start does not matter."""
    links = (matrix + np.eye(len(matrix)) > 0).astype(np.float32)
    for _ in range(len(matrix).bit_length()):
        if links.all(axis=0).any():
            return True
        links = np.sign(links @ links)
    return bool(links.all(axis=0).any())


def settled(matrix: Floats) -> Floats:
    """The shares that the matrix leaves as they are, if it `has_one_long_run`."""
    size = len(matrix)
    try:
        shares = np.linalg.solve((np.eye(size) - matrix + 1).T, np.ones(size))
    except np.linalg.LinAlgError:
        return np.full(size, np.nan)
    return np.where(shares > 1e-13, np.minimum(shares, 1), 0.0)
