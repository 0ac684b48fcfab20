import errno
import os
import signal
import threading

import pytest

from zhtop.threads import Flag, join_within

LONG = 600  # a wait that is not cut short fails the test


def in_a_new_thread(work):
    results = []
    thread = threading.Thread(target=lambda: results.append(work()), daemon=True)
    thread.start()
    thread.join(30)
    return results


def wait_for_a_timer():
    flag = Flag()
    threading.Timer(0.05, flag.set).start()
    return flag.wait(LONG)


def test_a_flag_wakes_its_waiter_and_an_unset_one_times_out():
    assert in_a_new_thread(lambda: (wait_for_a_timer(), Flag().wait(0.02))) == [(True, False)]


def test_a_signal_handler_can_set_a_flag():
    flag = Flag()
    before = signal.signal(signal.SIGUSR1, lambda *_: flag.set())
    try:
        threading.Timer(0.05, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1)).start()
        assert flag.wait(30)
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_a_flag_works_with_no_descriptor_to_spare(monkeypatch):
    def refuse():
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(os, "pipe", refuse)
    assert in_a_new_thread(wait_for_a_timer) == [True]


def test_a_thread_that_ends_leaves_no_descriptor():
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(50):
        in_a_new_thread(lambda: Flag().wait(0.001))
    assert len(os.listdir("/proc/self/fd")) < before + 50


@pytest.mark.parametrize("ends", [True, False])
def test_a_join_lasts_until_the_thread_or_the_time_ends(ends):
    release = threading.Event()
    thread = threading.Thread(target=release.wait, args=(0.05 if ends else LONG,), daemon=True)
    thread.start()
    assert in_a_new_thread(lambda: join_within(thread, LONG if ends else 0.02)) == [None]
    assert thread.is_alive() != ends
    release.set()
