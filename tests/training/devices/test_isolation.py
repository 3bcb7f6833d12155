import ctypes
import os
import time
from functools import partial

import pytest

from gearflow.training.devices.isolation import Failed, Isolated, RanOutOfMemory


@pytest.mark.parametrize(
    ("work", "seconds", "kind", "reason"),
    [
        (partial(int, "x"), 60, Failed, "ValueError: invalid literal"),
        (partial(exec, "raise RuntimeError('CUDA out of memory')"), 60, RanOutOfMemory, "out of memory"),
        (partial(ctypes.string_at, 0), 60, Failed, r"crashed \(SIGSEGV\)"),
        (partial(time.sleep, 600), 0.1, Failed, "no answer in"),
    ],
)
def test_a_failure_ends_the_process_and_the_next_call_has_a_new_one(work, seconds, kind, reason):
    with Isolated(COLOUR="blue") as process:
        first = process.call(os.getpid, 60)
        assert process.call(os.getpid, 60) == first != os.getpid()
        with pytest.raises(Failed, match=reason) as raised:
            process.call(work, seconds)
        assert raised.type is kind
        with pytest.raises(ProcessLookupError):
            os.kill(first, 0)
        assert process.call(partial(os.getenv, "COLOUR"), 60) == "blue"
