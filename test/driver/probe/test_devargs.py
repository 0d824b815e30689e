# SPDX-License-Identifier: BSD-3-Clause
"""Devargs as people type them, and policies that come from several places."""

import contextlib
import re
from pathlib import Path

import pytest

from support import harness, logs
from support.harness import FRONT_END, MLXRING, STOCK
from support.puppet import Puppet, Refused


@contextlib.contextmanager
def unprobed(nic, driver=MLXRING, **variables):
    eal = [*harness.eal_args(huge=False), *driver.load_args]
    puppet = Puppet(driver, nic, devices=[], eal=eal)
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
        f"{INLINING},txq_inline_max=0200", f"{INLINING},txq_inline_max=+128",
        f"{INLINING},txq_inline=128", f"{INLINING},txq_inline_max=9,txq_inline_max=128",
        f"{INLINING},txq_inline_max=9,txq_inline=128",
        " txqs_min_inline = 00 , txq_mpw_en=0,, txq_inline_max =128\r\n, "]),
    ("txqs_min_inline=0,txq_inline_max=128", ["txqs_min_inline=0,txq_inline_max=128,class=eth",
                                              "txqs_min_inline=0,txq_inline=128,driver=mlx5"]),
    (f"{INLINING},txq_inline_max=999", [f"{INLINING},txq_inline_max=0x10000"]),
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
    for word in "true", "On", "YES", "y", "0x1", "2", "256":
        assert effects(app, f"txq_mpw_en={word}") == effects(app, "txq_mpw_en=1"), word


@pytest.mark.parametrize("devargs, message", [
    ("txqs_min_inline=08", 'bad value "08"'),
    ("txq_inline_max=0x", 'bad value "0x"'),
    ("txq_inline_max=0x10000000000000000", "bad value"),
    ("txq_inline_max=1 28", 'bad value "1 28"'),
    ("txq_inline_max=-1", 'bad value "-1"'),
    ("rxq_cqe_comp_en=5", 'bad value "5"'),
    ("rxq_cqe_comp_en=0x10081", "0x81 to 0x84 for the enhanced layout"),
    ("srq=list,srq=list", "devarg srq is repeated"),
    ("mprq_en=rx_vec_en=1", 'bad value "rx_vec_en=1" for devarg mprq_en'),
    ("port=1, PORT=1", "devarg port is repeated"),
    ("=1", 'unknown devarg ""'),
])
def test_what_has_no_one_meaning_is_refused(app, devargs, message):
    start = len(app.log)
    app.refusal("probe", device=f"net_mlxring0,{devargs}")
    assert message in app.log[start:]


@pytest.fixture(scope="module")
def front_end():
    """Strict, so that a device which would go to the stock driver fails with ENOTSUP's line."""
    with unprobed("cx5", FRONT_END, MLXRING_STRICT=1) as puppet:
        yield puppet


@pytest.fixture(params=["vdev", "pci"])
def messages(request, app, front_end):
    """A function that probes with devargs, and returns whether that worked, and what it logged."""
    puppet, driver = (app, MLXRING) if request.param == "vdev" else (front_end, FRONT_END)
    return lambda devargs: outcome(puppet, driver.device(0, devargs))


def outcome(app, device):
    start = len(app.log)
    try:
        app.probe(device=device)
    except Refused:
        return False, logs.messages(app.log[start:])
    app.remove()
    return True, logs.messages(app.log[start:])


# Every key of the stock drivers in DPDK 22.11, with a value that gets a port from all drivers.
FOLLOWED = """class=eth class=net driver=mlx5 mprq_en=1 rxqs_min_mprq=1 mprq_log_stride_num=9
    mprq_log_stride_size=11 mprq_max_memcpy_len=64 rx_vec_en=7 rxq_cqe_comp_en=0 rxq_pkt_pad_en=1
    txq_inline=100 txq_inline_min=1 txq_inline_max=700 txq_inline_mpw=128 txq_max_inline_len=128
    txqs_min_inline=100000 txq_mpw_en=1 sq_db_nc=1 tx_db_nc=2 vf_nl_en=0 decap_en=0
    hp_buf_log_sz=12 tx_skew=0 allow_duplicate_pattern=1 lro_timeout_usec=32""".split()
IGNORED = """mr_ext_memseg_en=-1 mr_mempool_reg_en=0 sys_mem_en=1 max_dump_files_num=4
    reclaim_mem_mode=2 tx_vec_en=1 txqs_max_vec=4 txq_mpw_hdr_dseg_en=0 dv_esw_en=0
    fdb_def_rule_en=1 lacp_by_user=1 service_core=0 svc_cycle_time=500
    dv_flow_en=1 dv_xmeta_en=0 l3_vxlan_en=1 delay_drop=0
    cmd_fd=-1 pd_handle=-1""".split()
# Only some releases up to 26.11-rc0 take these.
IGNORED_IN_SOME_RELEASES = """repr_matching_en=1 probe_opt_en=1 txq_mem_algn=0""".split()


def key_of(pair):
    return pair.split("=")[0]


@pytest.fixture(scope="module")
def stock_takes():
    with unprobed("cx5", STOCK) as stock:
        yield lambda devargs: outcome(stock, STOCK.device(0, devargs))[0]


def test_the_stock_driver_takes_these_too(stock_takes):
    assert [pair for pair in FOLLOWED + IGNORED if not stock_takes(pair)] == []


@pytest.mark.parametrize("pair", ["bus=pci", "addr=0000:5e:00.0"])
def test_eals_own_keys_are_no_drivers(messages, stock_takes, pair):
    assert not stock_takes(pair) and not messages(pair)[0]


def test_eals_global_syntax_names_a_vdev():
    device = "bus=vdev,name=net_mlxring0/class=eth/driver=net_mlxring,txq_mpw_en=0"
    eal = [*harness.eal_args(), *MLXRING.load_args, "--vdev", device]
    with Puppet(MLXRING, "cx5", devices=[], eal=eal) as app:
        app.make_pool()
        app.run()
        assert app.tx_info()["mode"].startswith("SEND")


def test_every_key_that_the_installed_stock_drivers_quote_is_known(messages, stock_takes):
    """Their PMD info lists no keys. Their messages quote most of them, among other words."""
    folder = Path(harness.run(["pkg-config", "--variable=libdir", "libdpdk"]).stdout.strip())
    text = b"".join((folder / f"librte_{name}.so").read_bytes()
                    for name in ("common_mlx5", "net_mlx5", "net_mlx4"))
    words = {word.decode() for word in re.findall(rb'"([a-z][a-z0-9_]+)" ', text)}
    unknown = {word for word in words if "unknown devarg" in messages(f"{word}=")[1][0]}
    assert len(words - unknown) > 25
    assert [word for word in sorted(unknown) if stock_takes(f"{word}=0")] == []


@pytest.fixture(params=[MLXRING, FRONT_END], ids=["vdev", "pci"])
def at_start(request):
    """As messages, for devargs that are longer than some releases' rte_dev_probe() takes."""
    def probe(pairs):
        eal = [*harness.eal_args(huge=False), *request.param.probe_args(devargs=",".join(pairs))]
        with Puppet(request.param, "cx5", devices=[], eal=eal) as app:
            return app.port_count() == 1, logs.messages(app.log)
    return probe


def test_keys_that_are_followed_log_nothing(at_start):
    assert at_start(FOLLOWED) == (True, [])


def test_ignored_keys_share_one_line(at_start):
    pairs = IGNORED + IGNORED_IN_SOME_RELEASES
    served, (line,) = at_start(FOLLOWED + pairs)
    assert served and sorted(line.split(": ")[-1].split(", ")) == sorted(set(map(key_of, pairs)))


@pytest.mark.parametrize("devargs", """representor=0 representor=[0-2] representor=pf0vf[0,1]
    representor=pf[0,1]sf[1,2] representor=a;b class=vdpa class=eth:regex class=eth,class=crypto
    class=crypto,wcs_file=/keys class=vdpa,srq=list dv_flow_en=2 dv_xmeta_en=1 dv_xmeta_en=3
    delay_drop=1 tx_pp=-500
    cmd_fd=9,pd_handle=0 txq_inline_min=256
    dv_xmeta_en=0,sys_mem_en=1,dv_xmeta_en=2""".split())
def test_a_missing_feature_is_left_to_the_stock_driver(messages, devargs):
    served, (line,) = messages(devargs)
    cause, remedy = line.split("; ")
    assert not served and f"devarg {key_of(devargs)} asks for" in cause
    assert "use the stock driver" in remedy


def test_nothing_is_called_ignored_if_the_stock_driver_gets_it():
    with unprobed("cx5,switchdev", FRONT_END) as app:
        served, (line,) = outcome(app, FRONT_END.device(0, "dv_esw_en=0,dv_flow_en=1"))
        assert served and "goes to net_mlx5" in line


def test_a_later_value_withdraws_a_request(messages):
    assert messages("dv_xmeta_en=1,class=vdpa,dv_xmeta_en=0,class=eth")[0]


@pytest.mark.parametrize("devargs, message", [
    ("representor=[0,1],mprq_enn=1", 'unknown devarg "mprq_enn"; the nearest is mprq_en='),
    ("tx_pp=-500,sq_db_nc=3", 'bad value "3" for devarg sq_db_nc'),
    ("dv_flow_en=3", 'bad value "3"'), ("dv_xmeta_en=5", 'bad value "5"'),
    ("class=eth:regexp", 'bad value "eth:regexp"'), ("representor", 'bad value ""'),
    ("txq_inlien_max=1", "the nearest is txq_inline_max="), ("DV-FLOW-EN=1", "is dv_flow_en="),
    ("rxq_pad_en=1", "is rxq_pkt_pad_en="), ("representors=0", "is representor="),
])
def test_a_mistake_is_an_error_whatever_else_is_asked_for(messages, devargs, message):
    served, (line,) = messages(devargs)
    assert not served and message in line and "MLXRING_STRICT" not in line


@pytest.mark.parametrize("devargs, message", [
    ("pci=0000:5e:00.0", "selects the adapter of a vdev"), ("iface=sim0", "of a vdev"),
    ("ibdev=mlx5_0", "of a vdev"), ("port=32", 'bad value "32"'),
    ("mprq_en=true", 'the stock drivers read "true" for devarg mprq_en as 0'),
    ("tx_pp=-500,srq=list", "which would refuse devarg srq"),
    ("MPRQ_EN=1,tx_pp=-500", "which would refuse devarg mprq_en"),
])
def test_what_only_a_vdev_takes(front_end, devargs, message):
    served, (line,) = outcome(front_end, FRONT_END.device(0, devargs))
    assert not served and message in line and "MLXRING_STRICT" not in line


def test_a_virtual_function_cannot_do_without_telling_the_kernel():
    with unprobed("cx5,vf") as app:
        served, (line,) = outcome(app, "net_mlxring0,vf_nl_en=0")
        assert not served and line.count("; ") == 1 and "use the stock driver" in line
        assert outcome(app, "net_mlxring0,vf_nl_en=1") == (True, [])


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
