"""A long file is read by samples and whole columns, and gives what its rows say."""

import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pytest

import mmmlang as mmm

SIZE = 40_000
RNG = np.random.default_rng(0)
COLUMNS = {
    "user": [f"u{n}" for n in RNG.integers(900, size=SIZE)],
    "time": [str(datetime(2024, 1, 1) + timedelta(seconds=7 * n)) for n in range(SIZE)],
    "x": (RNG.normal(size=SIZE) * 10.0 ** RNG.integers(-8, 8, SIZE)).tolist(),
    "id": RNG.integers(2**62, size=SIZE).tolist(),
}
ROWS = [list(map(str, row)) for row in zip(*COLUMNS.values(), strict=True)]


def written(path, rows, separator=","):
    path.write_text("".join(separator.join(row) + "\n" for row in [list(COLUMNS), *rows]))
    return path


@pytest.mark.parametrize(
    ("spell", "separator"),
    [(str, ","), ('"{}"'.format, ","), (" {} ".format, ","), (lambda c: c.replace(".", ","), ";")],
    ids=["plain", "quoted", "padded", "decimal commas"],
)
def test_spellings(tmp_path, spell, separator):
    path = written(tmp_path / "a.csv", [map(spell, row) for row in ROWS], separator)
    assert mmm.read(path).as_dict() == COLUMNS


def test_what_comes_late_in_a_file(tmp_path):
    late = [list(COLUMNS), [""] * 4, ["'=u", "", "NA", "-9"]]
    table = mmm.read(written(tmp_path / "a.csv", ROWS + late), missing=-9)
    assert len(table) == SIZE + 1
    assert table[-1] == {"user": "=u", "time": None, "x": None, "id": None}


@pytest.mark.parametrize(
    ("row", "said"),
    [(["u", "", "oops", "1"], "'oops'"), (["u"], "1 cell"), (["u", "", "1", '"1'], "never closed")],
)
def test_a_late_fault_is_placed(tmp_path, row, said):
    with pytest.raises(mmm.MmmError, match=said) as error:
        mmm.read(written(tmp_path / "a.csv", [*ROWS, row]))
    assert f"line {SIZE + 2}" in error.value.message


def test_a_log_is_read_without_slow_imports(tmp_path):
    lines = (f"{user},{time},{n % 7}\n" for n, (user, time, *_) in enumerate(ROWS))
    (path := tmp_path / "a.csv").write_text("user,time,n\n" + "".join(lines))
    code = "import sys, mmmlang; mmmlang.read(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "pyarrow.csv" in modules and not {"pandas", "pyarrow.compute"} & {*modules}
