"""A parser that crashes, hangs or eats memory costs one document."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.sandbox import run_isolated

EAT = "import time; eaten = b'x' * 300 * 2**20; time.sleep(60)"


@pytest.mark.parametrize(
    ("limits", "call", "code", "said"),
    [
        (Limits(), (os.abort,), "PARSE_FAILED", "crashed"),
        (Limits(), (int, "secret words"), "INTERNAL_ERROR", "ValueError"),
        (Limits(), (signal.raise_signal, signal.SIGKILL), "PARSER_KILLED", "killed"),
        (Limits(parse_seconds=1), (time.sleep, 60), "LIMIT_EXCEEDED", "limits.parse_seconds"),
        (Limits(parse_memory_mb=200), (exec, EAT, {}), "LIMIT_EXCEEDED", "limits.parse_memory_mb"),
    ],
)
def test_a_fault_gets_its_code_and_the_next_call_works(limits, call, code, said):
    with pytest.raises(DocumentError, match=said) as caught:
        run_isolated(limits, *call)
    assert caught.value.code == code
    assert "secret" not in caught.value.message
    assert run_isolated(Limits(), len, "abc") == 3


def test_a_child_stays_warm():
    assert run_isolated(Limits(), os.getpid) == run_isolated(Limits(), os.getpid) != os.getpid()


def test_a_busy_child_dies_with_its_parent():
    program = (
        "import os, time; from docbeam.transforms.parse.sandbox import *;"
        "print(run_isolated(Limits(), os.getpid), flush=True); run_isolated(Limits(), time.sleep, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(300):
        if not child.is_running() or child.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    pytest.fail("the child outlived its parent")
