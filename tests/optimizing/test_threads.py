"""Sharing work among threads leaves the process as it was."""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

from ndops_runtime.kernels.numerics import threads


@pytest.fixture
def two_threads():
    with threadpoolctl.threadpool_limits(2, "blas"):
        yield


def test_pieces_run_side_by_side_and_an_error_reaches_the_caller(two_threads):
    meeting = threading.Barrier(2, timeout=30)

    def work(_):
        meeting.wait()
        if threading.current_thread().name == "ndops":
            np.float32(1) / np.float32(0)

    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        threads.share(work, [0, 1])
    assert threads.count() == 2


def test_ctrl_c_at_any_call_leaves_blas_its_threads(two_threads):
    threads.share(abs, [0, 1])
    for moment in itertools.count():
        calls = itertools.count()

        def interrupt(frame, event, _, calls=calls, moment=moment):
            if event in ("call", "c_return") and next(calls) == moment:
                raise KeyboardInterrupt  # which also ends the profiling

        try:
            sys.setprofile(interrupt)
            threads.share(abs, [0, 1])
            sys.setprofile(None)
        except KeyboardInterrupt:
            assert threads.count() == 2
        else:
            if next(calls) <= moment:
                break
    assert moment > 60 and threading.main_thread().is_alive()


def test_blas_is_left_alone_while_another_thread_could_see_it(two_threads):
    seen = []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threads.share, lambda _: seen.append(threads.count()), [0, 1]).result()
        threads.share(lambda _: seen.append(threads.count()), [0, 1])
    assert seen == [2] * 4


def test_work_without_blas_is_shared_from_any_thread(two_threads):
    meeting, seen = threading.Barrier(2, timeout=30), []

    def work(_):
        meeting.wait()
        seen.append(threads.count())

    with ThreadPoolExecutor(1) as pool:
        pool.submit(threads.share, work, [0, 1], calls_blas=False).result()
    assert seen == [2, 2]


PRELUDE = """
import atexit, os, signal, threading, numpy as np, ndops, threadpoolctl
from ndops_runtime.kernels.numerics import threads
g = ndops.Graph()
x = g.placeholder("x", (None, 64))
y = ndops.nn.relu(x @ g.variable("w", np.ones((64, 64), "f")))
def run():
    print(y.eval({"x": np.ones((8192, 64), "f")})[0, 0], threads.count(), flush=True)
run()

inside, forked = threading.Event(), threading.Event()
def pause(*arguments):
    inside.set()
    forked.wait()
def run_in_child_during(work):
    threading.Thread(target=work).start()
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(60)
        assert list(g.run({"x": np.ones((1, 64), "f")})) == [y.name]
        run()
        os._exit(0)
    forked.set()
    os.waitpid(child, 0)
"""
FORKS = pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
PROGRAMS = {
    "after the main thread": """
threading.Thread(target=lambda: (threading.main_thread().join(), run())).start()""",
    "at exit": "atexit.register(run)",
    "after another thread's limit": """
def limited():
    with threadpoolctl.threadpool_limits(1):
        if threads.count() != 1:
            print("ignored")
worker = threading.Thread(target=limited)
worker.start(); worker.join(); run()""",
    "forked during a step": """
class Slow(ndops.optimizers.Optimizer):
    state_names = ()
    def step(self, gradient, state, iteration):
        pause()
        return gradient * 0, state
run_in_child_during(lambda: g.fit([{"x": np.ones((1, 64), "f")}], loss=y, optimizer=Slow()))""",
    "forked while a branch is built": """
run_in_child_during(lambda: g.cond(g.training, lambda: (x + 1, pause())[0], lambda: x))""",
    "forked during an edit": """
def make(x, cutoff):
    helper = -x
    pause()
    return ndops.ops.Relu(helper)
run_in_child_during(lambda: g.replace_op(y, make))""",
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[FORKS] * ("fork" in name)) for name in PROGRAMS]
)
def test_a_run_works_and_keeps_blas(name, project, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    done = project.python("-c", PRELUDE + PROGRAMS[name])
    first, *others = done.stdout.splitlines()
    assert first.startswith("64.0") and others == [first], done.stderr
