import math
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from mmmlang.runtime.execution import jit

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# A run in the background ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["plain", "compiled"])
def both_ways(request, monkeypatch):
    """Runs a test with every kernel as plain Python, and again with every kernel compiled."""
    patience = math.inf if request.param == "plain" else -1.0
    monkeypatch.setattr(jit, "PATIENCE", patience)
    monkeypatch.setattr(jit, "PATIENCE_ONCE_STARTED", patience)


@pytest.fixture(scope="session")
def shared_data():
    """Real data, which others own and so is kept beside the checkout. Skips where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("there is no ../shared/data beside the checkout")
    return folder
