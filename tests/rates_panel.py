"""Panel data from a chain in continuous time, by its closed form."""

import numpy as np

import mmmlang as mmm


def panel(seed, subjects=300, effect=0.5):
    """Two states, seen at irregular times, with an input that changes from look to look."""
    rng = np.random.default_rng(seed)
    x, gaps = rng.normal(size=(2, 6, subjects))
    gaps, state, rows = 0.2 + abs(gaps), rng.integers(2, size=subjects), []
    for look in range(6):
        rows.append(state)
        up, down = 0.4 * np.exp(effect * x[look]), 0.7
        settled = up / (up + down)
        chance = settled + (state - settled) * np.exp(-(up + down) * gaps[look])
        state = (rng.random(subjects) < chance).astype(int)
    columns = {"state": np.array(rows), "time": gaps.cumsum(axis=0) - gaps, "x": x}
    table = {name: own.T.ravel() for name, own in columns.items()}
    return mmm.table(id=np.arange(subjects).repeat(6), **table)
