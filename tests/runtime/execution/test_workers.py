"""One seed gives one result, on any workers: threads, processes and a real Dask cluster."""

import operator
import os
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from hmm_oracle import random_hmm
from PIL import Image

import mmmlang as mmm
from mmmlang import connection as connecting
from mmmlang.cli import main
from mmmlang.runtime import em
from mmmlang.runtime.execution import jit, shards, workers
from mmmlang.runtime.execution.dask_backend import DaskBackend
from mmmlang.runtime.sequences import Sequences

ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
TRUTH = random_hmm(np.random.default_rng(0), "symbols", 3)
MANY, LONG = TRUTH.sample(50, count=64, seed=1), TRUTH.sample(2_000, seed=1)
PARTS = [{"p": p, "q": q} for p, q in zip(MANY[:16], MANY[16:32], strict=True)]
PIPELINE = """pipeline small(clusters=4, k=1) {
  resize(16, 16)
  layer("gray")
  dwt()
  columns()
  quantize(clusters)
  nearest(k)
}"""


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr(jit, "PATIENCE", -1.0)  # as it is after any large job
    monkeypatch.setattr(jit, "PATIENCE_ONCE_STARTED", -1.0)
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0.0)
    monkeypatch.setattr(em, "_SHORTEST_STEP", 0.0)
    monkeypatch.setattr(shards, "_SECONDS_PER_SHARD", 1e-9)
    monkeypatch.setattr(shards, "_MOST_SHARDS", 4)


def new_cluster(workers=2):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, env={"PYTHONPATH": ENVIRONMENT["PYTHONPATH"]}, **options)


@pytest.fixture(scope="module")
def client():
    with new_cluster() as cluster, Client(cluster) as client:
        yield client


def swept():
    train, test = mmm.split(mmm.synthetic_hands(6, seed=1), 0.5, seed=1)
    table = mmm.sweep(mmm.run(PIPELINE)["small"], train, test, clusters=[2, 8], k=[1, 3], seed=1)
    return list(table.accuracy)


JOBS = {
    "shards": lambda: TRUTH.fit(MANY, iterations=2),
    "restarts": lambda: mmm.hmm(2).fit(LONG, iterations=20, restarts=3, seed=1),
    "classes": lambda: mmm.classify(mmm.hmm(2)).fit(
        MANY[:4], labels=[0, 1, 2, 3], iterations=3, restarts=2, seed=1
    ),
    "coupled": lambda: mmm.couple({"p": TRUTH, "q": TRUTH}).fit(PARTS, iterations=2),
    "paths": lambda: mmm.couple({"p": TRUTH, "q": TRUTH}).fit(
        PARTS, iterations=2, method="viterbi"
    ),
    "features": lambda: mmm.run(PIPELINE)["small"].fit(mmm.synthetic_hands(6, seed=1), seed=1),
    "sweep": swept,
}


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("name", JOBS)
def test_the_result_does_not_depend_on_the_workers(name, client, everything_is_large):
    found, before = [], tasks_run(client)
    for settings in ({"n_jobs": 1}, {"n_jobs": 3}, {}, {"backend": "dask"}):
        with joblib.parallel_config(**settings):
            found.append(JOBS[name]())
    assert found[0] == found[1] == found[2] == found[3]
    assert tasks_run(client) > before + 1


def test_processes_of_this_machine_serve_too(everything_is_large):
    with joblib.parallel_config("loky", n_jobs=2):
        found = JOBS["shards"]()
    assert found == JOBS["shards"]()


def test_shards_give_what_the_whole_gives(request):
    whole = TRUTH.fit(MANY, iterations=3), JOBS["paths"]()
    request.getfixturevalue("everything_is_large")
    for cut, uncut in zip((TRUTH.fit(MANY, iterations=3), JOBS["paths"]()), whole, strict=True):
        np.testing.assert_allclose(cut.training.history, uncut.training.history, rtol=1e-12)


def test_an_error_on_a_worker_keeps_its_place(client, everything_is_large):
    model = mmm.parse("hmm h { [a b] x:{x=1} x -> {a=1} }")
    data = [["a"] * 5 for _ in range(40)]
    data[33][2] = "b"
    with (
        joblib.parallel_config("dask"),
        pytest.raises(mmm.MmmError, match=r"step 3 of sequence 34$"),
    ):
        model.fit(data)


def test_data_is_sent_once_and_survives_a_killed_worker(client, everything_is_large, monkeypatch):
    sent, step, victim = [], em._advanced, min(client.run(os.getpid).values())

    def counted(sequences):
        sent.append(len(sequences.steps))
        return Sequences, tuple(sequences)

    def with_a_kill(until, stopping, reporter, problem, climb):
        step(2, stopping, reporter, problem, climb)
        threading.Timer(0.01, os.kill, [victim, signal.SIGKILL]).start()
        return step(until, stopping, reporter, problem, climb)

    expected = TRUTH.fit(MANY, iterations=12, tolerance=0)
    monkeypatch.setattr(Sequences, "__reduce__", counted, raising=False)
    with joblib.parallel_config("dask"):
        TRUTH.fit(MANY, iterations=1)
        once = sum(sent)
        monkeypatch.setattr(em, "_advanced", with_a_kill)
        assert TRUTH.fit(MANY, iterations=12, tolerance=0) == expected
    # Twelve times the iterations, and only the dead worker's shards have travelled again.
    assert MANY.size <= once <= sum(sent) - once <= 2 * once
    assert victim not in client.run(os.getpid, on_error="ignore").values()


def test_the_command_uses_a_cluster(client):
    code = """use classics
    data = sample(casino, 1000, count=20000)
    fit(casino, data, iterations=2)"""
    client.wait_for_workers(2)
    before = tasks_run(client)
    here, there = (
        subprocess.run(
            [sys.executable, "-m", "mmmlang", "-e", code, "--seed", "1", *options],
            env=ENVIRONMENT,
            capture_output=True,
            check=True,
        )
        for options in (["--jobs", "1"], ["--cluster", client.scheduler.address])
    )
    assert here.stdout == there.stdout and b"hmm" in here.stdout
    assert there.stderr == b"" and tasks_run(client) > before + 8


def test_a_cluster_that_cannot_serve_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(connecting, "PATIENCE", 0.5)
    with new_cluster(0) as empty:
        address = empty.scheduler_address
        assert main(["-e", "1", "--cluster", address]) == 1
        assert "has no workers" in capsys.readouterr().err
    for dead in (address, "not an address"):
        assert main(["-e", "1", "--cluster", dead]) == 1
        assert "no Dask scheduler answers" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["-e", "1", "--cluster", address]) == 1
    assert "[cluster]" in capsys.readouterr().err


def test_a_job_that_kills_its_workers_is_an_error():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        new_cluster() as cluster,
        Client(cluster),
        joblib.parallel_config("dask"),
        pytest.raises(mmm.MmmError, match="ended every worker"),
    ):
        list(workers.run_portable(os._exit, [1, 1], 10.0))


def test_a_lost_connection_is_an_error(client):
    other = Client(client.scheduler.address, set_as_default=False)
    threading.Timer(0.3, other.close).start()
    with joblib.parallel_config("dask", client=other), pytest.raises(mmm.MmmError, match="lost"):
        list(workers.run_portable(time.sleep, [1, 1], 10.0))


def test_a_client_that_has_closed_is_a_lost_connection(client):
    other, ended = Client(client.scheduler.address, set_as_default=False), threading.Event()
    backend, job = DaskBackend(other), SimpleNamespace(items=[(time.sleep, [1], {})])
    running = backend.submit(job, lambda _: ended.set())
    other.close()
    assert ended.wait(30)
    for call in (
        lambda: backend.retrieve_result_callback(running),
        lambda: backend.submit(job, print),
        lambda: backend.held(abs, -1),
    ):
        with pytest.raises(mmm.MmmError, match="lost"):
            call()


def test_a_client_need_not_be_the_default_one(client, monkeypatch):
    monkeypatch.setattr("distributed.client._get_global_client", lambda: None)
    with (
        Client(client.scheduler.address, set_as_default=False) as own,
        joblib.parallel_config("dask", client=own),
    ):
        assert list(workers.run_portable(operator.sub, [1, 2], 10.0, [workers.kept(5)] * 2)) == [
            4,
            3,
        ]


def test_a_job_is_sent_without_printing_its_data(client):
    class Unprintable:  # local, so that workers need not import this file
        def __repr__(self):
            pytest.fail("the data of a job was printed")

    with joblib.parallel_config("dask"):
        assert list(workers.run_portable(callable, [Unprintable()] * 2, 10.0)) == [False, False]


def test_a_fit_that_starts_numba_does_not_depend_on_the_cores():
    code = "use classics; fit(casino, sample(casino, 100, count=120), iterations=3)"
    command = [sys.executable, "-m", "mmmlang", "-e", code, "--seed", "1", "--jobs"]
    assert len({subprocess.check_output([*command, jobs], env=ENVIRONMENT) for jobs in "123"}) == 1


def test_one_job_means_one_thread():
    with joblib.parallel_config(n_jobs=1):
        names = set(workers.run_portable(lambda _: threading.current_thread().name, range(8), 10.0))
    assert names == {threading.current_thread().name}


def test_jobs_stop_when_nobody_waits_for_them():
    stopped = threading.Event()

    def work(job):
        if job == 0:
            time.sleep(0.1)
            raise mmm.MmmError("the first job fails")
        try:
            for _ in range(1000):
                workers.stop_if_recalled()
                time.sleep(0.01)
        except KeyboardInterrupt:
            stopped.set()

    with joblib.parallel_config(n_jobs=2), pytest.raises(mmm.MmmError, match="first job"):
        list(workers.run_portable(work, range(2), 10.0))
    assert stopped.wait(5)


def test_workers_do_not_get_round_files_false(tmp_path, everything_is_large):
    photos = mmm.synthetic_hands(4, seed=1)
    model, path = mmm.run(PIPELINE)["small"].fit(photos), tmp_path / "hand.png"
    Image.fromarray(photos[0].pixels).save(path)
    names = {"model": model, "paths": [str(path)] * 20}
    assert len(mmm.run("found = predict(model, paths)", **names)["found"]) == 20
    with pytest.raises(mmm.MmmError, match="without access to files"):
        mmm.run("predict(model, paths)", files=False, **names)


def test_python_work_moves_to_processes(everything_is_large):
    with joblib.parallel_config(n_jobs=2):
        places = list(workers.run_python(operator.call, [os.getpid] * 6))
    assert places[0] == os.getpid() != places[-1]
