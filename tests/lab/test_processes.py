"""A process can end at any moment between being listed and being looked at or signalled."""

import signal

import psutil
import pytest

from dagschool.lab.processes import is_alive, is_stopped, signal_each
from tests.end_to_end.learner import until


@pytest.fixture
def ended_and_running():
    with psutil.Popen(["sleep", "60"]) as ended, psutil.Popen(["sleep", "60"]) as running:
        listed = [psutil.Process(each.pid) for each in (ended, running)]
        ended.kill()
        ended.wait()
        yield listed
        signal_each([running], signal.SIGKILL)


def test_one_that_has_ended_does_not_keep_the_signal_from_the_others(ended_and_running):
    assert list(map(is_alive, ended_and_running)) == [False, True]
    signal_each(ended_and_running, signal.SIGKILL)
    until(lambda: not any(map(is_alive, ended_and_running)), 20)


def test_one_that_has_ended_does_not_hide_one_that_is_stopped(ended_and_running):
    assert not any(map(is_stopped, ended_and_running))
    signal_each(ended_and_running, signal.SIGSTOP)
    until(lambda: list(map(is_stopped, ended_and_running)) == [False, True], 20)
