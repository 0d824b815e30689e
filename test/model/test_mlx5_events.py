# SPDX-License-Identifier: BSD-3-Clause
"""Arming an mlx5 CQ, and the events that follow."""

import errno

import pytest

from model import devx_script as d
from model.devx_script import START, run
from support import harness
from support.puppet import MAC, Puppet

OMIT_DATA = 1
LISTEN = f"{START} post rq0 16 1024 0 channel {OMIT_DATA} subscribe rx_cq 0 subscribe tx_cq 0"
FRAME = f"inject 1 {d.payload(60)} step"
RX, TX = "rx_cq:8", "tx_cq:8"


def events(script, **options):
    return [sorted(line.split()) for line in run(script, **options).values("events", "parts")]


def test_each_request_gives_one_event():
    rounds = " ".join(f"arm rx_cq {n % 4} 0 step events {FRAME} events {FRAME} events poll rx_cq"
                      for n in range(6))
    assert events(f"{LISTEN} {FRAME} events poll rx_cq {rounds}") == [[]] + [[], [RX], []] * 6


def test_unpolled_completions_answer_a_request_at_once():
    assert events(f"{LISTEN} {FRAME} arm rx_cq 0 0 step events") == [[RX]]


def test_a_request_with_the_last_events_number_is_ignored():
    assert events(f"{LISTEN} arm rx_cq 0 0 {FRAME} events poll rx_cq arm rx_cq 0 0 {FRAME} events"
                  ) == [[RX], []]


def test_doorbells_that_overwrite_each_other_all_count():
    assert events(f"{LISTEN} arm rx_cq 0 0 arm tx_cq 0 0 {d.SEND} ring sq0 step events") == [
        [RX, TX]]
    assert events(f"{LISTEN} arm tx_cq 0 0 {d.SEND} ring sq0 step events") == [[TX]]


def test_a_request_for_solicited_completions_waits_for_an_error():
    assert events(f"{LISTEN} arm rx_cq 0 1 {FRAME} events state rq0 1 3 step events") == [[], [RX]]


@pytest.mark.parametrize("flags, expected", [(OMIT_DATA, [RX]), (0, ["rx_cq:72"] * 2)])
def test_only_events_with_data_queue_up(flags, expected):
    assert events(f"{START} {d.POST} channel {flags} subscribe rx_cq 0 {FRAME} "
                  "arm rx_cq 0 0 step arm rx_cq 1 0 step events") == [expected]


def test_an_unread_event_outlasts_its_cq():
    assert events(f"{LISTEN} arm rx_cq 0 0 {FRAME} arm tx_cq 0 0 {d.TEARDOWN} events") == [[RX]]


@pytest.mark.parametrize("mistake, complaint", [
    ("arm rx_cq 2 0", "sequence number 2"),
    ("add arm 32 32 9 arm tx_cq 0 0", "no CQ"),
    ("patch request 0 32 0xffffffff arm rx_cq 1 0", "without a request")])
def test_a_bad_doorbell(mistake, complaint):
    outcome = run(f"{LISTEN} arm rx_cq 0 0 {FRAME} events {mistake} step events",
                  breaks="bad-doorbell")
    assert complaint in outcome.stderr
    assert outcome.values("events", "parts") == [f"{RX} ", ""]


@pytest.mark.parametrize("what, error", [
    ("rq0 0", 0), ("rx_cq 4", 0), ("rq0 " + ",".join("5" * 16), 0),
    ("rq0 " + ",".join("5" * 17), errno.EINVAL), ("rq0 6", errno.EINVAL), ("rq0 9", errno.EINVAL),
    ("rq0 0x105", errno.EINVAL), ("none 5", errno.EINVAL), ("none 9", errno.EOPNOTSUPP)])
def test_what_can_be_subscribed_to(what, error):
    assert run(f"{START} channel 0 subscribe {what}").one("subscribe").errno == error


# With dv_flow_en=0 net_mlx5 takes a verbs CQ and a completion channel.
@pytest.mark.parametrize("devargs", ["", "dv_flow_en=0"])
def test_net_mlx5_is_interrupted(devargs):
    frame = bytes.fromhex(MAC.replace(":", "") + d.payload(54))
    with Puppet(harness.STOCK, "cx5", devargs=devargs) as app:
        for _ in range(2):
            app.run(rx_interrupts=1)
            app.rx_listen()
            for _ in range(5):
                app.rx_arm()
                app.step()
                assert app.rx_wait() == []
                app.inject([frame])
                assert app.rx_wait() == [0]
                app.rx_disarm()
                assert app.frames() == [frame]
            app.stop()
