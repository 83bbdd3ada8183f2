"""Memory, cores, the progress bar and Ctrl-C."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hmm_oracle import FAMILIES, random_hmm

import mmmlang as mmm
from mmmlang.runtime.execution import threads

ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("family", "zeros"), [*((each, 0) for each in FAMILIES), ("scalar", 0.9)])
def test_scoring_takes_no_memory_by_the_length(family, zeros, monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 1)  # or the peak depends on what overlaps
    model = random_hmm(np.random.default_rng(0), family, 3, zeros)
    short = model.sample(300_000, seed=1)  # more than two pieces
    long = np.concatenate([short] * 4)
    short.flags.writeable = long.flags.writeable = False  # as pandas gives them
    model.entropy(long, skip=2)  # loads the kernels
    peaks = [peak_of(lambda data=data: model.entropy(data, skip=2)) for data in (short, long)]
    assert peaks[1] < peaks[0] + 100_000


@pytest.mark.parametrize("kind", [np.uint8, np.uint64, np.int32])
@pytest.mark.parametrize("symbols", ["0 1 2", "2 6 1"])
def test_integers_are_scored_where_they_lie(kind, symbols):
    model = mmm.parse(f"hmm h {{ [{symbols}] x:{{x=9|y=1}} x -> {{1=1|2=5}} y -> {{1=3|2=1}} }}")
    short = model.sample(600_000, seed=1).astype(kind)  # more than two pieces
    assert model.score(short, skip=1) == pytest.approx(model.score(short.tolist(), skip=1))
    long = np.tile(short, 4)
    assert peak_of(lambda: model.score(long)) < peak_of(lambda: model.score(short)) + 100_000
    long[700_000] = 5
    with pytest.raises(mmm.MmmError, match="no symbol 5, at step 700001"):
        model.score(long)


@pytest.mark.parametrize(("family", "states"), [("symbols", 4), ("diagonal", 20), ("full", 3)])
def test_results_do_not_depend_on_the_cores(family, states, monkeypatch):
    model = random_hmm(np.random.default_rng(0), family, states)
    data, found = model.sample(100, count=600, seed=1), []
    for cores in (1, 2, 5):
        monkeypatch.setattr(threads, "_cores", lambda cores=cores: cores)
        arrays = model.score(data, each=True), model.posterior(data), model.decode(data)
        found.append([model.fit(data, iterations=2), *(array.tobytes() for array in arrays)])
    assert found[0] == found[1] == found[2]


def test_one_seed_gives_one_model_in_any_process():
    code = """if True:
        import numpy as np, mmmlang as mmm
        before = np.random.get_state()[1].tobytes()
        print(mmm.hmm(3).fit("to be or not to be".split(), seed=1, iterations=5))
        print(mmm.hmm(3, "normal").fit([1, 2, 5, 6, 9, 1, 5], seed=1, iterations=5))
        assert np.random.get_state()[1].tobytes() == before
    """
    first, second = (
        subprocess.run(
            [sys.executable, "-c", code],
            env=ENVIRONMENT | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        )
        for seed in "12"
    )
    assert first.stdout == second.stdout and first.stdout.count(b"hmm learned") == 2
    assert first.stderr == b""


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_long_fit_shows_a_bar_and_stops_at_ctrl_c():
    pexpect = pytest.importorskip("pexpect")
    code = (
        "use classics\ndata = sample(casino, 200000)\n"
        'fit(casino, data, iterations=10000000, tolerance=0)\nprint("fini" + "shed")'
    )
    child = pexpect.spawn(
        sys.executable, ["-m", "mmmlang", "-e", code], env=ENVIRONMENT, encoding="utf-8", timeout=90
    )
    try:
        child.expect(r"fitting: .*\d+/10000000 .*-\d+\.\d\d")
        child.sendintr()
        child.expect(pexpect.EOF)
    finally:
        child.close(force=True)
    assert "Traceback" not in child.before and "finished" not in child.before
    assert child.exitstatus == 130
