# SPDX-License-Identifier: BSD-3-Clause
"""An SQ and an RQ of a guest's kernel, whose rings and buffers lie in scattered pages."""

import struct

from model import pci_machine as m
from model.pci_machine import PAGE

IOVA = 0x7000_0000
SEND, UMR = 0x0a, 0x25
SENT, RECEIVED, SEND_ERROR = 0x0, 0x2, 0xd
LOG_SIZE = 7  # Each ring but the RQ's has two pages.


class Queues:
    def __init__(self, function):
        self.function, self.ram, machine = function, function.ram, function.machine
        self.records, self.rq_ring, self.eq_ring = (machine.page() for _ in range(3))
        self.cq_ring, self.sq_ring, self.buffer = (machine.scattered(2) for _ in range(3))
        self.sent = self.posted = self.polled = 0
        self.edit = bytes  # gets each send WQE before it is posted
        self.pd = function.run(m.ALLOC_PD)
        self.eq = function.run(*function.eq_mailbox([self.eq_ring], 1 << m.EVENT_PORT))
        self.cq = function.run(m.CREATE_CQ, 0x110, {
            (0xe3, 5): LOG_SIZE, (0xe8, 24): function.uar, (0x120, 32): self.eq,
            (0x240, 64): self.records}, self.cq_ring)
        tis = function.run(m.CREATE_TIS, 0xc0, {(0x228, 24): function.run(m.ALLOC_DOMAIN)})
        self.sq = self.start(m.CREATE_SQ, 6, self.sq_ring, self.records + 64, {
            (0x10c, 1): 1, (0x200, 16): 1, (0x268, 24): tis, (0x2e8, 24): function.uar})
        self.steer_to(self.start(m.CREATE_RQ, 4, [self.rq_ring], self.records + 128, {}))
        # A free key with room for eight pages, which UMR may change.
        self.key = function.run(m.CREATE_MKEY, 0x110, {
            (0x81, 1): 1, (0x90, 1): 1, (0x96, 2): 1, (0xe8, 24): self.pd, (0x220, 32): 4}) << 8

    def start(self, opcode, log_stride, pages, record, fields):
        number = self.function.run(opcode, 0x110, {
            (0x148, 24): self.cq, (0x280, 4): 1, (0x2c8, 24): self.pd, (0x300, 64): record,
            (0x38c, 4): log_stride, (0x39b, 5): LOG_SIZE, **fields}, pages)
        self.function.run(opcode + 1, 0x110, {m.NUMBER: number, (0x108, 4): 1})
        return number

    def steer_to(self, rq):
        run = self.function.run
        tir = run(m.CREATE_TIR, 0x110, {(0x1e8, 24): rq})
        table = {(0xa8, 24): run(m.CREATE_TABLE, 0x40, {(0xc8, 8): 1})}
        run(m.SET_ROOT, 0x40, table)
        group = run(m.CREATE_GROUP, 0x400, table)
        run(m.SET_ENTRY, 0x348, {**table, (0x220, 32): group, (0x270, 16): 4, (0x288, 24): 1,
                                 (0x1a00, 8): 2, (0x1a08, 24): tir})

    def post_send(self, opcode, body, key=0):
        wqe = struct.pack(">IIII", self.sent << 8 | opcode, self.sq << 8 | 1 + len(body) // 16, 8,
                          key) + body
        wqe = self.edit(wqe)
        for at in range(0, len(wqe), 64):
            page, index = divmod(self.sent % (1 << LOG_SIZE), 64)
            struct.pack_into("64s", self.ram, self.sq_ring[page] + 64 * index, wqe[at:at + 64])
            self.sent += 1
        struct.pack_into(">I", self.ram, self.records + 68, self.sent)
        self.function.write(self.function.uar * PAGE + 0x800, wqe[:8])

    def fill_key(self, pages=None, first_octword=0):
        """Makes the key cover two pages from IOVA on, by default those of the buffer."""
        mask = 1 << 0 | 1 << 1 | 1 << 6 | 1 << 18 | 1 << 29
        context = m.packed(64, {(0x14, 1): 1, (0x80, 64): IOVA, (0xc0, 64): 2 * PAGE,
                                (0x1da, 6): 12})
        self.post_send(UMR, struct.pack(">B3xHHQ32x", 0x90, 4, first_octword, mask) + context
                       + struct.pack(">2Q48x", *pages or self.buffer), self.key)

    def send(self, frame):
        """The frame begins at the end of the buffer's first page, and goes on in the second."""
        self.ram[self.buffer[0] + PAGE - 20:self.buffer[0] + PAGE] = frame[:20]
        self.ram[self.buffer[1]:self.buffer[1] + len(frame) - 20] = frame[20:]
        self.post_send(SEND, struct.pack(">16xIIQ", len(frame), self.key, IOVA + PAGE - 20))

    def post_receive(self):
        """Each frame goes to the start of the buffer."""
        struct.pack_into(">IIQ", self.ram, self.rq_ring + 16 * (self.posted % (1 << LOG_SIZE)),
                         2048, self.key, IOVA)
        self.posted += 1
        struct.pack_into(">I", self.ram, self.records + 128, self.posted)

    def poll(self):
        """Returns the opcode of the next CQE, and the frame or the syndrome."""
        page, index = divmod(self.polled % (1 << LOG_SIZE), 64)
        at = self.cq_ring[page] + 64 * index
        cqe = self.ram[at:at + 64]
        assert any(cqe) and cqe[63] & 1 == self.polled >> LOG_SIZE & 1
        self.polled += 1
        struct.pack_into(">I", self.ram, self.records, self.polled)
        opcode = cqe[63] >> 4
        if opcode == RECEIVED:
            return opcode, self.ram[self.buffer[0]:self.buffer[0] + m.field(cqe, (0x160, 32))]
        return opcode, cqe[55] if opcode == SEND_ERROR else 0
