# SPDX-License-Identifier: BSD-3-Clause
"""Runs a Python function under mlxsim, so that it can start several programs on one model."""

import contextlib
import ctypes
import os
import select
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import harness, testpmd

# Shorter than the limit on the whole sandbox, so that the failure names what was awaited.
PATIENCE = harness.TIMEOUT / 2
# A sandbox that is killed takes its programs with it.
TIED = ["setpriv", "--pdeathsig", "KILL"]
DRIVERS = {driver.name: driver for driver in (harness.MLXRING, harness.STOCK)}

every_driver = pytest.mark.parametrize("driver", DRIVERS)


def inside(function, *args, wrapper=(), **model):
    """Calls function(*args) under mlxsim. The keywords are as for testpmd.Testpmd."""
    module = function.__module__
    call = f"import {module}; {module}.{function.__name__}(*{args!r})"
    env = {"PYTHONPATH": str(harness.ROOT / "test"),
           "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    harness.run([*wrapper, *harness.on_model([sys.executable, "-u", "-c", call], **model)], env=env)


def shell(line, check=True):
    """Runs one command, and returns its output and its errors."""
    result = harness.run(shlex.split(line), check=check, timeout=PATIENCE)
    return result.stdout + result.stderr


def wait_until(condition, what):
    return harness.wait_for(condition, what, PATIENCE, pause=0.02)


class Control(ctypes.Structure):
    """struct mlxsim_control, as far as these tests use it."""

    _fields_ = [("earlier", ctypes.c_void_p * 8),
                ("set_cable", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_uint,
                                               ctypes.c_bool)),
                ("remove_adapter", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint))]


def control():
    return Control.in_dll(ctypes.CDLL(None), "mlxsim_control")


class Testpmd(testpmd.Testpmd):
    """testpmd on the adapters of the sandbox that the caller is in."""

    def __init__(self, *args, events=False, launcher=(), **options):
        super().__init__(*args, **options)
        command = self._command[self._command.index("--") + 1:]
        if events:
            command.remove("--no-lsc-interrupt")
        self._command = [*TIED, *launcher, *command]

    def wait_for(self, text, count=1):
        """Waits until testpmd has printed text that many times in all.

        It asks for no prompt meanwhile, since an event's line can land in the middle of one.
        """
        def printed():
            if select.select([self.process.stdout], [], [], 0)[0]:
                self.output += os.read(self.process.stdout.fileno(), 65536).decode()
            return self.output.count(text) >= count
        wait_until(printed, text)


class Background:
    """A program that runs until the with block ends."""

    def __init__(self, command, env=None):
        self._log = tempfile.NamedTemporaryFile()
        self.process = harness.spawn([*TIED, "stdbuf", "-oL", *command], env, stdout=self._log,
                                     stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return Path(self._log.name).read_text(errors="replace")

    def wait_for(self, text, count=1):
        def printed():
            ended = self.process.poll() is not None
            found = self.output.count(text) >= count
            assert found or not ended, f"it ended without printing {text}"
            return found
        wait_until(printed, text)

    def stop(self):
        """Asks it to end, and returns its status."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self._log, contextlib.suppress(subprocess.TimeoutExpired):
            if self.process.poll() is None:
                harness.kill(self.process)
            self.process.wait(PATIENCE)
            print(self.output)
