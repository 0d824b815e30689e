# SPDX-License-Identifier: BSD-3-Clause
"""Large receive offload. scapy computes every merged packet anew."""

import contextlib
import errno
import itertools

import pytest

from support import harness, logs
from support.frames import udp
from support.kernel_view import needs_admin
from support.ports import IP_CHECKSUMS, OURS, STRIDING, ours_on
from support.puppet import MAC, Puppet, Refused
from support.steering import RSS_ALL, item, mark, rss, to_queue
from support.streams import MSS, SHIMS, check_merges, merged, stream

LRO = ["TCP_LRO"]
LONGEST = 65280
PATIENT = "lro_timeout_usec=1024"
SPLIT = [{"length": 122}, {}]
# Each way to receive: the devargs, the offloads besides LRO, and the queue's set-up.
PATHS = {
    "one-mbuf": ("", [], {"pool": "large", "descs": 32}),
    "scatter": ("", ["SCATTER"], {}),
    "scalar": ("rx_vec_en=0", ["SCATTER"], {}),
    "split": ("", ["SCATTER", "BUFFER_SPLIT"], {"split": SPLIT}),
    "shared": ("", ["SCATTER"], {"share_group": 1}),
    "shared-list": ("srq=list", ["SCATTER"], {"share_group": 1}),
    "striding": (STRIDING, [], {}),
    "striding-scatter": (STRIDING, ["SCATTER"], {}),
    "striding-copies": (f"{STRIDING},mprq_max_memcpy_len=65000", ["SCATTER"], {}),
    "mbuf-strides": ("rx_mbuf_strides=1", ["SCATTER"], {}),
}


@contextlib.contextmanager
def merging(path="scatter", devargs="", offloads=(), max_lro=16384, nic="cx5", **conf):
    own_devargs, own_offloads, rx = PATHS[path]
    with Puppet(OURS, nic, devargs=",".join(filter(None, [own_devargs, devargs])),
                compress="full") as app:
        if "pool" in rx:
            app.make_pool(pool=rx["pool"], size=127, room=max_lro)
        app.run(rx_offloads=[*LRO, *own_offloads, *offloads], max_lro=max_lro, rx=rx, **conf)
        assert ("Striding" in app.rx_info()["mode"]) == ("strid" in path)
        yield app
        app.stop()
        assert app.mbufs_in_use(pool=rx.get("pool", "default")) == 0


def merges(app, segments, queue=0):
    app.inject(segments)
    return check_merges(app.receive(queue=queue), segments)


def pushed(segments):
    return [*segments[:-1], segments[-1].but(flags="PA")]


@pytest.mark.parametrize("path", PATHS)
def test_merged_packets_among_others(path):
    # The last has 4,056 bytes, and so reaches into the headroom of a following stride.
    streams = [pushed(stream([MSS, MSS + 1, MSS, 77])), stream([MSS] * 9, version=6, shim="tag"),
               stream([MSS]), stream([MSS, MSS, 1202], timestamps=False)]
    frames = [bytes(frame) for segments in streams for frame in [*segments, udp()]]
    with merging(path, offloads=["VLAN_STRIP", *IP_CHECKSUMS]) as app:
        app.inject(frames)
        packets = app.receive()
        assert [packet.data for packet in packets[1::2]] == [udp()] * 4
        assert check_merges(packets[::2], itertools.chain(*streams)) == [4, 9, 1, 3]
        assert all(packet.flags >= {"IP_CKSUM_GOOD", "L4_CKSUM_GOOD"} for packet in packets)
        stats = app.stats()
        assert (stats["ipackets"], stats["ibytes"]) == (8, sum(len(p.data) for p in packets))
        assert stats["ierrors"] == stats["imissed"] == 0


@pytest.mark.parametrize("path", ["striding", "mbuf-strides"])
def test_the_end_of_a_striding_wqe_parts_a_stream(path):
    segments = stream([MSS] * 9)
    with merging(path, devargs="mprq_log_stride_num=4") as app:
        assert [merges(app, segments) for _ in range(3)] == [[9], [9], [2, 7]]


@ours_on("cx4lx", "cx7")
def test_every_kind_of_header(driver, nic):
    """On an adapter, the segments may be merged in any way."""
    with Puppet(driver, nic, devargs=PATIENT) as app:
        app.run(rx_offloads=[*LRO, "SCATTER"], max_lro=16384)
        for version, shim in itertools.product([4, 6], SHIMS):
            counts = merges(app, pushed(stream([MSS] * 3 + [99], version=version, shim=shim,
                                               tos=0xb8)))
            assert max(counts) > 1 or shim in ("two-tags", "labels")


def test_headers_that_the_model_merges_behind():
    with merging() as app:
        for shim in "two-tags", "labels":
            assert merges(app, stream([MSS] * 2, shim=shim)) == [2]
        first, second = stream([MSS] * 2)
        assert merges(app, [first.but(flags=""), second]) == [2]
        assert merges(app, [first.but(flags=""), second.but(flags="", ack=first.ack,
                                                            window=first.window)]) == [2]


def test_a_checksum_of_zero_is_not_turned_into_ones():
    first, second = stream([MSS] * 2)
    second = second.but(data=second.data[:-2] + bytes(2))
    second = second.but(data=second.data[:-2] + bytes(merged([first, second]))[50:52])
    with merging() as app:
        app.inject([first, second])
        packets = app.receive()
        assert check_merges(packets, [first, second]) == [2] and packets[0].data[50:52] == bytes(2)


@pytest.mark.parametrize("sizes, expected", [([1448, 1448, 1], 1448), ([1348, 1448, 1448], 1415)])
def test_the_segment_size(sizes, expected):
    with merging() as app:
        app.inject(stream(sizes))
        assert [packet.tso_segsz for packet in app.receive()] == [expected]


def test_headers_too_long_to_mend_are_flagged_and_logged():
    labels = bytes.fromhex("00010040") * 15
    with merging(offloads=IP_CHECKSUMS) as app:
        app.inject(bytes(segment)[:14] + labels + bytes(segment)[14:]
                   for segment in stream([1348] * 2, shim="labels"))
        (packet,) = app.receive()
        assert "L4_CKSUM_BAD" in packet.flags and "LRO" not in packet.flags
        logs.assert_messages(app.log, ["flagged a merged packet as bad"])


@pytest.mark.parametrize("path", ["scatter", "striding"])
def test_a_length_that_ends_inside_the_headers_leaves_them_alone(path):
    segments = stream([MSS] * 2)
    with merging(path) as app:
        for length in 14, 53, 65:
            app.fault(spec=f"corrupt,side=rx,field=length,value={length}")
            app.inject(segments)
            (packet,) = app.receive()
            assert packet.data == bytes(segments[0])[:length] and "L4_CKSUM_BAD" in packet.flags


@pytest.mark.parametrize("path, nic, max_lro, most", [
    ("one-mbuf", "cx5", LONGEST, 46), ("scatter", "cx5", LONGEST, 46),
    ("striding", "cx5", LONGEST, 46), ("mbuf-strides", "cx5", LONGEST, 23),
    # Three segments are 4,266 bytes, and 4,232 of them count on most adapters.
    ("scatter", "cx5", 4352, 2), ("scatter", "cx5", 4454, 3),
    ("scatter", "cx5,lro-from-l2", 4352, 3), ("scatter", "cx5,lro-from-l2", 4351, 2)])
def test_the_longest_packet(path, nic, max_lro, most):
    with merging(path, nic=nic, max_lro=max_lro) as app:
        assert merges(app, stream([MSS] * (most + 1))) == [most, 1]


def test_a_small_limit_warns_once_and_cuts_no_frame_short():
    with merging(max_lro=200, mtu=9000) as app:
        assert merges(app, stream([8000, MSS, MSS])) == [1, 1, 1]
        logs.assert_messages(app.log, ["raise max_lro_pkt_size"])


@pytest.mark.parametrize("timeout, steps", [(0, 1), (3, 1), (31, 2), (32, 4), (10**6, 128)])
def test_the_timeout_is_rounded_down_to_one_of_the_adapter(timeout, steps):
    with merging(devargs=f"lro_timeout_usec={timeout}") as app:
        app.inject(stream([MSS] * 2))
        for _ in range(steps - 1):
            assert app.rx_count() == 0
            app.step()
        assert check_merges(app.receive(), stream([MSS] * 2)) == [2]


@pytest.mark.parametrize("conf, cause", [
    ({"rx_offloads": [*LRO, "SCATTER", "KEEP_CRC"]}, "turn KEEP_CRC or TCP_LRO off"),
    ({"rx_offloads": LRO}, "or enable scatter"),
    ({"rx_offloads": [*LRO, "SCATTER"], "rx": {"pool": "small"}}, "max_lro_pkt_size 16384 is more"),
    ({"rx_offloads": [*LRO, "SCATTER", "BUFFER_SPLIT"], "rx": {"split": [{"length": 121}, {}]}},
     "give that 122 bytes, not 121")])
def test_a_queue_that_cannot_merge_is_refused(conf, cause):
    with Puppet(OURS, "cx5") as app:
        app.make_pool(pool="small", size=63, room=256)
        with pytest.raises(Refused) as refusal:
            app.prepare(max_lro=16384, **conf)
        assert refusal.value.errno == errno.EINVAL
        logs.assert_messages(app.log, [cause])


@pytest.mark.parametrize("nic", ["cx5,no-lro", "cx3"])
def test_only_an_adapter_with_lro_offers_it(nic):
    with Puppet(OURS, nic, devargs=PATIENT) as app:
        assert app.refusal("configure", rx_offloads=LRO) == errno.EINVAL


def test_no_tcp_timestamp_passes_for_the_time_of_arrival():
    with merging(offloads=["TIMESTAMP"]) as app:
        before = app.read_clock()
        app.inject([*stream([MSS] * 2), *stream([MSS]), *stream([MSS] * 2, timestamps=False)])
        both, lone, without = (packet.timestamp for packet in app.receive())
        assert both is lone is None and before < without <= app.read_clock()


@contextlib.contextmanager
def two_of_three(driver=OURS, nic="cx5", devargs=""):
    """Queues 0 and 1 have LRO, and queue 2 has room for no merged packet."""
    with Puppet(driver, nic, devargs=devargs) as app:
        app.configure(rx_queues=3, rss_types=RSS_ALL, max_lro=8192)
        for queue in range(3):
            app.rx_setup(queue=queue, offloads=[*LRO, "SCATTER"] if queue < 2 else [])
        app.tx_setup()
        app.start()
        yield app
        assert app.stats()["ierrors"] == 0


def spread(app):
    """For each queue that gets some of several streams, whether it merges them."""
    streams = [pushed(stream([MSS] * 3, port=port, version=version))
               for port in range(1000, 1004) for version in (4, 6)]
    app.inject(itertools.chain(*streams))
    return {queue: any("LRO" in packet.flags for packet in packets)
            for queue in range(3) if (packets := app.receive(queue=queue))}


def set_table(app, *queues):
    app.set_reta(table=list(queues) * (app.info()["reta_size"] // len(queues)))


@ours_on("cx5")
def test_a_table_merges_only_while_all_its_queues_do(driver, nic):
    with two_of_three(driver, nic, PATIENT) as app:
        assert not any(spread(app).values())
        set_table(app, 0, 1)
        assert spread(app) == {0: True, 1: True}
        app.set_rss(types=RSS_ALL, key=bytes(range(40)))
        assert spread(app) == {0: True, 1: True}
        set_table(app, 0, 2)
        assert spread(app) == {0: False, 2: False}
        for offloads in [*LRO, "SCATTER"], []:
            app.rx_stop(queue=2)
            app.rx_setup(queue=2, offloads=offloads)
            app.rx_start(queue=2)
            assert spread(app) == {0: bool(offloads), 2: bool(offloads)}


@pytest.mark.parametrize("old, new", [(0, 2), (2, 0)])
@pytest.mark.parametrize("count", [1, "all"])
def test_no_failing_command_lets_a_merged_packet_reach_a_queue_without_lro(old, new, count):
    frames = [*map(bytes, stream([MSS] * 2) + stream([MSS] * 2, version=6))]
    with two_of_three() as app:
        for at in itertools.count(1):
            set_table(app, old)
            app.fault(spec=f"command,only=modify,at={at},count={count}")
            with contextlib.suppress(Refused):
                set_table(app, new)
                break
            app.clear_faults()
            app.inject(frames)
            with_lro, without = app.frames(queue=0), app.frames(queue=2)
            assert without == frames if without else len(with_lro) >= 2
            assert count == "all" or len(with_lro) == (2 if old == 0 else 0)
        app.clear_faults()
        assert at > 3 and spread(app) == {new: new == 0}


def test_a_rule_merges_by_its_own_queues_and_marks_the_packet():
    with two_of_three() as app:
        for port, fate in enumerate([to_queue(1), to_queue(2), rss([0, 1]), rss([0, 2])]):
            app.flow_create(pattern=[item("ETH", dst=MAC), item("IPV4"), item("TCP", sport=port)],
                            actions=[mark(40 + port), fate])
            segments = stream([MSS] * 2, port=port)
            app.inject(segments)
            packets = [packet for queue in range(3) for packet in app.receive(queue=queue)]
            assert check_merges(packets, segments) == ([1, 1] if port % 2 else [2])
            assert {packet.mark for packet in packets} == {40 + port}


@pytest.mark.parametrize("path", ["scatter", "shared", "striding", "mbuf-strides"])
def test_a_queue_that_stops_or_fails_in_a_session_goes_on_afterwards(path):
    def fail():
        app.fault(spec="rx-error")
        app.inject([udp()])

    with merging(path, devargs=PATIENT) as app:
        for interrupt in (lambda: (app.rx_stop(), app.rx_start()),
                          lambda: (app.stop(), app.start()), fail):
            app.inject(stream([MSS] * 2))
            interrupt()
            assert [app.receive() for _ in range(3)] == [[]] * 3
            assert merges(app, pushed(stream([MSS] * 3))) == [3]
        assert app.stats()["ierrors"] == 1


@pytest.mark.parametrize("srq", ["cyclic", "list"])
def test_a_session_holds_up_no_other_member_of_its_ring(srq):
    others = [udp(seed=seed, dst="02:00:00:ff:5e:01") for seed in range(3)]
    segments = pushed(stream([MSS] * 3))
    with Puppet(OURS, "cx5",
                devices=harness.mlxring_members(2, devargs=f"srq={srq},{PATIENT}")) as app:
        for port in range(2):
            app.run(port, rx_offloads=[*LRO, "SCATTER"], max_lro=8192, rx={"share_group": 1})
        app.inject([*segments[:2], *others])
        assert app.frames() == others
        app.inject(segments[2:])
        assert check_merges(app.receive(), segments) == [3]


@pytest.mark.parametrize("path", ["scatter", "shared", "striding", "mbuf-strides"])
def test_a_stop_counts_the_packet_of_an_open_session(path):
    """A stepped model takes one step while the driver sleeps, and this timeout lasts two."""
    with merging(path, devargs="lro_timeout_usec=16") as app:
        for count, (stop, start) in enumerate([(app.stop, app.start), (app.rx_stop, app.rx_start)]):
            app.inject(stream([MSS] * 2))
            assert app.rx_count() == 0
            stop()
            start()
            arrived = app.receive()  # A shared ring keeps its packets while one member stops.
            assert app.xstats()["rx_stop_dropped_packets"] + len(arrived) == count + 1


@pytest.mark.hugepages
@needs_admin
def test_a_secondary_mends_what_it_receives(processes):
    with processes.primary(OURS, "cx5", devargs=STRIDING) as primary, processes.secondary() as app:
        primary.run(rx_offloads=[*LRO, "SCATTER"], max_lro=16384)
        primary.inject(stream([MSS] * 5))
        assert check_merges(app.receive(), stream([MSS] * 5)) == [5]
