# SPDX-License-Identifier: BSD-3-Clause
"""The life of a program that a test talks to."""

import abc

from support import harness


class Program(abc.ABC):
    """A context manager. Leaving it ends the program, which must then exit with status 0.

    After any failure the program is killed. Either way, pytest gets what it printed.
    """

    process = None

    @abc.abstractmethod
    def _spawn(self):
        """Returns the result of harness.spawn()."""

    @abc.abstractmethod
    def _begin(self):
        """Makes the program ready for the test."""

    @abc.abstractmethod
    def _end(self):
        """Tells the program to exit, and waits for it."""

    @abc.abstractmethod
    def _print_output(self):
        """Is called once, when the program has gone or been killed."""

    def __enter__(self):
        self.process = self._spawn()
        try:
            self._begin()
        except BaseException:
            self._reap()
            raise
        return self

    def __exit__(self, error_type, error, traceback):
        try:
            if error_type is None:
                self._end()
                assert self.process.returncode == 0
        finally:
            self._reap()

    def _reap(self):
        if self.process.poll() is None:
            harness.kill(self.process)
        with self.process:
            self._print_output()
