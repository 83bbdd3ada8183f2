"""The command in any locale, and with output that has nowhere to go."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
FULL = Path("/dev/full")
needs_full_device = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")


def mmm(*arguments, environment=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": b""} | options
    command = [sys.executable, "-m", "mmmlang", *arguments]
    return subprocess.run(command, env=os.environ | (environment or {}), **options)


@pytest.mark.parametrize("environment", [ASCII, {"PYTHONIOENCODING": "cp1252"}])
def test_code_output_and_errors_are_utf_8(environment):
    code = 'print("c♯4", "c\\u266f4", len("é")); "a" + ♯'
    assert "♯" in mmm("-e", code, environment=environment).stderr.decode()
    code = code.partition(";")[0]
    assert mmm("-e", code, environment=environment).stdout.decode() == "c♯4 c♯4 1\n"
    assert mmm(input=code.encode(), environment=environment).stdout.decode() == "c♯4 c♯4 1\n"


def test_file_names_in_an_ascii_locale(tmp_path):
    path = tmp_path / "café.txt"
    assert mmm("-e", f'write("é", "{path}")', environment=ASCII).returncode == 0
    assert path.read_text("utf-8").strip() == "é"


@needs_full_device
@pytest.mark.parametrize(
    "arguments",
    [
        ["-e", "1"], ["-e", "range(100000)"], ["-"], ["ir", "-"],
        ["generate", "3", "0", "a{a}:{a=1}"],
        ["analyze", "1", "a", "b"], ["--version"], ["check", "--help"],
    ],
)  # fmt: skip
def test_a_full_output_is_an_error(arguments):
    with FULL.open("wb") as full:
        done = mmm(*arguments, stdout=full, input=b"print(1)")
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: cannot write the output: No space left on device")
    assert b"Traceback" not in done.stderr and b"Exception" not in done.stderr


@needs_full_device
def test_a_full_error_stream_keeps_the_status():
    with FULL.open("wb") as full:
        done = mmm("-e", "print(1); 1/0", stderr=full)
    assert (done.returncode, done.stdout) == (1, b"1\n")


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor before the command starts")
def test_a_closed_output_is_passed_over():
    done = mmm("-e", "1", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (0, b"")
