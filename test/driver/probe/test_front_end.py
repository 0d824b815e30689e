# SPDX-License-Identifier: BSD-3-Clause
"""librte_net_mlxring_pci: the ports that the stock drivers would make, and what is left to them."""

import errno
import json

import pytest

from support import harness, logs
from support.frames import udp
from support.harness import FRONT_END, LOAD_FRONT_END, STOCK, pci_address
from support.kernel_view import needs_admin
from support.puppet import Puppet

FRAMES = [udp(64 + 100 * seed, seed) for seed in range(5)]
FIRST, SUB_FUNCTION = pci_address(0), "auxiliary:mlx5_core.sf.0"
MIXED = ["cx5", "cx3,ports=2", "cx4lx,vf", "cx5,sf", "cx3,vf"]


def started_with(options, *nics, front_end=True, env=()):
    """A program whose EAL has probed at its start."""
    eal = [*harness.eal_args(), *options, *(LOAD_FRONT_END if front_end else [])]
    app = Puppet(FRONT_END, devices=[], eal=eal)
    app.command = harness.on_model(["env", *env, *app.command], nics=nics, step=True)
    return app


def unprobed(*nics, env=()):
    return started_with(harness.ALLOW_NOTHING, *nics, env=env)


def drivers(app):
    return [port["driver"] for port in app.ports()]


def assert_forwards(app, port=0):
    app.run(port=port)
    mac = bytes.fromhex(app.address(port=port))
    frames = [mac + frame[6:] for frame in FRAMES]
    assert app.send(frames, port=port) == len(frames)
    assert app.frames(port=port) == frames


@pytest.mark.parametrize("options, count", [
    ([], 6),
    (["-b", pci_address(1), "-b", "auxiliary:mlx5_core.sf.3"], 3),
    (["-a", "5e:00.2", "-a", "0000:5E:00.1", "-a", "auxiliary:mlx5_core.sf.3"], 4),
    (["-a", f"{pci_address(1)},port=1"], 2),  # The auxiliary bus has an allow list of its own.
    (["-a", f"{pci_address(1)},port=1,port=0"], 3),
], ids=["all", "blocked", "allowed", "second-port", "both-ports"])
def test_ports_have_the_stock_names_order_and_sockets(options, count):
    with started_with(options, *MIXED, front_end=False) as app:
        expected = [{**port, "driver": "net_mlxring"} for port in app.ports()]
        addresses = [app.address(port=port["id"]) for port in expected]
    assert len(expected) == count
    with started_with(options, *MIXED) as app:
        assert app.ports() == expected
        assert [app.address(port=port["id"]) for port in expected] == addresses
        app.make_pool()
        for port in expected:
            assert_forwards(app, port["id"])


def test_the_stock_names_are_reported_on_request():
    with started_with([], *MIXED, front_end=False) as app:
        expected = app.ports()
    with started_with([], *MIXED, env=["MLXRING_STOCK_NAME=1"]) as app:
        assert app.ports() == expected
        app.make_pool()
        for port in expected:
            assert_forwards(app, port["id"])
            assert app.xstats(port=port["id"])["mlxring_segments"] > 0


def test_the_driver_alone_leaves_pci_devices_to_the_stock_drivers():
    with started_with(harness.LOAD_MLXRING, "cx5", "cx3", front_end=False) as app:
        assert drivers(app) == ["mlx5_pci", "net_mlx4"]


@pytest.mark.parametrize("nic, device, bus, ports", [
    ("cx5", FIRST, "pci", 1), ("cx3,ports=2", FIRST, "pci", 2),
    ("cx5,sf", SUB_FUNCTION, "auxiliary", 1)])
def test_a_device_is_plugged_in_and_removed_while_it_runs(nic, device, bus, ports):
    with unprobed(nic) as app:
        app.make_pool()
        for _ in range(3):
            app.attach(device=device)
            assert drivers(app) == ["net_mlxring"] * ports
            for port in range(ports):
                assert_forwards(app, port)
            app.detach(bus=bus, name=device.removeprefix("auxiliary:"))
            assert (app.port_count(), app.mbufs_in_use()) == (0, 0)


def test_a_second_probe_makes_only_the_ports_that_are_missing():
    with unprobed("cx3,ports=2") as app:
        app.make_pool()
        app.attach(device=f"{FIRST},port=1")
        app.attach(device=FIRST)
        app.close(port=0)
        app.attach(device=FIRST)
        assert [port["name"] for port in app.ports()] == ["mlx4_0 port 2", "mlx4_0 port 1"]
        assert_forwards(app, 0)


@pytest.mark.parametrize("nic, remedy", [("cx3", "give 0 or none"), ("cx3,ports=2", "give 0 or 1")])
def test_a_port_that_the_adapter_lacks_is_an_error(nic, remedy):
    with unprobed(nic) as app:
        app.refusal("attach", device=f"{FIRST},port=0,port=2")
        logs.assert_messages(app.log, [remedy])
        assert app.port_count() == 0


@pytest.mark.parametrize("nic, device, ports", [
    ("cx5", FIRST, 1), ("cx3,ports=2", FIRST, 2), ("cx5,sf", SUB_FUNCTION, 1)])
def test_mapped_memory_serves_every_port_of_the_device(nic, device, ports):
    last = ports - 1
    with unprobed(nic) as app:
        app.make_pool()
        app.attach(device=device)
        app.map_private(port=0)
        for port in range(last):
            app.close(port=port)
        app.run(port=last)
        frame = bytes.fromhex(app.address(port=last)) + FRAMES[0][6:]
        assert app.send_external(port=last, frame=frame, private=True) == 1
        app.step()
        assert app.frames(port=last) == [frame]
        app.map_private(port=last, on=False)
        app.send_external(port=last, frame=frame, private=True)
        app.step()
        assert app.frames(port=last) == [] and app.stats(port=last)["oerrors"] == 1
        assert app.refusal("map_private", port=last, on=False) == errno.EINVAL


LEFT_TO_STOCK = [
    (["cx5,switchdev"], "", "switchdev mode"),
    (["cx3,ports=2,bond"], "", "hardware bond"),
    (["cx5"], ",dv_xmeta_en=1", "dv_xmeta_en"),
    (["cx5"], ",representor=0", "representor"),
    (["cx5"], ",class=vdpa", "class"),
    (["cx5"], ",tx_pp=500", "tx_pp"),
    (["cx5,ib"], "", "InfiniBand"),
]
left_to_stock = pytest.mark.parametrize("nics, devargs, cause", LEFT_TO_STOCK,
                                        ids=[cause for _, _, cause in LEFT_TO_STOCK])


@left_to_stock
def test_what_cannot_be_served_ends_as_it_would_without_the_front_end(nics, devargs, cause):
    options = ["-a", FIRST + devargs]
    with started_with(options, *nics, front_end=False) as app:
        expected = app.ports()
    with started_with(options, *nics) as app:
        assert app.ports() == expected
        line, = logs.messages(app.log)
        stock = "net_mlx4" if "cx3" in nics[0] else "net_mlx5"
        assert line.startswith(f"{FIRST} goes to {stock}: ") and cause in line and ";" not in line


@left_to_stock
def test_strictness_makes_that_an_error(nics, devargs, cause):
    with unprobed(*nics, env=["MLXRING_STRICT=1"]) as app:
        app.refusal("attach", device=FIRST + devargs)
        line, = logs.messages(app.log)
        assert cause in line and "MLXRING_STRICT=1 forbids" in line and app.port_count() == 0


@pytest.mark.parametrize("layers, served, fragments", [
    ("", True, []), ("/class=eth", True, []), ("/class=eth/driver=mlx5,mprq_en=1", True, []),
    ("/class=eth,representor=0", False, ["goes to net_mlx5"]),
    ("/class=eth/driver=mlx5,dv_xmeta_en=1", False, ["goes to net_mlx5"])])
def test_devargs_in_layers_are_read(layers, served, fragments):
    with started_with(["-a", f"bus=pci,addr={FIRST}{layers}"], "cx5") as app:
        assert ("net_mlxring" in drivers(app)) == served
        assert [line for line in logs.messages(app.log) if "ignoring" not in line and not any(
            fragment in line for fragment in fragments)] == []


def test_both_functions_of_a_hardware_bond_are_left_to_the_stock_driver():
    with started_with([], "cx5,bond", "cx5,bond") as app:
        assert "net_mlxring" not in drivers(app)
        logs.assert_messages(app.log, [f"{pci_address(nic)} goes to net_mlx5: the ports of "
                                       "mlx5_bond_0 are in a hardware bond" for nic in (0, 1)])


@pytest.mark.parametrize("env, devargs, obstacle", [
    (["MLXRING_STOCK_NAME=1"], "", "cannot run beside MLXRING_STOCK_NAME=1"),
    ([], ",alloc=anon", "would refuse the devargs of net_mlxring"),
    (["MLXRING_STRICT=sometimes"], "", 'MLXRING_STRICT is "sometimes"; set it to 0 or 1')])
def test_a_device_is_not_passed_on_where_that_cannot_work(env, devargs, obstacle):
    with unprobed("cx5,switchdev", env=env) as app:
        app.refusal("attach", device=FIRST + devargs)
        logs.assert_messages(app.log, [obstacle])
        assert app.port_count() == 0


def test_a_device_keeps_its_driver_until_it_is_removed():
    asking = f"{FIRST},dv_xmeta_en=1"
    with unprobed("cx5") as app:
        app.attach(device=FIRST)
        app.close()
        app.refusal("attach", device=asking)
        assert "has to be removed before another driver can have it" in app.log
        app.detach(name=FIRST)
        app.attach(device=asking)
        app.attach(device=FIRST)
        assert drivers(app) == ["mlx5_pci"]


def test_one_port_on_each_driver_forwards_in_one_process():
    options = ["-a", FIRST, "-a", f"{pci_address(1)},dv_xmeta_en=1"]
    with started_with(options, "cx5", "cx5") as app:
        assert drivers(app) == ["net_mlxring", "mlx5_pci"]
        app.make_pool()
        app.promiscuous(port=1)  # net_mlx5 of 24.11 makes no rule for its own address.
        assert_forwards(app, 0)
        assert_forwards(app, 1)


def test_a_vdev_shares_an_adapter_with_the_front_ends_port():
    with started_with(["-a", FIRST], "cx5") as app:
        app.make_pool()
        app.refusal("probe", device="net_mlxring0")
        logs.assert_messages(app.log, [f"{FIRST} already serves sim0"])
        app.probe(device="net_mlxring0,mac=02:00:00:00:01:01")
        assert_forwards(app, 0)
        assert_forwards(app, 1)


def test_a_vdev_leaves_a_sub_function_that_the_stock_driver_holds():
    with started_with(harness.LOAD_MLXRING, "cx5,sf", front_end=False) as app:
        assert app.refusal("probe", device="net_mlxring0") == errno.EBUSY
        logs.assert_messages(app.log, [f"start EAL with -b {SUB_FUNCTION}"])


@pytest.mark.parametrize("nics, prefix, driver, why", [
    (["cx5"], [], "net_mlxring", ""),
    (["cx5,sf"], [], "net_mlxring", ""),
    (["cx5,switchdev"], [], "net_mlx5", "switchdev mode"),
    (["cx5,ib"], [], "net_mlx5", "InfiniBand"),
    (["cx3,ports=2,bond"], [], "net_mlx4", "hardware bond"),
    (["cx5"], harness.without("net_raw"), "", "CAP_NET_RAW")])
def test_mlxring_info_says_which_driver_would_get_an_adapter(nics, prefix, driver, why):
    info = [*prefix, harness.built("app/info/mlxring-info")]
    report = json.loads(harness.run_on_model([*info, "--json"], check=False, nics=nics).stdout)
    run = report["adapters"][0]["run"]
    assert run["driver"] == driver and why in run["why"] and bool(why) == bool(run["why"])
    text = harness.run_on_model(info, check=False, nics=nics).stdout
    assert f"under mlxring-run: {f'goes to {driver}' if driver else 'the probe fails'}" in text


@pytest.mark.hugepages
@needs_admin
class TestSecondaries:
    @pytest.mark.parametrize("nic, ports", [("cx5", 1), ("cx3,ports=2", 2)])
    def test_a_secondary_moves_packets_on_each_port(self, processes, nic, ports):
        with processes.primary(FRONT_END, nic) as primary:
            for port in range(ports):
                primary.run(port=port)
                primary.promiscuous(port=port)
            with processes.secondary() as app:
                assert app.ports() == primary.ports() and len(app.ports()) == ports
                for port in range(ports):
                    assert app.send(FRAMES, port=port) == len(FRAMES)
                    primary.step()
                    assert app.frames(port=port) == FRAMES
            assert primary.stats()["opackets"] == len(FRAMES)

    def test_a_secondary_follows_a_removal_and_a_new_probe(self, processes):
        with processes.primary(FRONT_END, "cx5") as primary, processes.secondary() as app:
            primary.detach(name=FIRST)
            assert app.port_count() == 0
            primary.attach(device=FIRST)
            primary.run()
            assert app.send(FRAMES) == len(FRAMES)
            primary.step()
            assert app.frames() == FRAMES

    def test_a_secondary_gives_each_port_to_the_primarys_driver(self, processes):
        devices = [FIRST, f"{pci_address(1)},dv_xmeta_en=1"]
        with processes.primary(FRONT_END, "cx5", "cx5", devices=devices) as primary:
            with processes.secondary() as app:
                assert drivers(app) == drivers(primary) == ["net_mlxring", "mlx5_pci"]

    @pytest.mark.parametrize("other", ["", ",dv_xmeta_en=1"], ids=["alone", "beside-stock"])
    def test_the_primary_outlives_a_secondary_without_the_front_end(self, processes, other):
        devices = [FIRST, pci_address(1) + other]
        with processes.primary(FRONT_END, "cx5", "cx5", devices=devices) as primary:
            secondary = processes.secondary(STOCK)
            said = harness.run(secondary.command, check=False).stderr
            assert "Failed to load driver mlx5_eth" in said
            assert_forwards(primary)
