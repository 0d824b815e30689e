# SPDX-License-Identifier: BSD-3-Clause
"""A testpmd with telemetry, and the ways to look into it."""

import json
import re
import socket
import tempfile
from pathlib import Path

from support import harness, releases
from support.testpmd import Testpmd

PREFIX = "observed"


def info(*args, runtime=None, check=True):
    env = {"RUNTIME_DIRECTORY": str(runtime)} if runtime else None
    return harness.run([harness.built("app/info/mlxring-info"), *args], env=env, check=check)


def runtime_folder():
    """pytest's own folders can be too long for a socket's address."""
    return tempfile.TemporaryDirectory(prefix="mlxring.", dir="/tmp")


def assert_fits_a_terminal(text):
    assert text.isascii()
    assert [line for line in text.splitlines() if len(line) > 80 or line != line.rstrip()] == []


class Observed(Testpmd):
    """Keeps its telemetry socket under runtime, apart from every other process's."""

    def __init__(self, runtime, device_args, app_args=(), **keywords):
        super().__init__([*device_args, "--file-prefix", PREFIX], app_args, **keywords)
        self.runtime = Path(runtime)
        self._command.remove("--no-telemetry")
        self._command = ["env", f"RUNTIME_DIRECTORY={runtime}", *self._command]

    def connect(self):
        link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        link.settimeout(harness.TIMEOUT)
        link.connect(str(self.runtime / "dpdk" / PREFIX / "dpdk_telemetry.v2"))
        link.recv(1024)
        return Telemetry(link)

    def map(self, *args, check=True):
        return info("map", "--file-prefix", PREFIX, *args, runtime=self.runtime, check=check)

    def memory(self):
        return json.loads(self.map("--json").stdout)["adapters"]

    def xstats(self, port=0):
        answer = self.command(f"show port xstats {port}")
        return {name: int(value) for name, value in re.findall(r"^(\w+): (\d+)", answer, re.M)}

    def memzones(self):
        """{name: (address, size, socket, page size)}, as EAL has them."""
        zones = re.findall(
            r"name:<(.*?)>, len:(\w+), virt:(\w+), socket_id:(-?\d+).*?pagesz: (\w+)",
            self.command(releases.DUMP_MEMZONES), re.S)
        return {name: (int(address, 16), int(size, 16), int(node), int(page, 16))
                for name, size, address, node, page in zones}


class Telemetry:
    def __init__(self, link):
        self._link = link

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._link.close()

    def ask(self, request):
        self._link.send(request.encode())
        return json.loads(self._link.recv(16384))[request.split(",")[0]]

    def entries(self, name, adapter):
        entries, page = [], {"next": 0}
        while "next" in page:
            page = self.ask(f"/mlxring/{name},{adapter},{page['next']}")
            for index, entry in page["entries"].items():
                assert int(index) == len(entries)
                entries.append(entry)
        assert len(entries) == page["total"]
        return entries
