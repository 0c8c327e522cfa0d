import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tokviz import resident
from tokviz.resident import Resident, residents_apart


class Tenant:
    def __init__(self):
        self.barrier = Barrier(2)

    def process(self):
        return os.getpid()

    def meet(self):
        self.barrier.wait(30)
        return os.getpid()

    def stumble(self, secret):
        raise KeyError(secret)


def apart():
    with residents_apart():
        return Resident(Tenant)


def child_of(tenant):
    pid = tenant.call(Tenant.process)
    (child,) = [each for each in multiprocessing.active_children() if each.pid == pid]
    return child


def test_a_program_that_does_not_ask_gets_no_child():
    assert Resident(Tenant).call(Tenant.process) == os.getpid()


def test_calls_run_side_by_side_in_one_child():
    tenant = apart()
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(tenant.call, [Tenant.meet] * 2)) == {child_of(tenant).pid}


def test_the_child_ends_with_its_object():
    tenant = apart()
    child = child_of(tenant)
    del tenant
    child.join(30)
    assert child.exitcode == 0


def test_every_call_is_answered_after_the_child_dies():
    tenant = apart()
    child = child_of(tenant)
    child.kill()
    child.join()
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(tenant.call, [Tenant.process] * 8)) == {os.getpid()}


def test_a_child_that_cannot_start_is_done_without(monkeypatch):
    def refuse(*_args, **_kwargs):
        raise BlockingIOError

    monkeypatch.setattr(resident, "start_child", refuse)
    assert apart().call(Tenant.process) == os.getpid()


def test_an_error_is_raised_here_and_printed_nowhere(capfd):
    with pytest.raises(KeyError, match="my private prompt"):
        apart().call(Tenant.stumble, "my private prompt")
    assert capfd.readouterr().err == ""
