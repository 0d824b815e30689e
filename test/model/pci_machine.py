# SPDX-License-Identifier: BSD-3-Clause
"""Plays the parts of QEMU and of a guest's kernel, for the model's PCI functions."""

import contextlib
import mmap
import os
import socket
import struct
import subprocess
import tempfile

from support import harness, logs

MEMORY_MAP, REPLY, CONFIG_WRITE, CONFIG_READ, BAR_WRITE, BAR_READ, _, RESET = range(8)
RAM_SIZE = 4 << 20
PAGE = 4096
APIC = 0xfee00000
MSIX_FLAGS, MSIX_TABLE, MSIX_PENDING = 0x9e, 0x2000, 0x3000

INIT_HCA, ENABLE_HCA, QUERY_PAGES, MANAGE_PAGES = 0x102, 0x104, 0x107, 0x108
CREATE_MKEY, CREATE_EQ, CREATE_CQ, ALLOC_Q_COUNTER = 0x200, 0x301, 0x400, 0x771
ALLOC_PD, DEALLOC_PD, ALLOC_UAR, ACCESS_REG, NOP = 0x800, 0x801, 0x802, 0x805, 0x80d
ALLOC_DOMAIN, CREATE_TIR, CREATE_SQ, CREATE_RQ, CREATE_TIS = 0x816, 0x900, 0x904, 0x908, 0x912
SET_ROOT, CREATE_TABLE, CREATE_GROUP, SET_ENTRY = 0x92f, 0x930, 0x933, 0x936
CREATE_UCTX, DESTROY_UCTX, CREATE_UMEM = 0xa04, 0xa06, 0xa08
BAD_OPCODE, BAD_PARAMETER, BAD_SYSTEM_STATE, BAD_RESOURCE, BUSY, LIMIT = 2, 3, 4, 5, 6, 8
EVENT_PORT, EVENT_COMMAND = 0x09, 0x0a

# Fields are (offset, width) in bits.
UID, OP_MOD, NUMBER = (0x10, 16), (0x30, 16), (0x48, 24)


def packed(size, fields):
    number = sum(value << 8 * size - offset - width for (offset, width), value in fields.items())
    return number.to_bytes(size, "big")


def field(data, where):
    offset, width = where
    return int.from_bytes(data, "big") >> 8 * len(data) - offset - width & (1 << width) - 1


def mailbox(opcode, size=0x10, fields=None, pages=(), uid=0):
    return (packed(size, {(0, 16): opcode, UID: uid, **(fields or {})})
            + struct.pack(f">{len(pages)}Q", *pages))


class Function:
    def __init__(self, machine, link, peer):
        self.machine, self.link, self.peer, self.ram = machine, link, peer, machine.ram
        self.queue, self.blocks = machine.page(), machine.page(8)
        self.history = []  # of the commands that have succeeded

    def ask(self, kind, payload=b""):
        self.link.sendall(struct.pack("i4xQ", kind, len(payload)) + payload)
        return struct.unpack("16xQ", self.link.recv(24, socket.MSG_WAITALL))[0]

    def config(self, at, size, value=None):
        kind = CONFIG_READ if value is None else CONFIG_WRITE
        return self.ask(kind, struct.pack("III", at, value or 0, size))

    def read(self, at, size):
        return self.ask(BAR_READ, struct.pack("QQI4x", at, 0, size)).to_bytes(8, "little")[:size]

    def write(self, at, data):
        self.ask(BAR_WRITE, struct.pack("Q8sI4x", at, data, len(data)))

    def power_on(self):
        self.ask(RESET)
        self.config(0x04, 2, 0x6)
        self.write(0x10, struct.pack(">Q", self.queue))
        return self

    def chain(self, start, data):
        """Lays out all of a mailbox but its header, in blocks."""
        for number, at in enumerate(range(16, len(data), 512)):
            block = start + 1024 * number
            struct.pack_into(">512s48xQIxB2x", self.ram, block, data[at:at + 512], block + 1024,
                             number, 1)

    def post(self, command, out_length=16):
        replies = self.blocks + 4 * PAGE
        self.chain(self.blocks, command)
        self.chain(replies, bytes(out_length))
        struct.pack_into(">B3xIQ16s16xQIB2xB", self.ram, self.queue, 7, len(command), self.blocks,
                         command, replies, out_length, 1, 1)

    def ring(self):
        """Returns the entry's last byte: its delivery status, and below that its owner."""
        self.write(0x18, struct.pack(">I", 1))
        return self.ram[self.queue + 63]

    def reply(self, command, out_length=16):
        self.post(command, out_length)
        assert self.ring() == 0
        return (self.ram[self.queue + 32:self.queue + 48]
                + self.ram[self.blocks + 4 * PAGE:self.blocks + 4 * PAGE + out_length - 16])

    def status(self, command):
        return self.reply(command)[0]

    def run(self, *args, **keywords):
        """Runs a command that must succeed. Returns the number of what it has created."""
        command = mailbox(*args, **keywords)
        reply = self.reply(command)
        assert reply[0] == 0
        self.history.append(command)
        return field(reply, NUMBER)

    def bring_up(self):
        self.power_on().run(ENABLE_HCA)
        count = field(self.reply(mailbox(QUERY_PAGES, fields={OP_MOD: 2})), (0x60, 32))
        self.run(MANAGE_PAGES, fields={OP_MOD: 1, (0x60, 32): count},
                 pages=[RAM_SIZE - PAGE] * count)
        self.run(INIT_HCA)
        self.uar = self.run(ALLOC_UAR)
        return self

    def eq_mailbox(self, pages, types=0, log_size=6, vector=0):
        fields = {(0xe3, 5): log_size, (0xe8, 24): self.uar, (0x134, 12): vector,
                  (0x2c0, 64): types}
        return CREATE_EQ, 0x110, fields, pages

    def open_vector(self, address=APIC):
        self.write(MSIX_TABLE, struct.pack("<Q", address))
        self.write(MSIX_TABLE + 8, struct.pack("<II", 0x41, 0))
        self.config(MSIX_FLAGS, 2, 0x8000)

    def arm_eq(self, number, consumer):
        self.write(self.uar * PAGE + 0x40, struct.pack(">I", number << 24 | consumer))

    def register(self, number, size, fields=None):
        """Writes the register if there are fields. Returns what it holds."""
        header = mailbox(ACCESS_REG, fields={OP_MOD: fields is None, (0x50, 16): number})
        reply = self.reply(header + packed(size, fields or {}), 16 + size)
        assert reply[0] == 0
        return reply[16:]


class Machine:
    def __init__(self, interrupts, links, peers):
        self.interrupts, self.next_page = interrupts, PAGE
        fd = os.memfd_create("ram")
        os.ftruncate(fd, RAM_SIZE)
        self.ram = mmap.mmap(fd, RAM_SIZE)
        message = struct.pack("i4xQ Q56x Q56x Q56x", MEMORY_MAP, 192, 0, RAM_SIZE, 0)
        socket.send_fds(links[0], [message], [fd])
        os.close(fd)
        self.functions = [Function(self, link, peer) for link, peer in zip(links, peers)]
        self.errors = ""

    def page(self, count=1):
        self.next_page += count * PAGE
        return self.next_page - count * PAGE

    def scattered(self, count):
        """Pages of which none follows the one before."""
        return [self.page() for _ in range(count)][::-1]

    def messages(self):
        """The writes that the model has asked qtest for, since the last call."""
        try:
            lines = self.interrupts.recv(1 << 16, socket.MSG_DONTWAIT).decode().splitlines()
        except BlockingIOError:
            return []
        self.interrupts.sendall(b"OK\n" * len(lines))
        return lines


@contextlib.contextmanager
def machine(nics=("cx5",), breaks=(), **options):
    """In the end, the model must leave in good order, and have seen just these rules broken."""
    kinds = [socket.SOCK_STREAM] + [socket.SOCK_STREAM, socket.SOCK_DGRAM] * len(nics)
    own, theirs = zip(*(socket.socketpair(type=kind) for kind in kinds))
    for end in own[1:]:
        end.settimeout(harness.TIMEOUT)
    for end in theirs[2::2]:
        end.setblocking(False)
    fds = [end.fileno() for end in theirs]
    command = harness.on_model([harness.built("test/model/programs/pci"), *fds], nics, **options)
    with tempfile.TemporaryFile("w+") as errors:
        process = harness.spawn(command, pass_fds=fds, stderr=errors, stdin=subprocess.DEVNULL)
        try:
            for end in theirs:
                end.close()
            guest = Machine(own[0], own[1::2], own[2::2])
            yield guest
        finally:
            for end in own:
                end.close()
            try:
                status = process.wait(harness.TIMEOUT)
            finally:
                harness.kill(process)
                errors.seek(0)
                text = errors.read()
                print(text)
    guest.errors = text
    broken = set(logs.broken_rules(text))
    assert status == (harness.EXIT_RULE_BROKEN if broken else 0)
    assert breaks is None or broken == set(breaks)
