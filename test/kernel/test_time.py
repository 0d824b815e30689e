# SPDX-License-Identifier: BSD-3-Clause
"""Linux as a witness of the real-time clock and of rates, and the driver's use of both under it."""

import contextlib
import sys
import time

import pytest
from scapy.utils import RawPcapReader

from hardware.report import results
from kernel import stack
from kernel.guest import KERNELS, Guest, needs_x86
from support import harness

pytestmark = [needs_x86, pytest.mark.long]

READ_PTP_CLOCK = ("import os, time; "
                  "print(time.clock_gettime_ns(~os.open('/dev/ptp0', os.O_RDONLY) << 3 | 3))")
SEND = """import socket, sys
_, address, length, count = sys.argv
end = socket.socket(type=socket.SOCK_DGRAM)
for _ in range(int(count)):
    end.sendto(bytes(int(length)), (address, 9))
"""


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return tmp_path_factory.mktemp("time") / "cable.pcap"


@pytest.fixture(scope="module", params=KERNELS)
def guest(request, capture):
    with Guest(request.param, env={"MLXRING_BUILD": str(harness.BUILD)}, pcap=capture,
               nics=["cx7", "cx7,real-time-only"], wire="pair") as guest:
        yield guest


def test_the_ptp_clock_has_the_hosts_time_whatever_the_guests_is(guest):
    guest.run("date -s '-1 hour'")
    before = time.time_ns()
    reading = int(guest.output(["/usr/bin/python3", "-S", "-c", READ_PTP_CLOCK]))
    assert before < reading < time.time_ns()
    guest.run("date -s '+1 hour'")


def test_tx_maxrate_spaces_frames_out(guest, capture):
    """The model's clock and the capture's run alike. Linux takes 1 for 1,024 kb/s."""
    def set_rate(rate):
        guest.run(f"for queue in /sys/class/net/sim0/queues/tx-*; do echo {rate} "
                  ">$queue/tx_maxrate; done")

    def all_times():
        with contextlib.closing(RawPcapReader(str(capture))) as frames:
            times = [seen.sec * 10**9 + seen.usec for frame, seen in frames if len(frame) == length]
        return len(times) == count and times

    count, length = 200, 1442
    with stack.two_hosts(guest):
        # The usual qdisc would drop frames that wait so long.
        guest.run(f"tc qdisc add dev sim0 root pfifo; ping -c 1 {stack.FAR}")
        set_rate(1)
        guest.run(["/usr/bin/python3", "-S", "-c", SEND, stack.FAR, length - 42, count])
        times = harness.wait_for(all_times, "the last frame", pause=0.5)
        set_rate(0)
        guest.run("tc qdisc delete dev sim0 root")
    # The frames of the last multi-packet WQE leave together.
    assert times[-1] - times[0] > 0.75 * count * length * 8 * 10**6 / 1024


def test_the_tests_for_an_adapter(guest):
    """Without net_mlx5, whose rte_eth_read_clock() falls back to the counter in this guest."""
    guest.run([sys.executable, harness.ROOT / "test/hardware/run.py", "sim0", "sim1", "--no-stock",
               "--frames=1000", "--report", "/run/report", "-k", "times", "-k", "rate_limit"])
    assert results(guest.output("cat /run/report")) == dict.fromkeys([
        "frames_cross_the_cable", "timestamps", "packets_wait_for_their_times", "a_rate_limit",
        "a_stop_does_not_wait_for_far_times"], ("passed", ""))
