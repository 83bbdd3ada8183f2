"""The door to the file system: what it keeps out, and what a failure leaves behind."""

import errno
import os

import pytest

import mmmlang as mmm

USES = [
    'read("{}.csv")', 'read("{}.npy")', 'read("{}.mid")', 'read("{}")', 'load("{}.npz")',
    'load("{}.mmm")', 'use "{}.mmm"', 'write([1], "{}/a.json")', 'write(m, "{}/a.dot")',
    'save(m, "{}.mmm")', 'save(m, "{}.npz")', 'images("{}")',
]  # fmt: skip
MODEL = "chain m { [a] :{a=1} }\n"


@pytest.mark.parametrize("use", USES)
def test_a_script_without_files(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mmm.MmmError, match="without access to files"):
        mmm.run(MODEL + use.format("a"), files=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["\\ud800", "~\\ud800", "a\\u0000", "n" * 5000], ids=len)
@pytest.mark.parametrize("use", USES)
def test_names_that_no_file_can_have(use, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mmm.MmmError):
        mmm.run(MODEL + use.format(name))


@pytest.mark.parametrize("use", ['write([1], "a.csv")', 'save(m, "a.npz")', 'save(m, "a.mmm")'])
def test_a_full_disk_leaves_the_old_file(use, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    (path := tmp_path / use.split('"')[1]).write_text("old")
    with pytest.raises(mmm.MmmError, match="No space left"):
        mmm.run(MODEL + use)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from mmmlang.runtime.execution import jit

    def unwritable(_):
        raise PermissionError

    def doubled(x):
        return 2 * x

    doubled.__module__ = "mmmlang"
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", unwritable)
    kernel = jit.compiled(doubled)
    assert kernel(2) == 4 and isinstance(kernel._cache, caching.NullCache)
    del jit._compiled[doubled]
