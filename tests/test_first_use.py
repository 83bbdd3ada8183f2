"""Verbs are imported when first used. Other tests have them all loaded, so these start afresh."""

import subprocess
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"


def printed_by(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).strip()


def test_a_small_script_loads_no_other_kind_of_model():
    program = """import sys, mmmlang
mmmlang.run('x = chain(1) |> fit(["a", "b", "a"]) |> sample(3)')
print([name for name in sys.modules if name.startswith(("mmmlang.models.hmm.", "numba"))])"""
    assert printed_by(program) == "[]"


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("parse('hmm h { x -> poisson(1) }')", "hmm"),
        ("parse('pipeline p() { resample(8) details(1) nearest() }')", "pipeline"),
        (f"load({str(FIXTURES / 'search-0.2.npz')!r})", "recogniser"),
    ],
)
def test_a_model_brings_in_what_its_kind_needs(call, kind):
    assert printed_by(f"import mmmlang; print(mmmlang.{call}.ir.kind)") == kind
