# SPDX-License-Identifier: BSD-3-Clause
"""What users of such drivers run into: each either works, or says what to do, and then works."""

import re

import pytest

from support import c_cases, harness, logs
from support.harness import MLXRING, families, without
from support.testpmd import Testpmd
from support.traffic_runner import check_rss, run_traffic

# The driver's whole log, by case.
LOGS = {
    "a_pool_that_tx_could_swallow_is_refused": [
        "pool pool0 has 256 mbufs, which Tx queues and caches could keep until Rx starves; "
        "give it at least 257"],
    "a_pool_with_some_to_spare_gets_a_warning": ["give it at least 1025"],
}


@families
@pytest.mark.parametrize("name", c_cases.names("driver/probe/pools.c", "driver/probe/lifetimes.c"))
def test_a_wrong_pool_or_lifetime_is_handled_and_logged(name, nic):
    log = c_cases.run("driver/probe/pitfalls", name, nics=[nic, nic], step=True)
    logs.assert_messages(log, LOGS.get(name, []))


def refusal(nic, options, prefix=()):
    """The one line that the driver logs before testpmd gives up, and all that was printed."""
    result = harness.run_on_model(
        [*prefix, "dpdk-testpmd", *harness.eal_args(2), *MLXRING.probe_args(), "--", "-i",
         "--total-num-mbufs=4096", *options.split()], check=False, nics=[nic])
    assert "rule broken" not in result.stderr
    line, = [line for line in logs.messages(result.stderr) if "RSS reaches" not in line]
    return line, result.stdout + result.stderr


def forwards(nic, options, length=64):
    """Frames of that length circle through the port, well beyond one lap of its rings."""
    with Testpmd(MLXRING.probe_args(), ["--total-num-mbufs=4096", *options.split()],
                 nics=[nic]) as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 3000 if length == 64 else 600)
        pmd.command("stop")
        stats = pmd.port_stats(0)
    assert stats["rx_bytes"] == length * stats["rx_packets"]
    assert stats["rx_errors"] == stats["tx_errors"] == 0
    assert all("RSS reaches" in line for line in logs.messages(pmd.output))


@families
def test_too_few_mbufs_for_the_queues(nic):
    line, _ = refusal(nic, "--rxq=20 --rxd=256 --total-num-mbufs=4196")
    assert "Rx queue 16 needs 256 mbufs, but pool mb_pool_0 has 100 free of 4196" in line
    enough = int(re.search(r"the port needs (\d+)", line)[1])
    assert 20 * 256 <= enough < 22 * 256
    # With one Tx queue, testpmd polls only the first Rx queue.
    forwards(nic, f"--rxq=20 --rxd=256 --total-num-mbufs={enough} --disable-rss")


@families
def test_a_pool_as_large_as_both_rings(nic):
    """testpmd's pool has a cache on each of two lcores."""
    line, _ = refusal(nic, "--rxd=2048 --txd=2048 --total-num-mbufs=2048")
    enough = int(re.search(r"pool mb_pool_0 has 2048 mbufs.*at least (\d+)", line)[1])
    forwards(nic, f"--rxd=2048 --txd=2048 --total-num-mbufs={enough}")


@families
@pytest.mark.parametrize("longest, size", [(9200, 2176), (9618, 9728)])
def test_mbufs_too_small_for_the_mtu(nic, longest, size):
    """testpmd's length includes the FCS, whose room a tag takes, and its size the headroom."""
    needed = longest + 128
    for too_small in size, needed - 1:
        line, output = refusal(nic, f"--max-pkt-len={longest} --mbuf-size={too_small}")
        assert f"needs mbufs with {needed} bytes" in line and f"has {too_small};" in line
        assert "memory" not in line and "Fail to configure port 0 rx queues" in output
    forwards(nic, f"--max-pkt-len={longest} --mbuf-size={needed} --txpkts={longest - 4} "
             "--total-num-mbufs=1025", longest - 4)


@families
def test_scatter_is_the_other_remedy(nic):
    forwards(nic, "--max-pkt-len=9200 --mbuf-size=2176 --enable-scatter --tx-offloads=0x8000 "
             "--txpkts=2000,2000,2000,2000,1196", 9196)


@pytest.mark.parametrize("nic, queues, reached", [("cx5", 15, 15), ("cx3", 15, 8)])
def test_rss_over_15_queues(nic, queues, reached):
    check_rss(run_traffic(MLXRING, nic=nic, queues=queues, rx_descriptors=128, tx_descriptors=64,
                          count=3000), reached)


@families
@pytest.mark.parametrize("prefix, words", [
    # Without the model's library the adapter is still in sysfs, but has no device node.
    (["env", "-u", "LD_PRELOAD"], ["/dev/infiniband/uverbs0 is missing", "--device"]),
    (["sh", "-c", 'KERNEL_FAULT=cgroup LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"',
      harness.BUILD / "test/driver/info/libinfo_faults.so"], ["/dev/infiniband/uverbs0",
                                                              "device cgroup"]),
    (without("net_raw"), ["CAP_NET_RAW"]),
    (["prlimit", "--memlock=65536", *without("ipc_lock")], ["ulimit -l", "CAP_IPC_LOCK"]),
    (["prlimit", "--memlock=0", *without("ipc_lock")], ["ulimit -l", "CAP_IPC_LOCK"]),
    # Enough for the rings, but not for the pool.
    (["prlimit", "--memlock=4194304", *without("ipc_lock")], ["mb_pool_0", "ulimit -l"]),
], ids=["no-node", "cgroup", "no-net-raw", "memlock-64k", "memlock-0", "memlock-4m"])
def test_a_container_names_what_it_lacks(nic, prefix, words):
    line, _ = refusal(nic, "", prefix)
    assert [word for word in words if word not in line] == []
    assert sum(cause in line for cause in ("/dev/infiniband", "CAP_NET_RAW", "ulimit")) == 1
