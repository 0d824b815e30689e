# SPDX-License-Identifier: BSD-3-Clause
"""The manual's keys, values and defaults, against what a probe does with them."""

import contextlib
import re

import pytest

from support import harness, pages, streams
from support.harness import MLXRING
from support.ports import STRIDING
from support.puppet import MAC, Puppet, Refused

KEYS = {pages.spans(row["Key"])[0]: row for row in pages.rows("doc/guide/devargs.md", "Key")}
DEFAULTS = {key: row["Default"].strip("`") for key, row in KEYS.items()
            if row["Default"].startswith("`")}
OTHER_KEYS = {key: row["Here"] for row in pages.rows("doc/guide/devargs.md", "Stock key")
              for key in pages.spans(row["Stock key"])}
SERVED = [pair for row in pages.rows("doc/guide/devargs.md", "Served only as")
          for pair in pages.spans(row["Served only as"])]
POLICIES = [pages.spans(row["Policy"])[0] for row in pages.rows("doc/guide/memory.md", "Policy")]


@pytest.fixture(scope="module")
def app():
    """Without hugepages, where the policy eal differs from huge."""
    eal = [*harness.eal_args(huge=False), *MLXRING.load_args]
    with Puppet(MLXRING, "cx5,fcs-or-decap", "cx3,ports=2", devices=[], eal=eal,
                compress="full") as puppet:
        puppet.make_pool(size=8191)
        yield puppet


@contextlib.contextmanager
def probed(app, *devargs):
    app.probe(device=",".join(["net_mlxring0", *filter(None, devargs)]))
    try:
        yield
    finally:
        app.stop()
        app.remove()


def complaints(app, devargs, descs=None):
    """What a probe logs, and with descs the set-up of the queues too."""
    start = len(app.log)
    with contextlib.suppress(Refused), probed(app, devargs):
        if descs:
            app.prepare(rx={"descs": descs})
    return app.log[start:]


def is_known(app, key):
    """No key takes an empty value, so the probe ends in the parser."""
    log = complaints(app, f"{key}=")
    assert f'unknown devarg "{key}"' in log or f"for devarg {key};" in log
    return "unknown devarg" not in log


def test_the_page_has_the_parsers_keys(app):
    (source,) = (harness.ROOT / "drivers").rglob("devarg_keys.c")
    listed = {*KEYS, *OTHER_KEYS, *(pair.split("=")[0] for pair in SERVED)}
    words = {*listed, *re.findall(r"\b[a-z]\w+", source.read_text())}
    assert {word for word in words if is_known(app, word)} == listed
    assert set(KEYS) <= set(re.findall(r"(\w+)=<", complaints(app, "help=1"))) <= listed


def test_the_stock_drivers_keys_fare_as_the_page_says(app):
    for key, fate in OTHER_KEYS.items():
        log = complaints(app, f"iface=sim0,{key}=1")
        assert "devarg" not in log, key
        assert ("ignoring" in log) == (fate.startswith("Ignored") and key != "driver"), key
    for pair in SERVED:
        key, _, value = pair.partition("=")
        if value:
            assert "devarg" not in complaints(app, f"iface=sim0,{pair}"), pair
        other = {"class": "vdpa", "dv_flow_en": 2, "txq_inline_min": 256, "tx_pp": -1}.get(key, 1)
        if key != "vf_nl_en":
            assert f"devarg {key} asks for" in complaints(app, f"{key}={other}"), pair


def values_of(cell):
    """Values that the cell allows, and some just outside."""
    if cell in ("A switch", "0 or more"):
        return [0, 1, 2, *["off", "on"] * (cell == "A switch")], [-1, "1x"]
    if bounds := re.match(r"(-?\d+) to (\d+)", cell):
        least, most = map(int, bounds.groups())
        return [least, most], [least - 1, most + 1]
    named = POLICIES if cell == "A policy" else pages.spans(cell)
    # The suffix spoils an address or a choice, and makes a name too long.
    return named, [value + "x" * 64 for value in named]


@pytest.mark.parametrize("key", KEYS)
def test_the_listed_values_are_taken(app, key):
    good, bad = values_of(KEYS[key]["Values"])
    assert good
    for value in good + bad:
        if "else replaced" in KEYS[key]["Values"]:
            log = complaints(app, f"iface=sim0,{STRIDING},{key}={value}", descs=1024)
            assert (f"takes {key}=" in log) == (value in bad), value
            assert "devarg" not in log
        else:
            log = complaints(app, f"{key}={value}")
            assert (f'bad value "{value}" for devarg {key};' in log) == (value in bad), value
            assert value in bad or "devarg " not in log, value


def frames(lengths):
    header = bytes.fromhex(MAC.replace(":", "")) * 2 + b"\x88\xb5"
    return [header.ljust(length, b"\0") for length in lengths]


def counted(app, counter, lengths, **conf):
    """How much a counter of the model grows while frames of these lengths go round."""
    app.run(**conf)
    before = app.model_counters()[counter]
    assert app.send(frames(lengths)) == len(lengths)
    assert app.frames() == frames(lengths)
    return app.model_counters()[counter] - before


def rx_mode(app, **conf):
    app.run(**conf)
    return app.rx_info()["mode"]


def tx_mode(app):
    app.run()
    return app.tx_info()["mode"]


def attached(app, length):
    app.run()
    app.inject(frames([length]))
    assert app.hold() == 1
    (packet,) = app.held()
    app.release()
    return packet["external"]


def xstat(app, name):
    app.run()
    return app.xstats()[f"mlxring_{name}"]


def inlined_at(app, length):
    return counted(app, "tx_inlined", [length] * 4)


def merged_in_one_step(app):
    app.run(rx_offloads=["TCP_LRO", "SCATTER"], max_lro=4096)
    app.inject(streams.stream([streams.MSS] * 2))
    return len(app.receive())


def duplicates_taken(app):
    app.run()
    taken = []
    with contextlib.suppress(Refused):
        for _ in range(2):
            taken.append(app.flow_create(group=1, pattern=[], actions=[{"type": "DROP"}]))
    return len(taken)


def hairpinned_at_once(app):
    app.configure()
    for tx in (False, True):
        app.hairpin_setup(tx=tx)
    app.start()
    app.flow_create(pattern=[], actions=[{"type": "QUEUE", "index": 0}])
    before = app.model_counters()["tx_frames"]
    app.inject(frames([1500] * 50))
    return app.model_counters()["tx_frames"] - before


# For each key: the devargs that it needs, and what shows its value. A threshold shows in whether a
# port or a frame of size n passes it.
EFFECTS = {
    "port": ("ibdev=mlx4_1", lambda app, _: app.address()),
    "rx_vec_en": ("", lambda app, _: rx_mode(app)),
    "rx_prefetch": ("", lambda app, _: (app.run(), app.prefetches())[1]),
    "rx_mbuf_strides": ("", lambda app, _: rx_mode(app, mtu=9000, rx_offloads=["SCATTER"])),
    "rxq_pkt_pad_en": ("", lambda app, _: counted(app, "dma_write_bytes", [65])),
    "lro_timeout_usec": ("", lambda app, _: merged_in_one_step(app)),
    "srq": ("", lambda app, _: app.info()["rx_segments"]),
    "txq_mpw_en": ("", lambda app, _: tx_mode(app)),
    "txqs_min_inline": ("", lambda app, n: counted(app, "tx_inlined", [64], tx_queues=n)),
    "txq_inline_max": ("txqs_min_inline=0,txq_mpw_en=0", inlined_at),
    "txq_inline_mpw": ("txqs_min_inline=0", inlined_at),
    "txq_inline_min": ("", lambda app, _: inlined_at(app, 1000)),
    "mprq_en": ("rxqs_min_mprq=1", lambda app, _: rx_mode(app)),
    "rxqs_min_mprq": ("mprq_en=1", lambda app, n: rx_mode(app, rx_queues=n)),
    # A queue strides only if it has more descriptors than a buffer has strides.
    "mprq_log_stride_num": (STRIDING, lambda app, n: rx_mode(app, rx={"descs": 1 << n})),
    "mprq_log_stride_size": (STRIDING, lambda app, _: xstat(app, "packet_registered_bytes") >> 20),
    "mprq_max_memcpy_len": (STRIDING, attached),
    "allow_duplicate_pattern": ("", lambda app, _: duplicates_taken(app)),
    "decap_en": ("", lambda app, _: app.info()["rx_offloads"]),
    "hp_buf_log_sz": ("", lambda app, _: hairpinned_at_once(app)),
    "alloc": ("", lambda app, _: xstat(app, "segments")),
}
OTHER_VALUES = {"cyclic": "list", "eal": "prefer_huge"}


# Only a record of the commands shows a doorbell's page; see test/driver/features/test_tuning.py.
@pytest.mark.parametrize("key", [key for key in DEFAULTS if key != "sq_db_nc"])
def test_the_listed_defaults_hold(app, key):
    """Leaving the key out has the effect of the page's default, and not that of the next value."""
    if key == "rx_vec_en" and not harness.have_avx2():
        pytest.skip("without AVX2 both values give the scalar path")
    needs, effect = EFFECTS[key]
    default = DEFAULTS[key]
    if default in OTHER_VALUES:
        other, sizes = OTHER_VALUES[default], [None]
    elif key == "lro_timeout_usec":
        other, sizes = 16, [None]  # the adapter's next period
    elif KEYS[key]["Values"] == "A switch":
        other, sizes = 1 - int(default), [None]
    else:
        other, sizes = int(default) + 1, range(int(default) - 1, int(default) + 2)

    def effects_of(devarg):
        effects = []
        for size in sizes:
            with probed(app, "" if "ibdev" in needs else "iface=sim0", needs, devarg):
                effects.append(effect(app, size))
        return effects

    assert effects_of("") == effects_of(f"{key}={default}") != effects_of(f"{key}={other}")
