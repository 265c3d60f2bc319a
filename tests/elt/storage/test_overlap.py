"""Work that is overlapped: its order, its limits, its errors and Ctrl-C."""

import signal
import threading

import pytest

from elt.storage import overlap
from elt.storage.overlap import MAX_THREADS, overlapped

PATIENCE = 20


def test_items_are_under_way_together_and_results_keep_their_order():
    together, threads = threading.Barrier(4, timeout=PATIENCE), set()

    def work(item):
        threads.add(threading.current_thread())
        together.wait()
        return -item

    assert overlapped(work, range(12), at_once=4) == [-item for item in range(12)]
    assert len(threads) == 4


def test_nested_calls_finish_within_the_limit_on_threads():
    lock, inside, full, release = threading.Lock(), [], threading.Event(), threading.Event()
    most = []

    def leaf(item):
        with lock:
            inside.append(item)
            most.append(len(inside))
            if len(inside) > MAX_THREADS:
                full.set()
        full.wait(PATIENCE)
        release.wait(0.01)
        with lock:
            inside.remove(item)
        return item

    assert overlapped(lambda _: overlapped(leaf, range(16)), range(16)) == [list(range(16))] * 16
    assert max(most) == MAX_THREADS + 1


def test_the_earliest_items_error_is_raised_and_no_more_items_start():
    started, later_failed = [], threading.Event()

    def work(item):
        started.append(item)
        if item == 0:
            later_failed.wait(PATIENCE)
        later_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        overlapped(work, range(100), at_once=2)
    assert sorted(started) == [0, 1]


def test_ctrl_c_ends_a_call_whose_work_is_stuck_and_stops_the_calls_within(monkeypatch):
    monkeypatch.setattr(overlap, "GRACE_SECONDS", 0.05)
    unstick, begun, started, helpers = threading.Event(), threading.Event(), [], []

    def stuck(item):
        started.append(item)
        begun.set()
        unstick.wait(PATIENCE)

    def work(item):
        if item == 0:
            begun.wait(PATIENCE)
            signal.raise_signal(signal.SIGINT)
        helpers.append(threading.current_thread())
        overlapped(stuck, range(5), at_once=1)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            overlapped(work, range(2))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert helpers[0].is_alive()
    unstick.set()
    helpers[0].join()
    assert started == [0]
