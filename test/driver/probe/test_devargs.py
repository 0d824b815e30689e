# SPDX-License-Identifier: BSD-3-Clause
"""Devargs as people type them, and policies that come from several places."""

import contextlib
import errno

import pytest

from support import harness
from support.harness import MLXRING, families
from support.puppet import Puppet
from support.testpmd import Testpmd


@contextlib.contextmanager
def unprobed(nic, **variables):
    eal = [*harness.eal_args(huge=False), *MLXRING.load_args]
    puppet = Puppet(MLXRING, nic, devices=[], eal=eal)
    puppet.command = ["env", *(f"{name}={value}" for name, value in variables.items()),
                      *puppet.command]
    with puppet:
        yield puppet


@pytest.fixture(scope="module")
def app():
    with unprobed("cx5") as puppet:
        puppet.make_pool()
        yield puppet


def effects(app, devargs):
    """The address, the paths in use, and which of two frames around 128 bytes are inlined."""
    app.probe(device=f"net_mlxring0,{devargs}")
    try:
        app.run()
        inlined = []
        for length in 128, 129:
            before = app.model_counters()["tx_inlined"]
            assert app.send([bytes(length)]) == 1 and app.frames() == []
            inlined.append(app.model_counters()["tx_inlined"] - before)
        return (app.address(), app.rx_info()["mode"], app.tx_info()["mode"], inlined,
                app.info()["rx_segments"])
    finally:
        app.stop()
        app.remove()


INLINING = "txqs_min_inline=0,txq_mpw_en=0"


@pytest.mark.parametrize("clean, spellings", [
    (f"{INLINING},txq_inline_max=128", [
        f"{INLINING},txq_inline_max=0x80", f"{INLINING},TXQ_INLINE_MAX=0X80,",
        " txqs_min_inline = 00 , txq_mpw_en=0,, txq_inline_max =128\r\n, "]),
    ("txq_mpw_en=0", [f"txq_mpw_en={word}" for word in ("false", "Off", "NO", "n", "0x0")]),
    ("srq=list", ["srq=LIST", "Srq= List"]),
    ("pci=0000:5e:00.0,port=1,mac=02:00:00:00:ab:cd", [
        "PCI=0000:5E:00.0, port=01, MAC=02:00:00:00:AB:CD", "iface= sim0 ,mac=02:00:00:00:ab:cd"]),
])
def test_a_spelling_has_the_effect_of_the_clean_one(app, clean, spellings):
    expected = effects(app, clean)
    assert expected != effects(app, "")
    for spelling in spellings:
        assert effects(app, spelling) == expected, spelling


def test_words_turn_a_switch_on(app):
    for word in "true", "On", "YES", "y", "0x1":
        assert effects(app, f"txq_mpw_en={word}") == effects(app, "txq_mpw_en=1"), word


@pytest.mark.parametrize("devargs, message", [
    ("txq_inline_max=0200", '"0200" for devarg txq_inline_max could be octal or decimal'),
    ("txqs_min_inline=08", "without the leading zero"),
    ("txq_inline_max=0x", 'bad value "0x"'),
    ("txq_inline_max=0x10000", 'bad value "0x10000"'),
    ("txq_inline_max=1 28", 'bad value "1 28"'),
    ("txq_inline_max=-1", 'bad value "-1"'),
    ("rx_vec_en=2", 'bad value "2"'),
    ("mprq_en=rx_vec_en=1", 'bad value "rx_vec_en=1" for devarg mprq_en'),
    ("port=1, PORT=1", "devarg port is repeated"),
    ("=1", 'unknown devarg ""'),
])
def test_what_has_no_one_meaning_is_refused(app, devargs, message):
    start = len(app.log)
    app.refusal("probe", device=f"net_mlxring0,{devargs}")
    assert message in app.log[start:]


@pytest.mark.parametrize("variables, same, other", [
    ({}, "alloc=eal", "alloc=anon"),
    ({"MLX_CQ_ALLOC_TYPE": "anon"}, "alloc=eal,alloc_cq=anon", "alloc=eal"),
    ({"MLX_MR_ALLOC_TYPE": "dmabuf"}, "alloc=eal", "alloc_db=anon"),
])
def test_a_later_port_may_name_the_policy_in_force(variables, same, other):
    with unprobed("cx3,ports=2", **variables) as app:
        assert app.probe(device="net_mlxring0,port=1") == 0
        app.refusal("probe", device=f"net_mlxring1,port=2,{other}")
        assert "give the first port the same alloc=" in app.log
        assert app.probe(device=f"net_mlxring1,port=2,{same}") == 1


def test_a_variable_that_the_adapter_cannot_follow_fails_the_probe():
    with unprobed("cx3", MLX_CQ_ALLOC_TYPE="dmabuf") as app:
        app.refusal("probe", device="net_mlxring0")
        assert "cannot keep rings in a dma-buf" in app.log


@families
def test_loopback_mode_is_refused(nic):
    with Testpmd(MLXRING.probe_args(), nics=[nic]) as pmd:
        pmd.command("port stop all")
        pmd.command("port config all loopback 1")
        answer = pmd.command("port start all")
        assert "loopback mode is not supported; set lpbk_mode to 0" in answer
        assert f"dev_configure = -{errno.ENOTSUP}" in answer
        pmd.command("port config all loopback 0")
        pmd.command("port start all")
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 100)
