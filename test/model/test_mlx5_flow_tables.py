# SPDX-License-Identifier: BSD-3-Clause
"""Flow tables, groups, entries and counters, made through DevX."""

import errno
from socket import IPPROTO_TCP as TCP
from socket import IPPROTO_UDP as UDP

import pytest

from model import flow_script as f
from model.flow_script import (PROTOCOL, SOURCE_IPV4, TX, UDP_PORT, VERSION, arrive, attempt,
                               counter, entry, group, lead, leave, refusal, stage, steer, table,
                               tally)
from support import harness
from support.frames import V6_PAIR, ip_frame

UDP4, TCP4, UDP6 = ip_frame(), ip_frame(protocol=TCP), ip_frame(V6_PAIR)
ONE_GROUP = f"{table()} {group([PROTOCOL])}"


def tags(outcome):
    return outcome.values("rx_cq", "tag")


def test_the_lowest_index_wins_whichever_came_first():
    outcome = steer(
        table(), group([VERSION], 20, 29, "late"), group([PROTOCOL], 10, 19, "middle"),
        group([VERSION], 0, 9, "early"), entry({VERSION: 4}, index=20, within="late", tag=3),
        entry({PROTOCOL: UDP}, index=19, within="middle", tag=2), lead(), arrive(UDP4, TCP4),
        entry({VERSION: 4}, index=9, within="early", tag=1), arrive(UDP4, UDP6),
        "free e", arrive(UDP4))
    assert tags(outcome) == [2, 3, 1, 2, 2]


def test_a_group_takes_a_value_twice():
    outcome = steer(table(), group(), entry(index=5, tag=5, name="old"), lead(),
                    entry(index=6, tag=6), arrive(UDP4), "free old", arrive(UDP4))
    assert tags(outcome) == [5, 6]


def test_a_miss_is_dropped_or_goes_to_the_miss_table_but_never_back_to_the_root():
    outcome = steer(stage("other", 50, tag=2), stage("t", 40, {PROTOCOL: UDP}, tag=1), lead(),
                    lead("direct", priority=1), arrive(UDP4, TCP4),
                    f.new_miss("t", "other"), arrive(TCP4), f.new_miss("t", None), arrive(TCP4))
    assert (tags(outcome), outcome.one("counters").rx_no_rule) == ([1, 2], 2)


def test_a_tag_lasts_until_another_replaces_it():
    outcome = steer(stage("last", 60), stage("tcp", 50, {PROTOCOL: TCP}, miss="last", tag=9),
                    stage("t", 40, to=["tcp"], tag=5), lead(), arrive(UDP4, TCP4))
    assert tags(outcome) == [5, 9]


def test_each_destination_gets_a_copy_of_its_own():
    outcome = steer(f.rewrite(f.step(f.SET, 0x0a, 7, length=8)),
                    stage("next", 50, rewrite="m", tag=2),
                    stage("t", 40, to=["next", "direct"], tag=1), lead(), arrive(UDP4))
    assert outcome.values("rx_cq", "tag", "data") == [(2, ip_frame(ttl=7).hex()), (1, UDP4.hex())]


def test_a_modification_changes_only_the_chosen_parts():
    outcome = steer(
        table(), group(), entry(tag=1), lead(), entry(to=["rss"], tag=2, modify=f.NEW_TAG),
        arrive(UDP4), entry(to=["rss"], tag=3, modify=f.NEW_DESTINATIONS), "free direct",
        arrive(UDP4), entry(to=[], also=f.DROP, modify=f.NEW_ACTIONS | f.NEW_DESTINATIONS),
        arrive(UDP4))
    assert outcome.values("rx_cq", "tag", "hash_type") == [(2, 0), (2, 4)]


def test_a_refused_modification_changes_nothing():
    outcome = attempt(table(), group(), entry(tag=1), lead(), entry(to=["t"], tag=2, modify=15),
                      arrive(UDP4), breaks="bad-command")
    assert tags(outcome) == [1]


@pytest.mark.parametrize("nic", ["cx5", "cx4lx"])
def test_counters_count_in_the_root_and_in_entries_that_drop(nic):
    outcome = steer(counter("all"), counter(),
                    stage("t", 40, {PROTOCOL: TCP}, to=[], also=f.DROP, counters=["c"]),
                    lead(counter="all"), arrive(UDP4, TCP4, TCP4), tally("all"),
                    tally(clear=True), tally(), arrive(TCP4), tally(), nic=nic)
    assert outcome.values("tally", "packets", "bytes") == [
        (3, len(UDP4) + 2 * len(TCP4)), (2, 2 * len(TCP4)), (1, len(TCP4))]


def test_of_equal_root_rules_only_one_may_count():
    assert refusal(counter(), lead("direct"), lead("rss", counter="c"),
                   lead("rss", counter="c")) == (errno.EINVAL, 0)


def test_a_bulk_is_queried_whole_or_from_any_id():
    outcome = steer(counter(bulk=512), ONE_GROUP, entry({PROTOCOL: UDP}, counters=["c+5"]),
                    entry({PROTOCOL: TCP}, index=1, counters=["c+511"]), lead(),
                    arrive(UDP4, TCP4, TCP4), tally(count=512), tally("c+4", 4), tally("c+511"))
    assert outcome.values("tally", "at", "packets") == [(5, 1), (511, 2), (1, 1), (0, 2)]


def test_transmit_tables_drop_count_and_let_the_rest_leave():
    outcome = steer(counter(), lead("direct"),
                    stage("t", 40, {PROTOCOL: TCP}, TX, to=[], also=f.DROP, counters=["c"]),
                    lead(value={VERSION: 4}, kind=TX), leave(TCP4, UDP4, UDP6), tally())
    assert outcome.values("rx_cq", "data") == [UDP4.hex(), UDP6.hex()]
    assert (outcome.one("tally").packets, outcome.one("counters").tx_no_rule) == (1, 1)


def test_an_entry_may_ignore_the_levels_but_not_form_a_loop():
    assert tags(steer(stage("low", 2, tag=4), stage("t", 40, to=["low"], ignore_level=True), lead(),
                      arrive(UDP4))) == [4]
    outcome = attempt(stage("t", 40, to=["t"], ignore_level=True), lead(), arrive(UDP4),
                      breaks="steering-loop")
    assert outcome.one("counters").rx_no_rule == 1


def test_copies_of_a_frame_cannot_multiply_without_end():
    """Each table leads to all that follow it."""
    names = [f"t{index}" for index in range(15)]
    stages = [stage(name, 60 - index, to=names[:index] or ["direct"])
              for index, name in enumerate(names)]
    attempt(*stages, lead(names[-1]), arrive(UDP4), breaks="steering-loop")


@pytest.mark.parametrize("priority, level, error", [(0, 1, errno.EINVAL), (0, 2, 0),
                                                    (15, 31, errno.EINVAL), (15, 32, 0)])
def test_a_root_rule_leads_only_above_the_level_of_its_priority(priority, level, error):
    assert refusal(table(level=level), lead(priority=priority)) == (error, 0)


BAD, UNADVERTISED = "bad-command", "unadvertised-capability"
EDIT = f.rewrite(f.step(f.SET, 0x0a, 7, length=8))
REFUSED = {
    "e-switch table": (UNADVERTISED, table(kind=4)),
    "huge table": (UNADVERTISED, table(log_size=25)),
    "second level 0": (BAD, table("first", 0), table(level=0)),
    "miss on the same level": (BAD, table("other"), table(miss="other")),
    "miss of another type": (BAD, table("other", 50, TX), table(miss="other")),
    "group past the end": (BAD, table(), group(last=256)),
    "group backwards": (BAD, table(), group(first=16)),
    "groups overlap": (BAD, table(), group(first=4, last=8), group(first=8, last=9)),
    "group inside another": (BAD, ONE_GROUP, group(first=3, last=4)),
    "criteria": (BAD, table(), group([f.VXLAN_VNI], criteria=1)),
    "unknown field": (UNADVERTISED, table(), group([(0xd0, 4)])),
    "ICMP without its profile": (UNADVERTISED, table(), group([(0x900, 8)])),
    "register A on receive": (UNADVERTISED, table(), group([f.REGISTER_A])),
    "index outside the group": (BAD, ONE_GROUP, entry(index=16)),
    "index taken": (BAD, ONE_GROUP, entry(), entry({PROTOCOL: 1})),
    "value outside the mask": (BAD, ONE_GROUP, entry({UDP_PORT: 1})),
    "group of another table": (BAD, ONE_GROUP, table(), entry()),
    "new value": (BAD, ONE_GROUP, entry(), entry({PROTOCOL: 1}, modify=15)),
    "no fate": (BAD, ONE_GROUP, entry(to=[])),
    "two fates": (BAD, ONE_GROUP, entry(also=f.DROP)),
    "forward to nowhere": (BAD, ONE_GROUP, entry(to=[], also=f.FORWARD)),
    "count with nothing": (BAD, ONE_GROUP, entry(also=f.COUNT)),
    "counter without count": (BAD, counter(), ONE_GROUP, entry(counters=["c"], actions=f.FORWARD)),
    "two counters": (UNADVERTISED, counter(), ONE_GROUP, entry(counters=["c", "c"])),
    "allow on receive": (UNADVERTISED, ONE_GROUP, entry(to=[], also=f.ALLOW)),
    "push on receive": (UNADVERTISED, ONE_GROUP, entry(vlan=0x81000005)),
    "lower level": (BAD, table("low", 39), ONE_GROUP, entry(to=["low"])),
    "back to level 0": (BAD, table("low", 0), ONE_GROUP, entry(to=["low"], ignore_level=True)),
    "copies from a high level": (BAD, stage("t", 64, to=f.TIRS)),
    "TIR on send": (UNADVERTISED, stage("t", 40, kind=TX)),
    "tag on send": (UNADVERTISED, stage("t", 40, kind=TX, to=[], also=f.ALLOW, tag=1)),
    "decap not enabled": (BAD, ONE_GROUP, entry(also=f.DECAP)),
    "edit and drop": (BAD, EDIT, ONE_GROUP, entry(to=[], also=f.DROP, rewrite="m")),
    "edit for receive on send": (BAD, EDIT, stage("t", 40, kind=TX, to=[], also=f.ALLOW,
                                                  rewrite="m")),
    "another size of bulk": (UNADVERTISED, counter(bulk=128)),
    "misaligned query": (BAD, counter(bulk=512), tally("c+2", 4)),
    "dump without a key": ("wrong-key", counter(bulk=512), f.dump(0x1234)),
    "past the field": (BAD, f.rewrite(f.step(f.SET, 0x0a, offset=1, length=8))),
    "adding to a port": (UNADVERTISED, f.rewrite(f.step(f.ADD, 0x0b, 1))),
    "register B on send": (UNADVERTISED, f.rewrite(f.step(f.SET, 0x50), kind=TX)),
    "17 steps": (UNADVERTISED, f.rewrite(*[f.step(f.SET, 0x51)] * 17)),
    "long header": (UNADVERTISED, f.reformat(f.L2_TO_L2_TUNNEL, bytes(129))),
    "no VXLAN header": (BAD, f.reformat(f.L2_TO_VXLAN, TCP4)),
    "port twice": (BAD, f.vxlan_port(8472), f.vxlan_port(8472)),
}


@pytest.mark.parametrize("name", REFUSED)
def test_firmware_refuses(name):
    rule, *steps = REFUSED[name]
    assert refusal(*steps, breaks=rule) == (errno.EREMOTEIO, f.BAD_PARAMETER)


@pytest.mark.parametrize("steps, status", [
    ([ONE_GROUP, entry(short=1)], f.BAD_INPUT_LENGTH),
    ([ONE_GROUP, entry(kind=TX)], f.BAD_RESOURCE),
    ([counter(bulk=512), ONE_GROUP, entry(counters=["c+512"])], f.BAD_RESOURCE),
    ([counter(bulk=512), tally("c+508", 8)], f.BAD_RESOURCE),
    ([counter(bulk=512), tally(count=8, room=7)], f.BAD_OUTPUT_LENGTH),
], ids=["short-list", "table-type", "past-the-bulk", "query-past-the-bulk", "short-reply"])
def test_firmware_checks_numbers_and_lengths(steps, status):
    assert refusal(*steps, breaks=BAD) == (errno.EREMOTEIO, status)


@pytest.mark.parametrize("steps", [
    [counter(bulk=512)], [EDIT], [f.reformat(f.L2_TO_L2_TUNNEL, UDP4)], [table(tunnels=True)],
    [stage("t", 40, also=f.POP)], [stage("t", 40, ignore_level=True)],
    [table(), group([f.REGISTER_C0])], [table(), group([(0x2c0, 24)])],
], ids="bulk rewrite reformat decap pop ignore-level register geneve".split())
def test_a_connectx_4_lx_lacks(steps):
    assert refusal(*steps, breaks=UNADVERTISED, nic="cx4lx") == (errno.EREMOTEIO, f.BAD_PARAMETER)


@pytest.mark.parametrize("opcode", [0x92f, 0x931], ids=["set-root", "destroy"])
def test_linux_keeps_these_commands_from_programs(opcode):
    command = f.mailbox(0x40, opcode, (0xa8, 24, "t"))
    assert refusal(table(), f"change t {command}") == (errno.EINVAL, 0)


@pytest.mark.parametrize("name", ["t", "t_group", "c", "m", "direct", "other"])
def test_an_object_outlives_its_users(name):
    assert refusal(counter(), EDIT, table("other", 50),
                   stage("t", 40, miss="other", counters=["c"], rewrite="m"), f"free {name}",
                   breaks="object-in-use") == (errno.EBUSY, 0)


def test_max_flows_limits_entries_and_counters():
    outcome = attempt(
        table(log_size=10), group([SOURCE_IPV4], last=999), "series 511 0x160", entry(), lead(),
        entry({SOURCE_IPV4: 0x0a000001}, index=600), lead(priority=1),
        counter(bulk=512), counter("more"), "free c", counter("more"), nic="cx5,max-flows=512")
    assert outcome.values("flow", "count", "errno", "status")[2:] == [
        (511, 0, 0), (1, 0, 0), (0, errno.EREMOTEIO, f.LIMIT), (0, errno.ENOMEM, 0),
        (1, 0, 0), (0, errno.EREMOTEIO, f.LIMIT), (1, 0, 0), (1, 0, 0)]


def test_each_size_of_table_has_a_pool_of_its_own():
    """A table of 2^21 entries takes one of the four of 2^22."""
    outcome = attempt(*(table(f"t{index}", log_size=21) for index in range(5)), table(log_size=20),
                      "free t0", table("last", log_size=22))
    assert outcome.values("flow", "status") == [0] * 4 + [f.LIMIT] + [0] * 3


def from_address(number):
    return ip_frame((f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}", "10.0.0.2"))


def test_a_table_holds_100000_entries():
    frames = [from_address(number) for number in (0, 54321, 99999, 100000)]
    outcome = steer(table(log_size=17), group([SOURCE_IPV4], last=99999), "series 100000 0x160",
                    entry({SOURCE_IPV4: 0x0a000000}), lead(), arrive(*frames), "destroy context")
    assert outcome.values("rx_cq", "data") == [frame.hex() for frame in frames[:3]]


def test_a_priority_of_the_root_holds_65536_rules():
    frames = [from_address(number) for number in (0, 65535, 65536)]
    outcome = attempt("series 70000 0x160", lead("direct", {SOURCE_IPV4: 0x0a000000}),
                      arrive(*frames), "destroy context")
    assert outcome.values("flow", "count", "errno") == [(65536, errno.ENOSPC)]
    assert outcome.values("rx_cq", "data") == [frame.hex() for frame in frames[:2]]


@pytest.mark.parametrize("nic, message", [
    ("cx5,flex=4", "a profile from 0 to 3"), ("cx5,flex=", "a profile from 0 to 3"),
    ("cx4lx,flex=0", "no flexible parser"), ("cx5,max-flows=1000", "a power of two"),
    ("cx5,max-flows=0x2000000", "up to 16777216"), ("cx5,max-flows=", "a power of two")])
def test_a_wrong_sub_option_is_explained(nic, message):
    result = harness.run_on_model(["true"], nics=[nic], check=False)
    assert result.returncode != 0 and message in result.stderr
