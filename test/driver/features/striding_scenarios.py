# SPDX-License-Identifier: BSD-3-Clause
"""Scenarios on a striding queue, which test/stress runs under sanitizers too."""

import contextlib
import random

from support import harness
from support.frames import ether
from support.ports import OURS, STOCK, STRIDING
from support.puppet import Puppet

# 8 strides of 2 KiB: a ring of 16 descriptors has 2 WQEs, and 8 buffers.
SMALL = "mprq_log_stride_num=3"
HEADROOM = 128
HEADER = bytes(ether())


def frames_of(lengths, rng=random.Random(1)):
    return [HEADER + rng.randbytes(length - len(HEADER)) for length in lengths]


@contextlib.contextmanager
def striding(devargs="", driver=OURS, nic="cx5", compress="mixed", descs=256,
             build=harness.PLAIN, **conf):
    devargs = ",".join(filter(None, [STRIDING, devargs, "rx_vec_en=0" * (driver is STOCK)]))
    with Puppet(driver, nic, devargs=devargs, compress=compress, build=build) as app:
        app.run(rx={"descs": descs}, **conf)
        assert app.rx_info()["mode"] == ("Multi-Packet RQ" if driver is STOCK else "Striding RQ")
        yield app


def echo(app, frames):
    app.inject(frames)
    assert app.frames(burst=7) == frames


def hold(app, frames):
    app.inject(frames)
    app.hold()


def held(app, key="data"):
    return [bytes.fromhex(each[key]) if key == "data" else each[key] for each in app.held()]


def lengths_around_a_stride_for_many_laps(driver, nic, compress, offloads, build=harness.PLAIN):
    edges = [strides * 256 - room + step
             for strides in (1, 2, 5) for room in (0, HEADROOM) for step in (-1, 0, 1)]
    rng = random.Random(2)
    with striding("mprq_log_stride_size=8", driver, nic, compress, 1024 if nic == "cx4lx" else 256,
                  build, rx_offloads=offloads) as app:
        total = 0
        for _ in range(40):
            frames = frames_of(rng.choices([60, *edges], k=25))
            echo(app, frames)
            total += sum(map(len, frames))
        stats = app.stats()
        assert (stats["ipackets"], stats["ibytes"], stats["ierrors"]) == (1000, total, 0)


def mbufs_outlive_their_queue_and_port(huge, build=harness.PLAIN):
    def life():
        app.probe(device=OURS.device(0, f"{STRIDING},{SMALL}"))
        app.run(rx={"descs": 32})
        frames = []
        for restart in [(app.rx_stop, app.rx_start), (app.stop, app.start), (app.stop, app.remove)]:
            frames += frames_of([900] * 11)
            hold(app, frames[-11:])
            for step in restart:
                step()
        assert app.model_objects() == 0
        assert held(app) == frames and all(held(app, "external"))
        holding = app.heap_in_use()
        app.release()
        assert app.mbufs_in_use() == 0
        return holding, app.heap_in_use()

    with Puppet(OURS, "cx5", devices=[], build=build,
                eal=[*harness.eal_args(huge=huge), *OURS.load_args]) as app:
        app.make_pool()
        holding, after = life()
        assert holding - after > 2 * 16 * 8 * 2048  # two queues' buffers
        assert life()[1] == after


def impossible_completions_deliver_nothing(build=harness.PLAIN):
    """Each case rewrites the second CQE by offset, and gives the frames that arrive and count."""
    count, syndrome, op_own = 44, 55, 63
    goes_on, restarts = ([0, 2], 1), ([0], 2)
    cases = [({count: "00010801"}, goes_on),  # longer than its stride
             ({count: "00010000"}, goes_on),
             ({op_own: "e0", syndrome: "01"}, goes_on),  # a length error
             ({count: "00000100"}, restarts),  # no strides
             ({count: "00400100"}, restarts),  # more than are left
             ({count: "bfff0000"}, restarts),  # the same for a filler
             ({op_own: "e0", syndrome: "04"}, ([0], 2)),  # a protection error, and the next frame
             ({op_own: "2c", count: "7fffffff"}, restarts)]  # a block longer than the CQ
    frames = frames_of([256] * 3)
    with striding(compress="off", build=build) as app:
        for patches, (arriving, errors) in cases:
            app.inject(frames)
            for offset, text in patches.items():
                app.patch_cq(offset=64 + offset, bytes=text)
            assert app.frames() + app.frames() == [frames[index] for index in arriving]
            assert app.stats()["ierrors"] == errors
            app.inject(frames)
            assert app.frames() == frames
            app.stop()
            app.reset_stats()
            app.start()
        echo(app, frames)
