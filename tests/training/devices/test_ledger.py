import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from gearflow.training.devices import ledger
from gearflow.training.devices.gpus import Gpu
from gearflow.training.devices.ledger import claim, room, seat

GIB = 2**30
SMALL, LARGE = Gpu("cuda:0", "aaaa", "Made-up 8", 8 * GIB), Gpu("cuda:1", "bbbb", "Made-up 80", 80 * GIB)


class Waiting(Exception):
    pass


@pytest.fixture(autouse=True)
def own_ledger(tmp_path, monkeypatch):
    def refuse_to_wait(seconds):
        raise Waiting

    monkeypatch.setattr(ledger, "_folder", lambda: tmp_path)
    monkeypatch.setattr(ledger, "time", type("Clock", (), {"sleep": refuse_to_wait}))


def test_jobs_spread_over_the_gpus_until_the_seats_are_taken():
    with ExitStack() as held:
        assert [held.enter_context(seat([SMALL, LARGE])) for _ in range(5)] == [LARGE, SMALL, LARGE, LARGE, LARGE]
        with pytest.raises(Waiting):
            held.enter_context(seat([SMALL, LARGE]))
    with seat([SMALL]) as gpu:
        assert gpu == SMALL


def test_a_claim_is_for_as_many_runs_as_fit():
    assert room(SMALL) == 8 * GIB - 700 * 2**20
    with claim(SMALL, GIB, most=4) as first, claim(SMALL, GIB, most=16) as second, claim(LARGE, GIB, 16) as elsewhere:
        assert (first, second, elsewhere) == (4, 3, 16)
        with pytest.raises(Waiting), claim(SMALL, GIB):
            pass
    with claim(SMALL, 100 * GIB) as runs, pytest.raises(Waiting), claim(SMALL, 1):
        pass
    assert runs == 1


def test_a_killed_job_frees_its_claim(tmp_path):
    """The other job stands in for its booking: a locked file with the card's id and the bytes in its name."""
    code = "import sys, filelock\nwith filelock.FileLock(sys.argv[1]): print(flush=True); input()"
    command = [sys.executable, "-c", code, tmp_path / f"aaaa.other.{6 * GIB}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(Waiting), claim(SMALL, 2 * GIB):
            pass
        other.send_signal(signal.SIGKILL)
        other.wait()
        with claim(SMALL, 2 * GIB, most=9) as runs:
            assert runs == 3
