# SPDX-License-Identifier: BSD-3-Clause
"""The two network interfaces of a run on hardware: what they are, and their borrowed state."""

import contextlib
import dataclasses
import json
import os
import subprocess
import time
from pathlib import Path

from support import harness

SYSFS = Path(os.environ.get("SYSFS_PATH", "/sys"))  # as in libibverbs
MTU = 9000


class Unusable(Exception):
    """Its text gives the cause and the remedy."""


def ip(*words):
    result = subprocess.run(["ip", "-json", *map(str, words)], capture_output=True, text=True)
    if result.returncode != 0:
        raise Unusable(f"ip {' '.join(map(str, words))}: {result.stderr.strip()}")
    return json.loads(result.stdout or "null")


def read(path):
    return path.read_text().strip() if path.exists() else "unknown"


@dataclasses.dataclass(frozen=True)
class Interface:
    name: str
    verbs: Path  # its RDMA device in sysfs
    port: int  # from 1

    @classmethod
    def find(cls, name):
        links = {link["ifname"]: link for link in ip("address", "show")}
        if name not in links:
            raise Unusable(f"there is no interface {name!r}; see `ip link`")
        for verbs in sorted(SYSFS.glob("class/infiniband/*")):
            folder = verbs / "device/net" / name
            if folder.exists() and (verbs / "device/driver").resolve().name.startswith("mlx"):
                break
        else:
            raise Unusable(f"{name} is no ConnectX port; if it is, load mlx5_ib or mlx4_ib")
        if "master" in links[name]:
            raise Unusable(f"{name} is in use by a bridge or bond; name a spare port")
        if any(address["scope"] == "global" for address in links[name]["addr_info"]):
            raise Unusable(f"{name} has an IP address, and the tests would take its traffic; "
                           "name a spare port, or remove the address")
        return cls(name, verbs, int(read(folder / "dev_port")) + 1)

    @property
    def pci(self):
        return (self.verbs / "device").resolve().name

    @property
    def kernel_driver(self):
        return (self.verbs / "device/driver").resolve().name

    @property
    def family(self):
        return self.kernel_driver[:4]

    @property
    def exists(self):
        return any(link["ifname"] == self.name for link in ip("link", "show"))

    @property
    def state(self):
        return ip("link", "show", "dev", self.name)[0]

    @property
    def has_link(self):
        if not self.exists:
            return False
        state = self.state
        return "LOWER_UP" in state["flags"] and state["operstate"] in ("UP", "UNKNOWN")

    def prepare(self):
        try:
            ip("link", "set", "dev", self.name, "mtu", max(MTU, self.state["mtu"]), "up")
        except Unusable as error:
            raise Unusable(f"{error}; the tests need root, and an MTU of {MTU}") from None

    def describe(self):
        return (f"{self.family}, PCI id 15b3:{read(self.verbs / 'device/device')[2:]}, "
                f"board {read(self.verbs / 'board_id')}, port {self.port}, "
                f"firmware {read(self.verbs / 'fw_ver')}")


def ours(interface, index, devargs="", member=0):
    """A net_mlxring device. Members after the first have an address of their own."""
    mac = f"mac=02:00:00:ff:5e:{index:02x}" if member else ""
    return ",".join(filter(None, [f"net_mlxring{index}", f"iface={interface.name}", mac, devargs]))


def devices(driver, ends, devargs=""):
    """A device for each end. Two equal ones are one probe of net_mlx4, which gives both ports."""
    if driver is harness.MLXRING:
        return [ours(end, index, devargs) for index, end in enumerate(ends)]
    return [",".join([end.pci, *(f"port={other.port - 1}" for other in ends
                                 if other.pci == end.pci and other.family == "mlx4")])
            for end in ends]


def restore(interface, state):
    if not interface.exists:
        return
    flags = [word for name, flag in (("promisc", "PROMISC"), ("allmulticast", "ALLMULTI"))
             for word in (name, "on" if flag in state["flags"] else "off")]
    ip("link", "set", "dev", interface.name, "mtu", state["mtu"], *flags,
       "up" if "UP" in state["flags"] else "down")


@contextlib.contextmanager
def borrowed(ends):
    """Sets both up with one large MTU, since each later change could cost the link for seconds."""
    with contextlib.ExitStack() as undo:
        for end in ends:
            state = end.state
            end.prepare()
            undo.callback(restore, end, state)
        yield


def without_link(ends, seconds):
    """The names of those that have none after at most that long."""
    deadline = time.monotonic() + seconds
    while (down := [end.name for end in ends if not end.has_link]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return down


def has_dma_heap():
    try:
        os.close(os.open("/dev/dma_heap/system", os.O_RDONLY))
    except OSError:
        return False
    return True
