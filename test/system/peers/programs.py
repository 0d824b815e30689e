# SPDX-License-Identifier: BSD-3-Clause
"""The programs of others that config/fetch-peers.sh unpacks."""

import re
import shlex
import sysconfig
from pathlib import Path

from support import harness
from system.peers.sandbox import PATIENCE, Background, wait_until

PEERS = harness.BUILD / "peers"


def mlxring_run(*options):
    """The words that put the command after them on net_mlxring."""
    return [harness.built("app/run/mlxring-run"), *options, "--"]


class OpenVswitch:
    """Runs Open vSwitch's programs with every file of theirs in one folder."""

    def __init__(self, folder):
        self.database = Path(folder) / "conf.db"
        self.socket = Path(folder) / "db.sock"
        self.control = Path(folder) / "switch.ctl"
        self.env = {f"OVS_{kind}DIR": folder for kind in ("RUN", "LOG", "DB", "SYSCONF")}
        self.env["LD_LIBRARY_PATH"] = f"{PEERS}/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"

    def run(self, line):
        program, *words = shlex.split(line)
        return harness.run([PEERS / "usr/bin" / program, *words], env=self.env,
                           timeout=PATIENCE).stdout

    def start_database(self):
        self.run(f"ovsdb-tool create {self.database} "
                 f"{PEERS}/usr/share/openvswitch/vswitch.ovsschema")
        return Background([PEERS / "usr/sbin/ovsdb-server", self.database,
                           f"--remote=punix:{self.socket}", "-vsyslog:off"], self.env)

    def start_switch(self, driver=harness.MLXRING, launcher=(), settings=()):
        wait_until(self.socket.exists, "the database")
        # It chooses its cores itself.
        eal = re.sub(r"--lcores \S+ ", "",
                     " ".join([*harness.eal_args(), *driver.load_args]))
        self.run("ovs-vsctl --retry --no-wait init -- set Open_vSwitch . "
                 "other_config:dpdk-init=true other_config:per-port-memory=true "
                 f"""'other_config:dpdk-extra="{eal}"'"""
                 + "".join(f" other_config:{setting}" for setting in settings))
        daemon = PEERS / "usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk"
        return Background([*launcher, daemon, f"unix:{self.socket}", f"--unixctl={self.control}",
                           "-vsyslog:off"], self.env)
