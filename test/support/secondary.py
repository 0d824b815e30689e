# SPDX-License-Identifier: BSD-3-Clause
"""Starts a primary process and its secondaries. The secondaries run outside the model."""

import contextlib
import signal
import tempfile
from pathlib import Path

import pytest

from support import harness, private_hugetlbfs
from support.ports import OURS
from support.puppet import Puppet
from support.testpmd import Testpmd


def runtime_folder():
    """A context manager. pytest's own folders can be too long for a socket's address."""
    usual = tempfile.gettempdir()  # In a guest of mlxsim --kernel, /tmp can hold no socket.
    return tempfile.TemporaryDirectory(prefix="mlxring.", dir=usual if len(usual) < 16 else "/tmp")


class Processes:
    """A primary with a hugetlbfs and a runtime folder of its own, which secondaries join."""

    def __init__(self, folder, build=harness.PLAIN):
        self.folder, self.build = Path(folder), build
        self.environment = ["env", f"RUNTIME_DIRECTORY={folder}"]
        self.mounting = [*self.environment, *private_hugetlbfs.wrapper([self.folder / "pages"])]
        self.driver = self.nics = self.pid = None

    def joining(self):
        """A prefix for a command that must see the primary's files."""
        return [*self.environment, "nsenter", "--mount", f"--target={self.pid}"]

    @contextlib.contextmanager
    def primary(self, driver, *nics, **keywords):
        eal = [*harness.eal_args(memory=[]), *driver.load_args]
        app = Puppet(driver, *nics, eal=eal, build=self.build, **keywords)
        app.command = [*self.mounting, *app.command]
        with app:
            app.port_count()  # Once it answers, EAL is ready.
            self.driver, self.nics, self.pid = driver, nics, app.process.pid
            yield app

    @contextlib.contextmanager
    def testpmd(self, nic):
        with Testpmd(OURS.probe_args(), memory=[], wrapper=self.mounting, nics=[nic]) as pmd:
            self.pid = pmd.process.pid
            yield pmd

    def secondary(self, driver=None):
        """A PCI driver needs a model of its own, in which EAL finds the device."""
        driver = driver or self.driver or OURS
        eal = harness.eal_args(memory=["--proc-type=secondary"])
        if driver is not OURS:
            app = Puppet(driver, *self.nics, devices=[],
                         eal=[*eal, *driver.probe_args(len(self.nics))])
        else:
            app = Puppet(OURS, devices=[], eal=[*eal, *OURS.load_args], build=self.build)
        app.command = [*self.joining(), *app.command]
        return app


@contextlib.contextmanager
def killed(app):
    """Runs a Puppet that the test ends with die()."""
    with pytest.raises(ChildProcessError), app as running:
        yield running
        raise ChildProcessError


def die(app):
    harness.kill(app.process)
    assert app.process.wait() == -signal.SIGKILL
