# SPDX-License-Identifier: BSD-3-Clause
"""A stop loses no packet without counting it, and no object that the adapter refuses to destroy."""

import errno

import pytest

from support import harness
from support.frames import udp, with_tag
from support.offloads import CHECKSUMS, large_send
from support.ports import OURS, RX_PATHS, STRIDING, ours_on
from support.puppet import Puppet, Refused, mbuf

FRAMES = [udp(64 + seed, seed) for seed in range(100)]
OTHER_MEMBER = "02:00:00:ff:5e:01"


def sent(app):
    stats = app.stats()
    return stats["opackets"], stats["obytes"], stats["oerrors"]


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("call", ["stop", "tx_stop"])
def test_a_stop_waits_for_an_adapter_that_is_behind(driver, nic, call):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="stall,ms=20")
        app.step()
        assert app.send(FRAMES) == len(FRAMES)
        app.call(call)
        assert app.model_counters()["tx_frames"] == len(FRAMES)
        assert sent(app) == (len(FRAMES), sum(map(len, FRAMES)), 0)


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", "txqs_min_inline=0"), ("cx4lx", ""),
                                          ("cx3", "")])
def test_what_a_stalled_adapter_never_sent_counts_only_as_errors(nic, devargs):
    vlan = ["VLAN_INSERT"] * (nic != "cx3")
    lost = [*FRAMES[:40], mbuf(udp(300), [50]), large_send(4, 5000, 1000)[0],
            mbuf(udp(), flags=["VLAN"] * len(vlan), vlan_tci=5), udp()[:15 if nic == "cx3" else 30]]
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(tx_offloads=[*CHECKSUMS, "TCP_TSO", *vlan])
        app.send(FRAMES[:5])
        # Beyond the stop's wait. mlx4 has no counter to ask, so it must be back for the flush.
        app.fault(spec="stall,passes=160" if nic == "cx3" else "stall")
        app.step()
        assert app.send(lost) == len(lost)
        app.stop()
        assert app.model_counters()["tx_frames"] == 5
        assert sent(app) == (5, sum(map(len, FRAMES[:5])), len(lost))
        assert app.mbufs_in_use() == 0 and "net_mlxring:" not in app.log


@ours_on("cx5", "cx3")
def test_a_loss_after_a_reset_of_the_counts_leaves_them_at_zero(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="tx-error")
        app.send(FRAMES[:10])
        app.reset_stats()
        harness.wait_for(lambda: app.send(FRAMES[:1]), "the queue to take frames")
        assert sent(app) == (1, len(FRAMES[0]), 10)


@pytest.mark.parametrize("devargs", ["", "txqs_min_inline=0"])
def test_an_sq_that_fails_silently_is_noticed_and_counted_exactly(devargs):
    with Puppet(OURS, "cx5", devargs=devargs) as app:
        app.run()
        app.send(FRAMES[:20])
        app.send(FRAMES[:1], step=False)
        app.fault(spec="tx-queue-error")
        app.step()
        harness.wait_for(lambda: app.send([]) == 0 and "restarting it" in app.log, "the event")
        left = app.model_counters()["tx_frames"]
        assert sent(app) == (left, sum(map(len, (FRAMES[:20] + FRAMES)[:left])), 21 - left)


def test_a_full_sq_in_error_recovers_without_its_event():
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.tx_stop()
        # The subscription follows the creation of the CQ and the SQ.
        app.fault(spec="command,only=create,at=3")
        app.tx_start()
        app.fault(spec="tx-queue-error")
        app.step()
        harness.wait_for(lambda: app.send(FRAMES[:32]) and app.frames(), "the queue to recover")
        assert app.stats()["opackets"] == app.model_counters()["tx_frames"]


@pytest.mark.parametrize("compress", ["off", "full"])
def test_fillers_are_not_counted_as_waiting_frames(compress):
    devargs = f"{STRIDING},mprq_log_stride_size=9,mprq_log_stride_num=5"
    with Puppet(OURS, "cx5", devargs=devargs, compress=compress) as app:
        app.run(rx={"descs": 1024})
        for call in "rx_stop", "stop":
            app.reset_xstats()
            app.inject([udp(1400)] * 103)
            assert len(app.frames(count=3)) == 3 and app.rx_count() == 100
            app.call(call)
            assert app.xstats()["rx_stop_dropped_packets"] == 100
            if call == "rx_stop":
                app.rx_start()


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", "srq=list"), ("cx3", "srq=list")])
@pytest.mark.parametrize("polled", [True, False])
def test_a_members_waiting_frames_count_for_that_member(nic, devargs, polled):
    with Puppet(OURS, nic, devices=harness.mlxring_members(2, devargs=devargs)) as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1})
        app.inject([*FRAMES, *[udp(dst=OTHER_MEMBER)] * 7])
        app.stop()
        if polled:
            assert app.frames(port=1, burst=256) == [udp(dst=OTHER_MEMBER)] * 7
            assert app.xstats()["rx_stop_dropped_packets"] == len(FRAMES)
        app.stop(port=1)
        assert [app.xstats(port=port)["rx_stop_dropped_packets"] for port in range(2)] == [
            len(FRAMES), 0 if polled else 7]
        assert [app.stats(port=port)["ierrors"] for port in range(2)] == [0, 0]


@pytest.mark.parametrize("nic, devargs, queue", [*RX_PATHS, ("cx5", STRIDING, {"descs": 1024})])
def test_what_a_stop_could_not_destroy_goes_with_the_next_start_or_close(nic, devargs, queue):
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(rx=queue)
        app.stop()
        stopped = app.model_objects()
        for at in range(1, 1000):
            app.prepare(rx=queue) if at % 2 else None
            app.start()
            app.send(FRAMES)
            assert app.frames() == FRAMES
            app.fault(spec=f"command,only=destroy,errno=EBUSY,at={at},count=all")
            try:
                app.stop()
                break
            except Refused:
                pass
            finally:
                app.clear_faults()
        assert at > 4 and app.mbufs_in_use() == 0
        app.start()
        app.stop()
        assert app.model_objects() == stopped
        app.start()
        app.fault(spec="command,only=destroy,errno=EBUSY,count=all")
        app.refusal("stop")
        app.clear_faults()
        app.remove()
        assert app.mbufs_in_use() == 0 and app.model_objects() == 0


@ours_on("cx5", "cx3")
def test_a_pool_can_be_freed_after_a_stop_that_the_adapter_refused(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.send(FRAMES)
        app.fault(spec="command,errno=EBUSY,count=all")
        app.refusal("stop")
        app.clear_faults()
        app.free_pool()
        app.make_pool()
        app.run()
        app.send(FRAMES)
        assert app.frames() == FRAMES
        app.stop()
        assert app.mbufs_in_use() == 0


@pytest.mark.parametrize("conf, queue, again, error", [
    ({"rx_interrupts": True}, {}, {}, errno.EBUSY),
    ({}, {"share_group": 1}, {"share_group": 1}, errno.EBUSY),
    ({}, {}, {"pool": "small"}, errno.EINVAL)])
def test_the_old_rx_queue_lives_on_after_a_refused_set_up(conf, queue, again, error):
    with Puppet(OURS, "cx5") as app:
        app.make_pool(pool="small", room=256)
        app.run(rx=queue, **conf)
        app.rx_stop()
        assert app.refusal("rx_setup", **again) == error
        assert app.frames() == []
        app.rx_start()
        app.inject(FRAMES)
        assert app.frames() == FRAMES


def test_a_failed_change_of_vlan_stripping_changes_no_queue():
    frames = [with_tag(frame, 5) for frame in FRAMES]
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=4, rss_types=app.info()["rss_types"])
        for spec in "at=2", "at=4", "at=3,count=2":
            app.fault(spec=f"command,only=modify,{spec}")
            app.refusal("set_vlan_offload", mask=1)
            for queue in range(4):
                app.frames(queue=queue)
            app.inject(frames)
            received = [frame for queue in range(4) for frame in app.frames(queue=queue)]
            assert sorted(received) == sorted(frames)


@pytest.mark.parametrize("reset", [False, True])
def test_a_queue_that_ethdev_has_released_keeps_its_counts_until_a_reset(reset):
    """ethdev releases the old queue before it finds that the new one's offloads do not exist."""
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.send(FRAMES)
        assert app.frames() == FRAMES
        app.rx_stop()
        app.tx_stop()
        expected = app.stats()
        assert expected["ipackets"] == expected["opackets"] == len(FRAMES)
        assert app.refusal("rx_setup", offloads=["SCTP_CKSUM"]) == errno.EINVAL
        assert app.refusal("tx_setup", offloads=["SCTP_CKSUM"]) == errno.EINVAL
        assert app.stats() == expected
        assert app.xstats()["rx_q0_packets"] == app.xstats()["tx_q0_packets"] == len(FRAMES)
        if reset:
            app.reset_stats()
            expected = dict.fromkeys(expected, 0)
        app.stop()
        assert app.stats() == expected


def test_a_released_queue_that_comes_back_has_followed_the_ports_vlan_stripping():
    frame = with_tag(udp(), 5)
    with Puppet(OURS, "cx5") as app:
        app.make_pool(pool="small", room=256)
        app.run(rx_offloads=["VLAN_STRIP"])
        app.strip_on_queue()
        app.rx_stop()
        app.refusal("rx_setup", offloads=["SCTP_CKSUM"])
        app.set_vlan_offload(mask=0)
        app.refusal("rx_setup", pool="small")
        app.rx_start()
        app.inject([frame])
        assert app.frames() == [frame]
