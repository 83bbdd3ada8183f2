"""Ctrl-C while numba compiles. numba's own events say when to send it, so nothing races."""

import signal
import subprocess
import sys

import pytest
from numba.core import event

from mmmlang.runtime.execution import interrupts, jit
from mmmlang.runtime.execution.numba_internals import dispatcher_for


class CtrlC(event.Listener):
    """Sends it at one event, and notes whether it was raised on the spot."""

    def __init__(self, at):
        self.events_left, self.was_put_off = at, False

    def on_start(self, _):
        self.events_left -= 1
        if self.events_left == 0:
            signal.raise_signal(signal.SIGINT)
            self.was_put_off = True

    def on_end(self, _):
        pass


@pytest.mark.parametrize("kind", ["numba:run_pass", "numba:llvm_lock"])
@pytest.mark.parametrize("at", [1, 7, 20])
def test_a_kernel_works_after_its_compiling_was_interrupted(kind, at):
    def tripled(number):
        return 3 * number

    tripled.__code__ = tripled.__code__.replace(co_filename="nowhere")  # so it has no cache
    kernel, ctrl_c = dispatcher_for(tripled, counts_references=True), CtrlC(at)
    with event.install_listener(kind, ctrl_c), pytest.raises(KeyboardInterrupt):
        kernel(2)
    assert ctrl_c.was_put_off and kernel(2) == 6
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_starting_numba_is_not_cut_short(monkeypatch):
    def start(kernel):
        signal.raise_signal(signal.SIGINT)
        return "whole"

    monkeypatch.setattr(jit, "_compiled", {})
    monkeypatch.setattr(jit, "_compile", start)
    with pytest.raises(KeyboardInterrupt):
        jit.compiled(abs)
    assert jit.compiled(abs) == "whole"


def test_ctrl_c_arrives_once_at_the_next_safe_point():
    reached = []
    with pytest.raises(KeyboardInterrupt), interrupts.sheltered():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        reached.append("before")
        interrupts.safe_point()
        reached.append("after")
    with interrupts.sheltered():
        assert reached == ["before"]


EXITING = """
import atexit, signal, threading
atexit.register(lambda: print("exit"))  # registered first, so it runs last
from mmmlang.runtime.execution import interrupts
from mmmlang.runtime.execution import threads

def compile_until_exit(_):
    with interrupts.sheltered():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        interrupts._is_exiting.wait()
        print("safe")
        interrupts.safe_point()
        print("went on")

try:
    threads.in_parallel(compile_until_exit, [0], seconds=10)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_exit_waits_for_a_thread_to_leave_the_compiler():
    done = subprocess.run([sys.executable, "-c", EXITING], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["interrupted", "safe", "exit"], "")
