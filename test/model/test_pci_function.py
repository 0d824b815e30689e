# SPDX-License-Identifier: BSD-3-Clause
"""The model as a PCI function, driven without QEMU, and mostly as no kernel would drive it."""

import os
import random
import struct

import pytest

from model import pci_machine as m
from model.pci_machine import PAGE, RAM_SIZE, field, machine, mailbox
from model.pci_queues import RECEIVED, SEND_ERROR, SENT, Queues
from support import harness

FRAME = bytes.fromhex("020000005e01 020000005e00 88b5") + bytes(range(86))
PTYS, PAOS, PPCNT, PPLM, MCIA = 0x5004, 0x5006, 0x5008, 0x5023, 0x9014
OPERATION, PROTECTION = 2, 4


def test_the_configuration_space():
    with machine(["cx5", "cx4lx,vf"], wire="pair") as guest:
        assert [each.config(0, 4) for each in guest.functions] == [0x101715b3, 0x101615b3]
        function = guest.functions[0]
        for at in 0x00, 0x10:
            function.config(at, 4, 0xffffffff)
        assert (function.config(0, 4), function.config(0x10, 4)) == (0x101715b3, 0xfe000000)
        for at, size in (0xfe, 4), (0x100, 1), (0xffffffff, 2), (0, 8):
            function.config(at, size, 0)
            assert function.config(at, size) == 0xffffffff
        assert struct.unpack(">4H", function.read(0, 8)) == (35, 16, 5, 2000)


def test_commands_must_wait_for_bring_up():
    with machine(breaks=["illegal-state"]) as guest:
        function = guest.functions[0].power_on()
        assert function.status(mailbox(m.NOP)) == m.BAD_SYSTEM_STATE
        function.run(m.ENABLE_HCA)
        function.run(m.NOP)
        assert function.status(mailbox(m.ALLOC_PD)) == m.BAD_SYSTEM_STATE
        assert function.status(mailbox(m.INIT_HCA)) != 0  # without pages
        pd = function.bring_up().run(m.ALLOC_PD)
        assert function.status(mailbox(0x7777)) == m.BAD_OPCODE
        function.bring_up()
        assert function.status(mailbox(m.DEALLOC_PD, fields={m.NUMBER: pd})) == m.BAD_RESOURCE


def test_what_devlink_needs_for_a_reload_and_for_the_version():
    with machine() as guest:
        function = guest.functions[0].bring_up()
        function.run(0x827, fields={(0x70, 16): 4789})  # adds a VXLAN port
        function.bring_up().run(0x828, fields={(0x70, 16): 4789})
        query = mailbox(m.ACCESS_REG, 0x28, {m.OP_MOD: 1, (0x50, 16): 0x9061, (0xdb, 5): 1})
        assert struct.unpack(">44xBBH", function.reply(query, 48)) == (16, 35, 2000)


def test_a_malformed_entry_is_not_delivered():
    with machine(breaks=["bad-command", "bad-doorbell", "dma-out-of-bounds"]) as guest:
        function = guest.functions[0].bring_up()
        entry, block = function.queue, function.blocks
        for at, kind, value, status in [
                (entry, "B", 0, 0x10), (entry + 4, "I", 0, 7), (entry + 4, "I", 1 << 31, 7),
                (entry + 56, "I", 1 << 31, 8), (entry + 8, "Q", RAM_SIZE - 512, 5),
                (entry + 8, "Q", block + 8, 5), (entry + 48, "Q", 2**64 - 512, 4),
                (entry + 60, "B", 9, 2), (block + 0x230, "Q", block, 3)]:
            function.post(mailbox(m.NOP, 0x400), 0x20)
            struct.pack_into(">" + kind, guest.ram, at, value)
            assert function.ring() == status << 1
        assert function.ring() == status << 1  # The entry is the kernel's again.
        function.post(mailbox(m.NOP))
        function.write(0x10, struct.pack(">Q", RAM_SIZE))
        assert function.ring() == 1


def test_addresses_and_lengths_are_checked():
    with machine(breaks=["bad-command", "dma-out-of-bounds", "misaligned"]) as guest:
        function = guest.functions[0].bring_up()
        page = guest.page()
        eq = function.run(*function.eq_mailbox([page]))
        cq = {(0xe8, 24): function.uar, (0x120, 32): eq}
        for command in [
                function.eq_mailbox([RAM_SIZE]), function.eq_mailbox([page, 2**64 - PAGE], 0, 7),
                function.eq_mailbox([page], 0, 7), function.eq_mailbox([page], vector=16),
                (m.CREATE_CQ, 0x110, {**cq, (0x240, 64): RAM_SIZE}, [page]),
                (m.CREATE_CQ, 0x110, {**cq, (0x240, 64): page + 4}, [page]),
                (m.CREATE_CQ, 0x110, {**cq, (0x120, 32): eq + 1}, [page]),
                (m.CREATE_UMEM, 0x30, {(0x140, 64): 2}, [page]),
                (m.CREATE_UMEM, 0x30, {(0x140, 64): 1 << 61}, [page]),
                (m.CREATE_UMEM, 0x30, {(0x140, 64): 1, (0x120, 32): PAGE}, [page]),
                (m.MANAGE_PAGES, 0x10, {m.OP_MOD: 1, (0x60, 32): 1}, [RAM_SIZE]),
                (m.MANAGE_PAGES, 0x10, {m.OP_MOD: 1, (0x60, 32): 100}, [page] * 100)]:
            assert function.status(mailbox(*command)) == m.BAD_PARAMETER, command
        function.run(m.CREATE_CQ, 0x110, {**cq, (0x240, 64): RAM_SIZE - 8}, [page])


def test_an_armed_eq_interrupts_once():
    message = f"writel {m.APIC:#x} 0x41"
    with machine(breaks=["dma-out-of-bounds"]) as guest:
        function = guest.functions[0].bring_up()
        ring = guest.page()
        eq = function.run(*function.eq_mailbox([ring], 1 << m.EVENT_COMMAND))
        assert not any(guest.ram[ring:ring + 64])
        function.arm_eq(eq, 0)
        function.run(m.NOP)
        assert (guest.ram[ring + 1], guest.ram[ring + 35]) == (m.EVENT_COMMAND, 1)
        assert (guest.messages(), function.read(m.MSIX_PENDING, 1)) == ([], b"\1")
        function.open_vector()
        function.run(m.NOP)
        assert guest.messages() == [message]
        function.arm_eq(eq, 1)
        assert guest.messages() == [message]
        # While qtest does not answer, the model goes on, and holds the last interrupt back.
        for _ in range(1000):
            function.arm_eq(eq, 1)
        assert 0 < len(guest.messages()) < 1000
        function.read(0, 4)
        assert guest.messages() == [message]
        function.open_vector(0x18)
        function.arm_eq(eq, 1)
        assert guest.messages() == []


def test_a_uid_names_only_its_own_objects_and_shared_ones():
    with machine(breaks=["bad-command"]) as guest:
        function = guest.functions[0].bring_up()
        first, second = (function.run(m.CREATE_UCTX, 0x40) for _ in range(2))
        pd = {m.NUMBER: function.run(m.ALLOC_PD, uid=first)}
        assert function.status(mailbox(m.DEALLOC_PD, fields=pd, uid=second)) == m.BAD_RESOURCE
        function.run(m.DEALLOC_PD, fields=pd)
        for owner, status in (0, m.BAD_RESOURCE), (0xffff, 0):
            counter = function.run(m.ALLOC_Q_COUNTER, uid=owner)
            assert function.status(mailbox(0x773, 0x20, {(0xf8, 8): counter}, uid=first)) == status
            assert function.status(mailbox(0x772, 0x10, {m.NUMBER: counter}, uid=first)) != 0
        assert function.status(mailbox(m.CREATE_UCTX, 0x40, uid=first)) == m.BAD_OPCODE
        pd = {m.NUMBER: function.run(m.ALLOC_PD, uid=first)}
        function.run(m.DESTROY_UCTX, fields={(0x50, 16): first})
        assert function.status(mailbox(m.DEALLOC_PD, fields=pd)) == m.BAD_RESOURCE
        assert function.status(mailbox(m.NOP, uid=first)) == m.BAD_PARAMETER


@pytest.mark.parametrize("user_is_older", [False, True])
def test_destroying_a_used_object_breaks_a_rule_unless_linux_would_try_it(user_is_older):
    with machine(breaks=[] if user_is_older else ["object-in-use"]) as guest:
        function = guest.functions[0].bring_up()
        queues = Queues(function)
        uid = function.run(m.CREATE_UCTX, 0x40)
        queues.cq = function.run(m.CREATE_CQ, 0x110, {
            (0xe8, 24): function.run(m.ALLOC_UAR, uid=uid), (0x120, 32): queues.eq}, [0], uid=uid)
        rq = {(0x148, 24): queues.cq, (0x280, 4): 1, (0x38c, 4): 4,
              (0x2c8, 24): function.run(m.ALLOC_PD, uid=uid)}
        if user_is_older:
            number = function.run(m.CREATE_RQ, 0x110, rq, [0], uid=uid)
        counter = function.run(m.ALLOC_Q_COUNTER, uid=uid)
        if not user_is_older:
            number = function.run(m.CREATE_RQ, 0x110, rq, [0], uid=uid)
        function.run(m.CREATE_RQ + 1, 0x110, {m.NUMBER: number, (0x80, 64): 8, (0x108, 4): 1,
                                              (0x160, 8): counter}, uid=uid)
        assert function.status(mailbox(0x772, 0x10, {m.NUMBER: counter}, uid=uid)) == m.BUSY


def test_frames_cross_scattered_pages_and_are_captured_and_counted(tmp_path):
    with machine(["cx5", "cx5,vf"], wire="pair", pcap=tmp_path / "pcap") as guest:
        sender, receiver = (Queues(each.bring_up()) for each in guest.functions)
        for queues in sender, receiver:
            queues.fill_key()
            assert queues.poll() == (SENT, 0)
        for count in range(200):
            frame = FRAME + bytes([count])
            receiver.post_receive()
            sender.send(frame)
            assert (sender.poll(), receiver.poll()) == ((SENT, 0), (RECEIVED, frame))
        counters = receiver.function.register(PPCNT, 0x100)
        assert (field(counters, (0x80, 64)), field(counters, (0x180, 64))) == (200, 200 * 105)
        sender.function.register(PAOS, 0x10, {(0x14, 4): 2, (0x20, 1): 1})
        assert guest.ram[receiver.eq_ring:receiver.eq_ring + 4] == bytes([0, m.EVENT_PORT, 0, 1])
        sender.send(FRAME)
    assert (tmp_path / "pcap").read_bytes().count(FRAME) == 200


def test_the_physical_layer_takes_only_what_it_offers():
    extended_admin, legacy_admin, fec_of_200g = (0xa0, 32), (0xc0, 32), (0x110, 16)
    with machine(["cx6dx"], breaks=["bad-command", "unadvertised-capability"]) as guest:
        function = guest.functions[0].bring_up()
        for number, reads, fields in [
                (PTYS, False, {extended_admin: 1 << 16}),  # 400 Gb/s
                (PTYS, False, {extended_admin: 1 << 6, legacy_admin: 1 << 27}),
                (PPLM, False, {fec_of_200g: 1}),  # no code
                (MCIA, True, {(0x20, 8): 0x50, (0x30, 16): 250, (0x50, 16): 7})]:
            header = mailbox(m.ACCESS_REG, fields={m.OP_MOD: reads, (0x50, 16): number})
            assert function.reply(header + m.packed(0x40, fields), 0x50)[0] != 0
        assert field(function.register(PTYS, 0x40), (0x100, 32)) == 1 << 12  # 200 Gb/s
        assert field(function.register(PPLM, 0x28, {fec_of_200g: 1 << 9}), (0x68, 24)) == 1 << 9
        function.register(PTYS, 0x40, {legacy_admin: 1 << 27})
        assert field(function.register(PTYS, 0x40), (0x100, 32)) == 1 << 6  # 25 Gb/s


def test_a_peer_gets_and_sends_datagrams():
    with machine(wire="netdev") as guest:
        function = guest.functions[0].bring_up()
        queues = Queues(function)
        queues.fill_key()
        queues.send(FRAME)
        assert function.peer.recv(2048) == FRAME
        queues.post_receive()
        function.peer.send(FRAME[::-1])
        for _ in range(2):  # The model has looked at the peer before it answers a second time.
            function.read(0, 4)
        assert [queues.poll() for _ in range(3)][2] == (RECEIVED, FRAME[::-1])


def test_a_key_allows_no_more_than_its_pages():
    with machine(breaks=["wrong-key", "dma-out-of-bounds", "malformed-wqe"]) as guest:
        function = guest.functions[0]
        free = Queues(function.bring_up())
        free.send(FRAME)
        assert free.poll() == (SEND_ERROR, PROTECTION)
        outside = Queues(function.bring_up())
        outside.fill_key([outside.buffer[0], RAM_SIZE])
        outside.send(FRAME)
        assert [outside.poll(), outside.poll()] == [(SENT, 0), (SEND_ERROR, PROTECTION)]
        beyond = Queues(function.bring_up())
        beyond.fill_key(first_octword=1)
        assert beyond.poll() == (SEND_ERROR, OPERATION)


def test_the_guest_gets_only_a_share_of_the_hosts_memory():
    with machine() as guest:
        function = guest.functions[0].bring_up()
        key = mailbox(m.CREATE_MKEY, 0x110, {(0x96, 2): 1, (0xe8, 24): function.run(m.ALLOC_PD),
                                             (0x220, 32): 1 << 25})  # 512 MiB of addresses
        assert [function.status(key) for _ in range(5)] == [0, 0, 0, 0, m.LIMIT]
        function.bring_up()


def test_faults_meet_the_commands_of_programs():
    with machine(faults=["command,at=2,status=8", "remove,on=command,at=4"]) as guest:
        function = guest.functions[0].bring_up()
        uid = function.run(m.CREATE_UCTX, 0x40)
        assert [function.status(mailbox(m.ALLOC_PD, uid=uid)) for _ in range(3)] == [0, 8, 0]
        function.post(mailbox(m.ALLOC_PD, uid=uid))
        assert function.ring() == 1
        assert (function.config(0, 4), function.read(0, 4)) == (0xffffffff, b"\xff" * 4)
    assert guest.errors.count("mlxsim: injected: ") == 2


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        # A mailbox is mostly zeros, so aim at the bytes that mean something.
        used = [at for at, byte in enumerate(data) if byte] or [0]
        at = (chance.choice(used) + chance.randint(-3, 3)) % len(data)
        data[at] = chance.choice([0, 1, 0xff, data[at] ^ 1 << chance.randrange(8),
                                  chance.randrange(256)])
    return bytes(data)


def test_no_guest_can_crash_the_model():
    seed = int(os.environ.get("MLXRING_SEED", random.getrandbits(32) if harness.LONG else 1))
    print("seed", seed)
    chance = random.Random(seed)
    with machine(breaks=None) as guest:
        function, first_page = guest.functions[0], guest.next_page
        for _ in range(1000 if harness.LONG else 20):
            guest.next_page, function.history = first_page, []
            guest.ram[first_page:first_page + 16 * PAGE] = bytes(16 * PAGE)
            queues = Queues(function.bring_up())
            queues.fill_key()
            queues.edit = lambda wqe: damaged(wqe, chance) if chance.random() < 0.05 else wqe
            for _ in range(60):
                command = damaged(chance.choice(function.history[3:]), chance)
                length = chance.choice([8, 0x20, *[len(command)] * 8])
                function.post(command[:length], out_length=chance.choice([8, 99]))
                function.ring()
                queues.post_receive()
                chance.choice([queues.fill_key, lambda: queues.send(FRAME)])()
                at = chance.choice([0x1000, m.MSIX_TABLE + 0xf8, function.uar * PAGE + 0x20,
                                    function.uar * PAGE + 0x40, chance.randrange(0x20, 1 << 32)])
                at += chance.choice([0, 0, 4, 7])
                function.write(at, chance.randbytes(chance.randint(1, 8)))
                function.read(at + chance.randrange(32), chance.randint(1, 8))
        function.bring_up().run(m.NOP)
