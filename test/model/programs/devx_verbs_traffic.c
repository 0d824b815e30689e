/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs that post and poll with libmlx5's own code. */

#include <string.h>

#include "devx_verbs_queues.h"

#define SLOTS 128
#define SLOT_SIZE 512
#define HEAD_SIZE 100 /* of a receive's first segment */
#define TAIL_START 128
#define MAX_BURST 23
#define MIN_LENGTH 60
#define MAX_INLINE 200

/* Receives take the slots in turn. A receive's wr_id is its slot, a send's is its serial. */
static struct {
	uint8_t receive[SLOTS][SLOT_SIZE];
	uint8_t send[SLOTS][SLOT_SIZE];
} memory;
static unsigned int next_slot;
static uint64_t next_serial;

static struct ibv_sge
segment(const uint8_t *start, uint32_t length)
{
	if (rig.mr == NULL)
		rig.mr = ibv_reg_mr(rig.pd, &memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
	require(rig.mr != NULL, "registering memory");
	return (struct ibv_sge){(uintptr_t)start, length, rig.mr->lkey};
}

static void
post_receive(const struct thing *target, unsigned int slot)
{
	struct ibv_sge list[] = {
		segment(memory.receive[slot], HEAD_SIZE),
		segment(memory.receive[slot] + TAIL_START, SLOT_SIZE - TAIL_START)};
	struct ibv_recv_wr request = {.wr_id = slot, .sg_list = list, .num_sge = 2}, *bad;
	int error;

	memset(memory.receive[slot], 0, SLOT_SIZE);
	if (target->srq != NULL)
		error = ibv_post_srq_recv(target->srq, &request, &bad);
	else if (target->wq != NULL)
		error = ibv_post_wq_recv(target->wq, &request, &bad);
	else
		error = ibv_post_recv(target->qp, &request, &bad);
	require(error == 0, "posting a receive");
}

/* Joins the two segments. */
static const uint8_t *
received(const struct ibv_wc *completion)
{
	uint8_t *slot = memory.receive[completion->wr_id];

	memmove(slot + HEAD_SIZE, slot + TAIL_START, SLOT_SIZE - TAIL_START);
	return slot;
}

/* Frames go to 02:00:00:00:00:10 and :11, and differ in length and in every later byte. */
static uint32_t
build_frame(uint64_t serial, uint8_t *frame)
{
	const uint32_t length = MIN_LENGTH + serial * 37 % 400;

	memcpy(frame, (uint8_t[]){2, 0, 0, 0, 0, 0x10 + (serial % 3 == 0)}, 6);
	for (uint32_t i = 6; i < length; i++)
		frame[i] = (serial + i) % 251;
	return length;
}

/* Short frames go inline, so that WQEs of one to four blocks meet the end of the ring. */
static void
post_send(struct ibv_qp *qp, bool signalled, uint32_t key_offset)
{
	uint8_t *frame = memory.send[next_serial % SLOTS];
	const uint32_t length = build_frame(next_serial, frame);
	struct ibv_sge list[] = {segment(frame, 30), segment(frame + 30, length - 30)};
	struct ibv_send_wr *bad, request = {
					 .wr_id = next_serial++,
					 .sg_list = list,
					 .num_sge = 2,
					 .opcode = IBV_WR_SEND,
					 .send_flags = signalled ? IBV_SEND_SIGNALED : 0,
				 };

	if (length <= MAX_INLINE && key_offset == 0)
		request.send_flags |= IBV_SEND_INLINE;
	list[1].lkey += key_offset;
	require(ibv_post_send(qp, &request, &bad) == 0, "posting a send");
}

/* ibv_recv QP|WQ|SRQ COUNT */
static void
receive(char **arguments)
{
	for (uint64_t count = number(arguments[1]); count > 0; count--)
		post_receive(thing_named(arguments[0]), next_slot++ % SLOTS);
}

/* ibv_send QP KEY_OFFSET: anything but 0 makes the lkey wrong. */
static void
send_one(char **arguments)
{
	post_send(thing_named(arguments[0])->qp, true, number(arguments[1]));
}

static bool
poll_one(struct ibv_wc *completion)
{
	const int count = ibv_poll_cq(library.cq, 1, completion);

	require(count >= 0, "polling");
	return count > 0;
}

static void
poll_all(char **arguments)
{
	struct ibv_wc completion;

	(void)arguments;
	while (poll_one(&completion)) {
		printf("{\"event\": \"wc\", \"id\": %d, \"status\": %d, \"data\": \"",
		       (int)completion.wr_id, completion.status);
		if (completion.status == IBV_WC_SUCCESS && completion.opcode == IBV_WC_RECV)
			print_hex(received(&completion), completion.byte_len);
		puts("\"}");
	}
}

/* Waits for a burst that is on its way. Only its last send asked for a completion. */
static void
collect(const struct thing *target, uint64_t serial)
{
	uint8_t expected[SLOT_SIZE];
	struct ibv_wc completion;
	bool sent = false;

	while (!sent || serial < next_serial) {
		if (!poll_one(&completion)) {
			require(!rig.model->is_stepped(), "finding every completion");
			continue;
		}
		require(completion.status == IBV_WC_SUCCESS, "a completion's status");
		if (completion.opcode == IBV_WC_SEND) {
			require(!sent && completion.wr_id == next_serial - 1, "a send's wr_id");
			sent = true;
			continue;
		}
		require(completion.byte_len == build_frame(serial++, expected) &&
				memcmp(received(&completion), expected, completion.byte_len) == 0,
			"comparing a frame");
		post_receive(target, completion.wr_id);
	}
}

/* ibv_circulate QP QP|SRQ COUNT: sends from the first, and compares what the second receives. */
static void
circulate(char **arguments)
{
	const uint64_t end = next_serial + number(arguments[2]);

	for (unsigned int round = 0; next_serial < end; round++) {
		const uint64_t first = next_serial;
		const uint64_t wanted = first + 1 + round % MAX_BURST;
		const uint64_t stop = wanted < end ? wanted : end;

		while (next_serial < stop)
			post_send(thing_named(arguments[0])->qp, next_serial + 1 == stop, 0);
		if (rig.model->is_stepped())
			rig.model->step();
		collect(thing_named(arguments[1]), first);
	}
}

const struct verb library_traffic_verbs[] = {
	{"ibv_recv", 2, receive},	 {"ibv_send", 2, send_one}, {"ibv_poll", 0, poll_all},
	{"ibv_circulate", 3, circulate}, {NULL, 0, NULL},
};
