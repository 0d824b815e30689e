# SPDX-License-Identifier: BSD-3-Clause
"""Each limit in dev_info works, and one past it is refused by the call that asks for it.

test/driver/features/test_filters.py does this for the MAC addresses.
"""

import errno

import pytest

from support.harness import MLXRING, families
from support.puppet import MAC, Puppet, mbuf

RSS_IPV4 = 1 << 2
HEADROOM = 128

ports = pytest.mark.parametrize("nic, devargs, queue", [
    ("cx5", "", {}), ("cx5", "srq=list", {"share_group": 1}), ("cx3", "", {}),
    ("cx3", "srq=list", {})], ids=["cx5", "cx5-list", "cx3", "cx3-list"])


def frame(length=64, seed=0):
    """IPv4, with a source address for each seed."""
    header = (bytes.fromhex(MAC.replace(":", "") + "020000000099" "0800" "4500")
              + (length - 14).to_bytes(2, "big") + bytes.fromhex("0000000040fd0000")
              + (seed * 2654435761 % 2 ** 32).to_bytes(4, "big") + bytes([10, 0, 0, 2]))
    return header + bytes(index % 251 for index in range(length - len(header)))


def check_loop(app, data=frame(), **request):
    assert app.send([mbuf(data, range(2000, len(data), 2000))], **request) == 1
    assert app.frames() == [data]


@families
def test_queues(nic):
    with Puppet(MLXRING, nic) as app:
        rx, tx = (app.info()[f"max_{side}_queues"] for side in ("rx", "tx"))
        assert app.refusal("configure", rx_queues=rx + 1) == errno.EINVAL
        assert app.refusal("configure", tx_queues=tx + 1) == errno.EINVAL
        app.make_pool(pool="all", size=16 * rx + 32 * tx + 64, room=256)
        app.run(rx_queues=rx, tx_queues=tx, rss_types=RSS_IPV4, mtu=200,
                rx={"descs": 16, "pool": "all"}, tx={"descs": 64})
        frames = [frame(seed=seed) for seed in range(4 * rx)]
        share = len(frames) // 4
        for part, sender in enumerate([0, 1, tx - 2, tx - 1]):
            for start in range(part * share, (part + 1) * share, 32):
                burst = frames[start:min(start + 32, (part + 1) * share)]
                assert app.send(burst, queue=sender) == len(burst)
        received = [app.frames(queue=index) for index in range(rx)]
        assert sorted(sum(received, [])) == sorted(frames) and any(received[-4:])


@ports
def test_descriptors(nic, devargs, queue):
    with Puppet(MLXRING, nic, devargs=devargs) as app:
        rx, tx = (app.limits()[f"{side}_descs"] for side in ("rx", "tx"))
        app.make_pool(pool="all", size=max(rx, tx) + 1, room=128)
        app.configure(mtu=100)
        assert app.refusal("rx_setup", descs=rx + 1, pool="all", **queue) == errno.EINVAL
        assert app.refusal("tx_setup", descs=tx + 1) == errno.EINVAL
        app.run(mtu=100, rx={**queue, "descs": rx, "pool": "all"}, tx={"descs": tx})
        assert (app.rx_info()["descs"], app.tx_info()["descs"]) == (rx, tx)
        check_loop(app)


@ports
def test_mtu_and_buffers(nic, devargs, queue):
    with Puppet(MLXRING, nic, devargs=devargs) as app:
        least, most = app.limits()["min_mtu"], app.info()["max_mtu"]
        room, segments = app.limits()["min_rx_room"], app.info()["rx_segments"]
        for mtu in least - 1, most + 1:
            assert app.refusal("configure", mtu=mtu) == errno.EINVAL
        offloads = {"rx_offloads": ["SCATTER"], "tx_offloads": ["MULTI_SEGS"]}
        for mtu in most, least:
            app.run(mtu=mtu, rx=queue, **offloads)
            check_loop(app, frame(mtu + 14))
            app.stop()
        for mtu in least - 1, most + 1:
            assert app.refusal("set_mtu", mtu=mtu) == errno.EINVAL

        app.make_pool(pool="smallest", room=room, size=16383)
        app.make_pool(pool="too_small", room=room - 1, size=15)
        assert app.refusal("rx_setup", pool="too_small", **queue) == errno.EINVAL
        # Only the first segment has headroom, and there is room for a VLAN tag.
        longest = segments * (room + HEADROOM) - HEADROOM - 18
        for mtu in longest + 1, most:
            app.configure(mtu=mtu, **offloads)
            assert app.refusal("rx_setup", pool="smallest", **queue) == errno.EINVAL
            assert f"the adapter fills at most {segments};" in app.log.splitlines()[-1]
        app.run(mtu=longest, rx={**queue, "pool": "smallest"}, **offloads)
        app.inject([frame(longest + 14)])
        packet, = app.receive()
        assert (packet.data, len(packet.segments)) == (frame(longest + 14), segments)


@pytest.mark.parametrize("nic", ["cx5", "cx4lx", "cx3"])
def test_tx_segments_on_the_smallest_ring(nic):
    def chain(count):
        return mbuf(frame(1500), range(20, 20 * count, 20))

    with Puppet(MLXRING, nic) as app:
        app.run(tx_offloads=["MULTI_SEGS"], tx={"descs": 1})
        most = app.info()["tx_segments"]
        assert app.refusal("send", packets=[chain(most + 1)], prepare=True) == errno.EINVAL
        for _ in range(12):
            assert app.send([chain(most)], prepare=True) == 1
            assert app.frames() == [frame(1500)]


def test_split_segments():
    with Puppet(MLXRING, "cx5") as app:
        most = app.info()["split_segments"]
        app.configure(rx_offloads=["BUFFER_SPLIT"])
        assert app.refusal("rx_setup", split=[{"length": 200}] * (most + 1)) == errno.EINVAL
        app.run(rx_offloads=["BUFFER_SPLIT"], rx={"split": [{"length": 200}] * most})
        app.inject([frame(1514)])
        packet, = app.receive()
        assert (packet.data, len(packet.segments)) == (frame(1514), most)


def test_redirection_table_and_key():
    with Puppet(MLXRING, "cx5") as app:
        entries, key_size = app.info()["reta_size"], app.info()["hash_key_size"]
        assert app.refusal("configure", rss_types=RSS_IPV4,
                           rss_key=bytes(key_size + 1)) == errno.EINVAL
        app.run(rx_queues=2, rss_types=RSS_IPV4, rss_key=bytes(range(key_size)))
        assert app.refusal("set_reta", table=[0] * (entries + 1)) == errno.EINVAL
        app.set_reta(table=[0] * (entries // 2) + [1] * (entries // 2))
        app.inject(frame(seed=seed) for seed in range(64))
        for queue in 0, 1:
            assert {packet.hash % entries // (entries // 2)
                    for packet in app.receive(queue=queue)} == {queue}
