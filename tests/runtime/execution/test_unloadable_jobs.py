"""A job that the workers cannot import is an error, and not a wait for ever."""

import sys
from types import ModuleType

import joblib
import pytest
from distributed import Client, LocalCluster

import mmmlang as mmm
from mmmlang.runtime.execution import dask_backend, workers


class Parcel:
    """Pickled by the name of a module that only this process has."""

    __module__ = "only_here"


@pytest.fixture(autouse=True)
def only_here(monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", ModuleType("only_here"))
    sys.modules["only_here"].Parcel = Parcel


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as own:
        yield own


def test_on_a_cluster_which_then_goes_on_working(cluster):
    with Client(cluster), joblib.parallel_config("dask"):
        with pytest.raises(mmm.MmmError, match=r"cannot load.*only_here"):
            list(workers.run_portable(callable, [Parcel()] * 2, 10.0))
        with pytest.raises(mmm.MmmError, match=r"cannot load.*only_here"):
            workers.kept(Parcel())
        assert list(workers.run_portable(abs, [-1, -2], 10.0)) == [1, 2]


def test_in_processes():
    with (
        joblib.parallel_config("loky", n_jobs=2),
        pytest.raises(mmm.MmmError, match=r"cannot load.*only_here"),
    ):
        list(workers.run_portable(callable, [Parcel()] * 2, 10.0))


def test_workers_with_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(dask_backend, "__version__", "0.0.1")
    with (
        Client(cluster),
        joblib.parallel_config("dask"),
        pytest.raises(mmm.MmmError, match=r"does not have mmmlang 0\.0\.1"),
    ):
        workers.kept(1)


def test_workers_without_mmmlang_are_refused(cluster):
    def hide():
        sys.modules["mmmlang"] = None

    with Client(cluster) as client, joblib.parallel_config("dask"):
        client.run(hide)
        with pytest.raises(mmm.MmmError, match="does not have mmmlang"):
            list(workers.run_portable(abs, [-1, -2], 10.0))
        client.run(lambda: sys.modules.pop("mmmlang"))
