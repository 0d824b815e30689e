# SPDX-License-Identifier: BSD-3-Clause
"""The stock devargs that change how the adapter is used: padding, least inlining and doorbells."""

import random

import pytest

from driver.features.secondary_scenarios import FRAMES, assert_loops
from support import harness, logs, recordings
from support.frames import udp, with_tag
from support.kernel_view import needs_admin
from support.ports import OURS, STOCK, STRIDING, on
from support.puppet import Puppet, Refused, mbuf

PAD = "rxq_pkt_pad_en=1"
PADDING = b"\xdd" * 4  # the model's
ATTACHED = f"{STRIDING},mprq_max_memcpy_len=0"
WRITE_COMBINING, UNCACHED = 0, 1


def is_padded(app, length, port=0):
    app.inject([udp(length)])
    (packet,) = app.receive(port=port)
    assert packet.data == udp(length)
    return packet.trailer == PADDING


@on("cx5", "cx4lx")
@pytest.mark.parametrize("devargs", ["", PAD])
def test_frames_are_padded_on_request(driver, nic, devargs):
    with Puppet(driver, nic, devargs=devargs) as app:
        app.run()
        assert [is_padded(app, length) for length in (65, 124, 128, 1514)] == [
            devargs == PAD, devargs == PAD, False, devargs == PAD]


@pytest.mark.parametrize("driver, devargs, queue", [
    (STOCK, "dv_flow_en=0", {}), (STOCK, ATTACHED, {}), (STOCK, f"{ATTACHED},dv_flow_en=0", {}),
    (STOCK, "", {"share_group": 1}), (OURS, ATTACHED, {}), (OURS, "", {"share_group": 1}),
    (OURS, "srq=list", {"share_group": 1})])
def test_every_kind_of_ring_is_padded(driver, devargs, queue):
    with Puppet(driver, "cx5", devargs=f"{PAD},{devargs}".rstrip(",")) as app:
        app.run(rx=queue)
        assert is_padded(app, 200)


def test_padding_stays_within_a_frames_strides():
    frames = [udp(length, length) for length in range(60, 400)]
    with Puppet(OURS, "cx5", devargs=f"{PAD},{ATTACHED},mprq_log_stride_size=8") as app:
        app.run(rx={"descs": 2048})
        app.inject(frames)
        assert app.frames() == frames


@pytest.mark.parametrize("room, padded", [(1536, True), (1530, False), (1540, False)])
def test_a_buffer_that_ends_inside_a_line_is_not_padded(room, padded):
    with Puppet(OURS, "cx5", devargs=PAD) as app:
        app.make_pool(pool="odd", room=room)
        app.run(rx={"pool": "odd"})
        assert is_padded(app, 200) == padded


@pytest.mark.parametrize("first, padded", [(128, True), (100, False)])
def test_padding_needs_every_part_of_a_split_to_end_with_a_line(first, padded):
    with Puppet(OURS, "cx5", devargs=PAD) as app:
        app.run(rx_offloads=["BUFFER_SPLIT", "SCATTER"],
                rx={"split": [{"pool": "default", "length": first}, {"pool": "default"}]})
        assert [is_padded(app, length) for length in (90, 300)] == [padded, padded]


def test_a_share_group_agrees_on_padding():
    first, second = harness.mlxring_members(2)
    with Puppet(OURS, "cx5", devices=[f"{first},{PAD}", second]) as app:
        app.prepare(port=0, rx={"share_group": 1})
        with pytest.raises(Refused):
            app.prepare(port=1, rx={"share_group": 1})
        logs.assert_messages(app.log, ["rxq_pkt_pad_en is 0, not 1"])


def test_mlx4_has_none_of_this():
    with Puppet(OURS, "cx3", devargs=f"{PAD},txq_inline_min=100,sq_db_nc=1") as app:
        app.run()
        assert not is_padded(app, 200)
        assert_loops(app, app)


def cost(app, packet, frame):
    """How many reads the adapter needs for a frame, and whether it found any of it inlined."""
    before = app.model_counters()
    assert app.send([packet]) == 1 and app.frames() == [frame]
    after = app.model_counters()
    return [after[name] - before[name] for name in ("dma_reads", "tx_inlined")]


@on("cx5", "cx4lx")
@pytest.mark.parametrize("asked, least", [(1, 18), (22, 22), (100, 100), (255, 255)])
def test_the_start_of_every_packet_is_inlined(driver, nic, asked, least):
    """A first segment of that length costs the adapter no read, and a long one does."""
    frame = udp(1000)
    with Puppet(driver, nic, devargs=f"txq_inline_min={asked},txq_inline_max=700") as app:
        app.run(tx_offloads=["MULTI_SEGS"])
        reads, inlined = cost(app, frame, frame)
        assert inlined == 1
        assert cost(app, mbuf(frame, [least]), frame) == [reads, 1]
        assert cost(app, mbuf(frame, [900]), frame) == [reads + 1, 1]


@pytest.mark.parametrize("whole", ["", ",txqs_min_inline=0,txq_inline_max=700"])
@pytest.mark.parametrize("least", [1, 22, 82, 83, 150, 255])
def test_least_inlining_meets_the_end_of_the_ring_everywhere(least, whole):
    rng = random.Random(least)
    frames = [udp(1514)[:length] for length in [*range(18, 100), *range(240, 270), 701, 1514]]
    with Puppet(OURS, "cx5", devargs=f"txq_inline_min={least}{whole}") as app:
        app.run(tx_offloads=["VLAN_INSERT", "MULTI_SEGS"], tx={"descs": 64})
        total = 0
        for _ in range(60):
            tagging = rng.choice([0, 0.3, 1])
            burst = [(frame, rng.random() < tagging)
                     for frame in rng.choices(frames, k=rng.choice([1, 5, 13]))]
            assert app.send([mbuf(frame, [9] * (rng.random() < 0.1), flags=["VLAN"] * tagged,
                                  vlan_tci=7) for frame, tagged in burst]) == len(burst)
            assert app.frames() == [with_tag(frame, 7) if tagged else frame
                                    for frame, tagged in burst]
            total += len(burst)
        assert app.model_counters()["tx_inlined"] == total
        app.stop()
        assert app.mbufs_in_use() == 0


@pytest.mark.parametrize("least", [1, 22, 150, 255])
def test_the_advertised_limits_allow_for_least_inlining(least):
    frame = udp(1514)
    with Puppet(OURS, "cx5", devargs=f"txq_inline_min={least},txqs_min_inline=0") as app:
        app.run(tx_offloads=["MULTI_SEGS"], tx={"descs": app.limits()["tx_descs"]})
        segments = app.info()["tx_segments"]
        assert app.send([mbuf(frame, range(300, 300 + segments - 1))]) == 1
        assert app.frames() == [frame]


def pages_of_sqs(file):
    """The type of each SQ's doorbell page, in the order of the SQs' creation."""
    calls = recordings.read(file)
    types = {call["out"]["page_id"]: call["in"].get("type", 0)
             for call in recordings.named(calls, "UAR_OBJ_ALLOC") if call["errno"] == 0}
    return [types[call["in"]["wq.uar_page"]] for call in recordings.named(calls, "CREATE_SQ")]


@on("cx5")
@pytest.mark.parametrize("devargs, page", [
    ("", WRITE_COMBINING), ("sq_db_nc=0", WRITE_COMBINING), ("sq_db_nc=1", UNCACHED),
    ("tx_db_nc=1", UNCACHED), ("sq_db_nc=2", WRITE_COMBINING)])
def test_the_doorbell_mode_chooses_the_page(driver, nic, devargs, page, tmp_path):
    with Puppet(driver, nic, devargs=devargs, record=tmp_path / "calls") as app:
        app.run()
        for count in (1, 64, 64, 63, 128):
            assert app.send([udp(64)] * count) == count
            assert app.frames() == [udp(64)] * count
    assert pages_of_sqs(tmp_path / "calls") == [page]


@pytest.mark.parametrize("mode, expected", [
    (0, [True] * 5), (1, [False] * 5), (2, [True, True, True, False, False])])
def test_the_doorbell_mode_chooses_the_barrier(mode, expected):
    """A doorbell for no packets is a NOP's, for which the driver then waits."""
    with Puppet(OURS, "cx5", devargs=f"sq_db_nc={mode}") as app:
        app.run()
        for restart in (False, True, False):
            assert_loops(app, app)
            if restart:
                app.stop()
                app.start()
            assert [app.doorbell_flushes(packets=n) for n in (0, 1, 32, 64, 128)] == expected


@pytest.mark.parametrize("mode", [0, 2])
def test_a_host_without_write_combining_needs_no_barrier(mode, tmp_path):
    def probed(**model):
        return Puppet(OURS, "cx5", devargs=f"sq_db_nc={mode}", record=tmp_path / "calls", **model)

    with probed():
        calls = recordings.read(tmp_path / "calls")
    (page,) = [index for index, call in enumerate(calls) if call["call"] == "UAR_OBJ_ALLOC"
               and call["in"].get("type", 0) == WRITE_COMBINING]
    (tmp_path / "calls").unlink()
    with probed(faults=[f"command,at={page + 1}"]) as app:
        app.run()
        assert_loops(app, app)
        assert not app.doorbell_flushes(packets=1)
    assert pages_of_sqs(tmp_path / "calls") == [UNCACHED]


def assert_sends(primary, app, port):
    before = primary.model_counters()["tx_frames"]
    assert app.send(FRAMES, port=port) == len(FRAMES)
    primary.step()
    assert primary.model_counters()["tx_frames"] == before + len(FRAMES)


MODES = [1, 0, 2, 1]
DISAGREEING = [f"{device},sq_db_nc={mode}"
               for device, mode in zip(harness.mlxring_members(len(MODES)), MODES)]


def test_ports_of_one_adapter_each_have_their_doorbell_mode(tmp_path):
    with Puppet(OURS, "cx5", devices=DISAGREEING, record=tmp_path / "calls") as app:
        for port in range(len(MODES)):
            app.run(port=port)
            assert_sends(app, app, port)
        # libmlx5 has one uncached page for all, which must outlast the port that asked first.
        app.stop()
        app.remove()
        assert_sends(app, app, 3)
    assert pages_of_sqs(tmp_path / "calls") == [UNCACHED, *[WRITE_COMBINING] * 2, UNCACHED]


@pytest.mark.hugepages
@needs_admin
def test_a_secondary_rings_each_ports_own_page(processes):
    with processes.primary(OURS, "cx5", devices=DISAGREEING) as primary:
        for port in range(len(MODES)):
            primary.run(port=port)
        with processes.secondary() as app:
            for port in range(len(MODES)):
                assert_sends(primary, app, port)
                assert app.doorbell_flushes(port=port, packets=1) == (MODES[port] != 1)
