# SPDX-License-Identifier: BSD-3-Clause
"""Adapter modes, kernels and containers that the driver cannot serve, and their near neighbours."""

import errno
import json

import pytest

from support import harness, logs
from support.harness import MLXRING, families
from support.puppet import Puppet

FRAME = bytes.fromhex(harness.mac_address(0).replace(":", "")) * 2 + b"\x88\xb5" + bytes(50)
ROOTLESS = ["unshare", "-Ur"]
MLX5_BOND, MLX4_BOND = ["cx5,bond", "cx5,bond"], ["cx3,ports=2,bond"]


def in_sysfs(script):
    """A prefix that first edits the model's sysfs."""
    return ["sh", "-ec", f'(cd "$SYSFS_PATH/class"; {script}); exec "$@"', "sh"]


def unprobed(nics, prefix=()):
    """The prefix runs below the model."""
    app = Puppet(MLXRING, devices=[], eal=[*harness.eal_args(huge=False), *MLXRING.load_args])
    app.command = harness.on_model([*prefix, *app.command], nics=nics, step=True)
    return app


def refusal(app, devargs=""):
    start = len(app.log)
    app.refusal("probe", device=f"net_mlxring0,{devargs}")
    (line,) = logs.messages(app.log[start:])
    return line


def assert_forwards(app, devargs=""):
    app.make_pool()
    app.probe(device=f"net_mlxring0,{devargs}")
    app.run()
    assert app.send([FRAME]) == 1 and app.frames() == [FRAME]


def problems(nics, prefix=()):
    """Those that mlxring-info finds in the first adapter, none of whose ports may be ready."""
    command = [*prefix, harness.built("app/info/mlxring-info"), "--json"]
    report = json.loads(harness.run_on_model(command, check=False, nics=nics).stdout)
    adapter = report["adapters"][0]
    assert adapter["ports"] and not any(port["ready"] for port in adapter["ports"])
    return adapter["problems"]


@pytest.mark.parametrize("nics, prefix, selectors, cause, remedy", [
    (["cx5,switchdev"], [], ["", "iface=sim0"], "switchdev mode", "pci/0000:5e:00.0 mode legacy"),
    (MLX5_BOND, [], ["", "pci=5e:00.0", "pci=5e:00.1", "iface=sim0", "iface=sim1",
                     "pci=5e:00.1,iface=sim1"], "hardware bond", "net_bonding"),
    (MLX4_BOND, [], ["", "port=2", "iface=sim0p2"], "hardware bond", "net_bonding"),
    (["cx5"], ROOTLESS, [""], "user namespace", "--userns=host"),
    (["cx3"], ROOTLESS, [""], "user namespace", "--userns=host"),
], ids=["switchdev", "mlx5-bond", "mlx4-bond", "mlx5-rootless", "mlx4-rootless"])
def test_the_probe_and_mlxring_info_give_cause_and_remedy(nics, prefix, selectors, cause, remedy):
    (problem,) = problems(nics, prefix)
    assert cause in problem["cause"] and remedy in problem["remedy"]
    with unprobed(nics, prefix) as app:
        for selector in selectors:
            assert refusal(app, selector).endswith(f"{problem['cause']}; {problem['remedy']}")
        assert app.port_count() == 0


@pytest.mark.parametrize("selector", ["", "iface=sim0", "ibdev=mlx5_0"])
def test_a_sub_function_is_served(selector):
    app = unprobed(["cx5,sf"])
    app.command += ["-b", "auxiliary:mlx5_core.sf.0"]  # --no-pci leaves that bus to net_mlx5.
    with app:
        assert_forwards(app, selector)


def test_an_adapter_beside_a_bond_is_served():
    with unprobed(["cx5", *MLX5_BOND]) as app:
        assert "no adapter matches" in refusal(app, "pci=5e:00.7")
        assert_forwards(app, "pci=5e:00.0")


@pytest.mark.parametrize("nics, members, ports", [
    (["cx5", "cx5"], "sim0 sim1", "mlx5_0/ports/1 mlx5_1/ports/1"),
    (["cx3,ports=2"], "sim0 sim0p2", "mlx4_0/ports/1 mlx4_0/ports/2")])
def test_a_member_of_a_software_bond_is_served(nics, members, ports):
    """Each member keeps its verbs port there."""
    prefix = in_sysfs(f"mkdir -p net/bond0/bonding; (cd infiniband; mkdir -p {ports}); "
                      f'for name in {members}; do ln -s "$PWD/net/bond0" net/$name/master; done')
    with unprobed(nics, prefix) as app:
        assert_forwards(app, "iface=sim0")


@families
def test_a_user_namespace_is_served_if_the_kernel_honours_it(nic):
    """The model honours the one that it starts in."""
    app = unprobed([nic])
    app.command = [*ROOTLESS, *app.command]
    with app:
        assert_forwards(app)


@pytest.mark.parametrize("limit", [0, 65536])
def test_a_user_namespace_keeps_the_hint_about_locked_memory(limit):
    """The process has CAP_IPC_LOCK there, which the kernel ignores."""
    command = ["prlimit", f"--memlock={limit}", *ROOTLESS, harness.built("app/info/mlxring-info"),
               "--json"]
    (problem,) = json.loads(harness.run_on_model(command, check=False).stdout)["problems"]
    assert "(ulimit -l), or grant CAP_IPC_LOCK outside this user namespace" in problem["remedy"]


@families
def test_a_failure_to_pin_in_a_user_namespace_names_the_limit(nic):
    """With a limit of 0 the driver cannot ask about CAP_NET_RAW."""
    with unprobed([nic], ["prlimit", "--memlock=0", *ROOTLESS]) as app:
        assert "(ulimit -l) or grant CAP_IPC_LOCK outside this user namespace" in refusal(app)


def test_an_old_kernel_with_large_pages_is_told_which_fix_it_lacks():
    with Puppet(MLXRING, "cx5,old-umem") as app:
        app.prepare()
        assert app.refusal("start") == errno.ENOTSUP
        assert "commit 4fbc3a52cd4d" in app.log and app.xstats()["mlxring_segments"] == 0


@pytest.mark.parametrize("code", ["EBUSY", "EINVAL"])
def test_a_passing_failure_to_register_rings_is_not_blamed_on_the_kernel(code):
    with Puppet(MLXRING, "cx5") as app:
        app.prepare()
        app.fault(spec=f"command,only=registration,errno={code}")
        assert app.refusal("start") != errno.ENOTSUP
        assert "KiB for rings" in app.log and "4fbc3a52cd4d" not in app.log
        app.start()


def test_a_hidden_clock_is_explained_once_and_packets_keep_their_timestamps():
    with Puppet(MLXRING, "cx5,no-clock") as app:
        app.run(rx_offloads=["TIMESTAMP"])
        assert app.refusal("read_clock") == app.refusal("read_clock") == errno.ENOTSUP
        assert app.log.count("the kernel hides the adapter's clock") == 1
        app.send([FRAME])
        app.send([FRAME])
        first, second = app.receive()
        assert 0 < first.timestamp < second.timestamp


def test_a_connectx3_that_gets_no_wq_is_told_of_the_shared_ring():
    with unprobed(["cx3,no-keep-fcs"]) as app:
        assert "update the firmware, or give srq=list" in refusal(app)
        assert_forwards(app, "srq=list")
