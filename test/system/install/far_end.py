# SPDX-License-Identifier: BSD-3-Clause
"""Usage, under mlxsim --wire netdev: far_end.py echo|offer FILE COMMAND...

Runs COMMAND, and sends it the frames in FILE, which has one to a line in hex. With echo, each must
come back, and COMMAND is then ended. With offer, they are repeated until COMMAND ends by itself.
"""

import itertools
import socket
import subprocess
import sys
import time
from pathlib import Path

ETHER_TYPE = 0x88b5  # for local experiments


def echo(cable, frames, command):
    with subprocess.Popen(["stdbuf", "-oL", *command], stdout=subprocess.PIPE, text=True) as app:
        try:
            assert any("ports hold" in line for line in app.stdout), "it started no port"
            for frame in frames:
                cable.send(frame)
                assert cable.recv(2048) == frame
        finally:
            app.terminate()
        print(app.stdout.read())
    return app.returncode


def offer(cable, frames, command):
    with subprocess.Popen(command) as app:
        for frame in itertools.cycle(frames):
            if app.poll() is not None:
                return app.returncode
            cable.send(frame)
            time.sleep(0.002)


def main(mode, file, *command):
    for switch in Path("/proc/sys/net/ipv6/conf").glob("peer0/disable_ipv6"):
        switch.write_text("1")  # The kernel's own frames would be counted too.
    frames = [bytes.fromhex(line) for line in Path(file).read_text().split()]
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as cable:
        cable.bind(("peer0", ETHER_TYPE))
        cable.settimeout(60)
        return {"echo": echo, "offer": offer}[mode](cable, frames, command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
