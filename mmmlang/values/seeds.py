"""Random numbers. A call without a seed draws an independent stream from the run's seed."""

from contextvars import ContextVar

import numpy as np

run_seed: ContextVar["np.random.SeedSequence | None"] = ContextVar("run_seed", default=None)


def generator(seed: int | None) -> "np.random.Generator":
    root = run_seed.get()
    source = root.spawn(1)[0] if seed is None and root is not None else seed
    return np.random.Generator(np.random.PCG64(source))
