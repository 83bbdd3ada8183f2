"""When numba is started."""

import subprocess
import sys

import pytest

CODE = """
import sys, mmmlang as mmm
mmm.hmm(2).fit("abba" * 50, iterations={}, tolerance=0, restarts=1)
print("numba" in sys.modules, "joblib" in sys.modules)
"""


@pytest.mark.parametrize(("iterations", "imported"), [(2, "False False"), (2000, "True False")])
def test_only_a_job_that_repays_it_starts_numba(iterations, imported):
    printed = subprocess.check_output([sys.executable, "-c", CODE.format(iterations)], text=True)
    assert printed.strip() == imported
