"""The Python API as editors see it, and the files that are written from the registry."""

import runpy
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import mmmlang as mmm
from mmmlang.registry import all_verbs, model_verbs

ROOT = Path(__file__).resolve().parents[1]
FILES = runpy.run_path(str(ROOT / "tools/reference.py"))["files"]()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_generated_files_are_current(path):
    is_current = path.read_text("utf-8") == FILES[path]
    assert is_current, "a verb has changed: run `make reference` (python tools/reference.py)"


def test_the_functions_are_the_verbs_that_run():
    for name, verb in all_verbs().items():
        assert getattr(mmm, name) is verb.function


def test_an_editor_completes_verbs_and_methods(tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))

    def offered(code):
        script = jedi.Script(
            f"import mmmlang as mmm\n{code}",
            project=jedi.Project(ROOT),
            environment=jedi.InterpreterEnvironment(),
        )
        return {completion.name for completion in script.complete()}

    assert offered("mmm.") >= {*all_verbs(), "run", "Model", "MmmError"}
    assert offered("mmm.parse('').") >= set(model_verbs())


def test_optional_libraries_are_not_imported_unless_used():
    code = "import sys, mmmlang as m; m.print(m.chain().fit('ab').next()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"pandas", "IPython", "prompt_toolkit", "pygments"} & set(loaded)
