"""Whatever happens to the cache of compiled kernels, it costs only time."""

import errno
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from mmmlang.runtime.execution.numba_internals import dispatcher_for


def doubled(number):
    return 2 * number


def as_in_a_new_run():
    return dispatcher_for(doubled, counts_references=True)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # numba reads it again as it compiles
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert as_in_a_new_run()(2) == 4
    return tmp_path


DAMAGE = {
    "empty": lambda content: b"",
    "cut off": lambda content: content[: len(content) // 2],
    "garbage": lambda content: np.random.default_rng(0).bytes(len(content)),
    "a hole": lambda content: content[:150] + bytes(len(content[150:900])) + content[900:],
}


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_replaced(cache, pattern, damage):
    [path] = cache.rglob(pattern)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    for hits in (0, 1):
        kernel = as_in_a_new_run()
        assert (kernel(3), len(kernel.stats.cache_hits)) == (6, hits)


@pytest.mark.parametrize("full_at", [".nbi", ".nbc"])
def test_a_full_disk_leaves_no_wrong_entry(cache, monkeypatch, full_at):
    def replace(draft, path, real=os.replace):
        if path.endswith(full_at):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(draft, path)

    next(cache.rglob("*.nbi")).unlink()  # so the next entry is given the file of the first
    monkeypatch.setattr(os, "replace", replace)
    assert [as_in_a_new_run()(1.25) for _ in range(2)] == [2.5, 2.5]


def test_numba_may_be_switched_off():
    code = """
import math, mmmlang as mmm
from mmmlang.runtime.execution import jit
model = mmm.run("use classics")["casino"]
plain = model.score([1, 6, 6])
with jit.expecting(math.inf):
    print(model.score([1, 6, 6]) == plain, jit.is_started())
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == ["True", "True"]
