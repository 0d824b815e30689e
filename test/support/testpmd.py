# SPDX-License-Identifier: BSD-3-Clause
"""Drives an interactive dpdk-testpmd on the device model."""

import os
import re
import select
import subprocess
import time

import pytest

from support import harness
from support.program import Program

PROMPT = b"testpmd> "


def parse_port_stats(text):
    """Turns the output of "show port stats N" into {"rx_packets": 1, "tx_bytes": 64, ...}."""
    fields = re.findall(r"\b([RT]X)-(\w+): *(\d+)", text)
    return {f"{side.lower()}_{name}": int(value) for side, name, value in fields}


def command_line(eal_args, app_args):
    # Through a pipe, testpmd's answers would otherwise arrive after the next prompt.
    return ["stdbuf", "-oL", "dpdk-testpmd", *eal_args, "--", "-i", "--total-num-mbufs=8192",
            "--no-lsc-interrupt", *app_args]


class Testpmd(Program):
    """A context manager. Leaving it quits testpmd, which must then exit with status 0.

        with Testpmd(harness.MLXRING.probe_args(), ["--rxq=2"], compress="full") as pmd:
            pmd.command("start tx_first")
            pmd.wait_for_packets(0, 10000)

    huge and memory go to harness.eal_args(), and wrapper is a command that runs mlxsim. Keywords
    that are not listed are those of harness.on_model().
    """

    __test__ = False  # pytest would collect the class for its name

    def __init__(self, device_args, app_args=(), huge=None, memory=None, env=None, wrapper=(),
                 pass_fds=(), **model):
        command = command_line([*harness.eal_args(2, huge, memory), *device_args], app_args)
        self._command = [*wrapper, *harness.on_model(command, **model)]
        self._env, self._pass_fds = env, pass_fds
        self.output = ""

    def _spawn(self):
        return harness.spawn(self._command, self._env, bufsize=0, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                             pass_fds=self._pass_fds)

    def _begin(self):
        self._read_to_prompt()

    def _end(self):
        rest, _ = self.process.communicate(b"quit\n", timeout=harness.TIMEOUT)
        self.output += rest.decode(errors="replace")

    def _print_output(self):
        print(self.output)

    def _read_to_prompt(self):
        deadline = time.monotonic() + harness.TIMEOUT
        pipe = self.process.stdout
        answer = b""
        while PROMPT not in answer:
            if not select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                pytest.fail(f"no prompt from testpmd in {harness.TIMEOUT} s", pytrace=False)
            data = os.read(pipe.fileno(), 65536)
            if not data:
                pytest.fail(f"testpmd exited with status {self.process.wait()}", pytrace=False)
            answer += data
            self.output += data.decode(errors="replace")
        return answer.decode(errors="replace")

    def command(self, line):
        """Runs one command and returns what it printed."""
        self.process.stdin.write(line.encode() + b"\n")
        answer = self._read_to_prompt()
        assert "Bad arguments" not in answer and "Command not found" not in answer
        return answer

    def port_stats(self, port):
        answer = self.command(f"show port stats {port}")
        stats = parse_port_stats(answer)
        assert stats, f"testpmd has no port {port}"
        return stats

    def wait_for_packets(self, port, count):
        """Waits until the port has received count packets in all."""
        self.wait_for_total([port], count)

    def wait_for_total(self, ports, count):
        """Waits until the ports have received count packets between them."""
        deadline = time.monotonic() + harness.TIMEOUT
        while (received := sum(self.port_stats(port)["rx_packets"] for port in ports)) < count:
            assert time.monotonic() < deadline, f"ports {ports} received {received} of {count}"
            time.sleep(0.1)
