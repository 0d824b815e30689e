# SPDX-License-Identifier: BSD-3-Clause
"""Capabilities count only in mlxsim's own user namespace, as in Linux only in the initial one."""

import errno

from model import cx3_script as c
from model import devx_script as d

BELOW = ["unshare", "--user", "--map-root-user"]


def test_a_raw_qp_is_refused_below():
    c.run(f"{c.OPEN} qp q0", prefix=BELOW, refused=[("qp", errno.EPERM)])


def test_a_rule_is_refused_below():
    assert d.run("open rule 0 00 00 drop 0", prefix=BELOW).one("rule").errno == errno.EPERM


def test_the_limit_on_locked_memory_holds_below():
    script, limit = "open register mr 1 1 rw", ["prlimit", "--memlock=0"]
    assert d.run(script, prefix=limit).one("register").errno == 0
    assert d.run(script, prefix=limit + BELOW).one("register").errno == errno.EPERM
