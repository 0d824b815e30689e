/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware commands through DevX, and events. Offsets are bits from the start of the mailbox. */

#include <errno.h>
#include <stdio.h>

#include "sequence.h"
#include "support/fields.h"

#define MAILBOX_SIZE 0x120
#define HEADER_SIZE 16
#define WQ_CONTEXT 0x280
#define RECORD_OFFSET (8 * PAGE)

enum {
	RESET,
	READY,
	ERROR = 3
};

/* The opcodes of a kind's commands, or 0. */
static const struct {
	uint16_t create, modify, query;
} opcodes[KIND_COUNT] = {
	[DEVX_DOMAIN] = {0x816},
	[DEVX_TIS] = {0x912},
	[DEVX_COUNTER] = {0x771, 0, 0x773},
	[DEVX_CQ] = {0x400, 0, 0x402},
	[DEVX_SQ] = {0x904, 0x905, 0x907},
	[DEVX_RQ] = {0x908, 0x909, 0x90b},
	[DEVX_RMP] = {0x90c, 0, 0x90f},
	[DEVX_RQT] = {0x916, 0x917},
	[DEVX_TIR] = {0x900, 0x901},
};

static void
show_status(int error, const uint8_t *out)
{
	if (error == EREMOTEIO)
		printf(" status=%u", out[0]);
}

static size_t
finish_mailbox(uint8_t *in, uint16_t opcode)
{
	put(in, 0, 16, opcode);
	if (below(3) != 0)
		return MAILBOX_SIZE;
	/* Linux replaces the uid, and refuses to tunnel these commands to another function. */
	put(in, 0x10, 16, USUALLY("uid", 0, 1, 77));
	put(in, 0x20, 16, USUALLY("tunnel", 0, 1));
	return USUALLY("in_length", MAILBOX_SIZE, HEADER_SIZE - 8);
}

struct thing *
create_object(enum kind kind, const uint8_t *in, size_t length)
{
	uint8_t out[HEADER_SIZE] = {0};
	void *object = mlx5dv_devx_obj_create(context, in, length, out, sizeof(out));
	const int error = errno;
	struct thing *thing = keep(kind, object);

	if (thing != NULL)
		thing->number = get(out, 0x48, 24);
	else
		show_status(error, out);
	return thing;
}

static void
create(enum kind kind, uint8_t *in)
{
	create_object(kind, in, finish_mailbox(in, opcodes[kind].create));
}

static void
create_domain(void)
{
	create(DEVX_DOMAIN, (uint8_t[MAILBOX_SIZE]){0});
}

static void
create_counter(void)
{
	create(DEVX_COUNTER, (uint8_t[MAILBOX_SIZE]){0});
}

static void
create_tis(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0x228, 24, number_of(DEVX_DOMAIN));
	create(DEVX_TIS, in);
}

static uint64_t
ring_offset(void)
{
	return USUALLY("ring_offset", 0, 64, 4 * PAGE, 15 * PAGE);
}

static uint64_t
record_offset(void)
{
	return USUALLY("record_offset", RECORD_OFFSET, RECORD_OFFSET + 4, 16 * PAGE);
}

static void
create_cq(void)
{
	const uint32_t umem = number_of(UMEM);
	uint8_t in[MAILBOX_SIZE] = {0};
	uint32_t eqn = 0;

	mlx5dv_devx_query_eqn(context, 0, &eqn);
	/* Linux sets the bits that say that the umems are valid, whatever the caller has put. */
	put(in, 0x86, 1, USUALLY("record_valid", 0, 1));
	put(in, 0xa0, 32, umem);
	put(in, 0xe3, 5, USUALLY("log_size", 6, 0, 10, 25));
	put(in, 0xe8, 24, number_of(UAR));
	put(in, 0x120, 32, USUALLY("wrong_eq", 0, 1) ? 0xfe : eqn);
	put(in, 0x240, 64, record_offset());
	put(in, 0x280, 64, ring_offset());
	put(in, 0x2c0, 32, umem);
	create(DEVX_CQ, in);
}

static void
describe_ring(uint8_t *in, unsigned int log_stride)
{
	const uint32_t umem = number_of(UMEM);

	put(in, WQ_CONTEXT, 4, 1); /* cyclic */
	put(in, WQ_CONTEXT + 0x48, 24, number_of(PD));
	put(in, WQ_CONTEXT + 0x80, 64, record_offset());
	put(in, WQ_CONTEXT + 0x10c, 4, USUALLY("log_stride", log_stride, 3));
	put(in, WQ_CONTEXT + 0x11b, 5, USUALLY("log_size", 6, 13, 20));
	put(in, WQ_CONTEXT + 0x140, 32, umem);
	put(in, WQ_CONTEXT + 0x160, 32, umem);
	put(in, WQ_CONTEXT + 0x180, 64, ring_offset());
}

static void
create_sq(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0x148, 24, number_of(DEVX_CQ));
	put(in, 0x200, 16, 1);
	put(in, 0x268, 24, number_of(DEVX_TIS));
	put(in, WQ_CONTEXT + 0x68, 24, number_of(UAR));
	describe_ring(in, 6);
	create(DEVX_SQ, in);
}

static void
create_rq(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0x148, 24, number_of(DEVX_CQ));
	if (below(2) == 0)
		put(in, 0x160, 8, need(DEVX_COUNTER)->number);
	if (below(4) == 0) {
		put(in, 0x104, 4, 1); /* Its WQEs are in an RMP. */
		put(in, 0x188, 24, number_of(DEVX_RMP));
	} else {
		describe_ring(in, 4);
	}
	create(DEVX_RQ, in);
}

static void
create_rmp(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0x108, 4, USUALLY("state", READY, RESET));
	put(in, 0x120, 1, 1); /* WQEs without a header */
	describe_ring(in, 4);
	create(DEVX_RMP, in);
}

static void
describe_rqt(uint8_t *in)
{
	put(in, 0x1b0, 16, 2);
	put(in, 0x1d0, 16, USUALLY("size", 2, 0, 1, 3));
	put(in, 0x880, 32, number_of(DEVX_RQ));
	put(in, 0x8a0, 32, number_of(DEVX_RQ));
}

static void
create_rqt(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	describe_rqt(in);
	create(DEVX_RQT, in);
}

static void
create_tir(void)
{
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0x228, 24, number_of(DEVX_DOMAIN));
	if (below(2) == 0) {
		put(in, 0x1e8, 24, number_of(DEVX_RQ));
	} else {
		put(in, 0x120, 4, 1); /* indirect */
		put(in, 0x208, 24, number_of(DEVX_RQT));
		put(in, 0x220, 4, 2); /* Toeplitz */
		put(in, 0x382, 30, 0xf);
	}
	create(DEVX_TIR, in);
}

/* Now and then the mailbox names another object than the handle does. */
static uint32_t
subject(const struct thing *thing)
{
	return below(8) != 0 ? thing->number : number_of(thing->kind);
}

static void
modify(void)
{
	struct thing *thing = need(ANY("kind", DEVX_SQ, DEVX_RQ, DEVX_RQ, DEVX_RQT, DEVX_TIR));
	const uint32_t number = subject(thing);
	uint8_t in[MAILBOX_SIZE] = {0}, out[HEADER_SIZE] = {0};
	unsigned int state = RESET;
	int error;

	if (thing->kind == DEVX_RQT) {
		describe_rqt(in);
		put(in, 0x80, 64, 1); /* the list */
	} else if (thing->kind == DEVX_TIR) {
		put(in, 0x220, 4, 2);
		put(in, 0x80, 64, 4); /* the hash */
	} else {
		state = ANY("to", RESET, READY, READY, ERROR);
		put(in, 0x40, 4, USUALLY("from", thing->state, RESET, READY, ERROR));
		put(in, 0x108, 4, state);
	}
	put(in, 0x48, 24, number);
	error = mlx5dv_devx_obj_modify(thing->object, in,
				       finish_mailbox(in, opcodes[thing->kind].modify), out,
				       sizeof(out));
	outcome(error);
	show_status(error, out);
	if (error == 0)
		thing->state = state;
}

static void
query(void)
{
	const struct thing *thing =
		need(ANY("kind", DEVX_COUNTER, DEVX_CQ, DEVX_SQ, DEVX_RQ, DEVX_RMP));
	uint8_t in[MAILBOX_SIZE] = {0}, out[MAILBOX_SIZE] = {0};
	int error;

	if (thing->kind == DEVX_COUNTER)
		put(in, 0xf8, 8, thing->number);
	else
		put(in, 0x48, 24, subject(thing));
	error = mlx5dv_devx_obj_query(thing->object, in,
				      finish_mailbox(in, opcodes[thing->kind].query), out,
				      USUALLY("out_length", sizeof(out), HEADER_SIZE, 8));
	outcome(error);
	show_status(error, out);
	printf(" state=%u", (unsigned int)get(out, 0x108, 4));
}

/* Each DevX call takes only its own class of commands. */
static void
use_wrong_call(void)
{
	const unsigned int call = ANY("call", 0, 1, 2, 3);
	const uint16_t own[] = {0x100, 0x816, 0x403, 0x402};
	uint8_t in[MAILBOX_SIZE] = {0}, out[MAILBOX_SIZE] = {0};
	/* Those above, destroys, commands that Linux keeps for itself, and no command at all */
	const uint16_t opcode = ANY("opcode", 0x100, 0x816, 0x909, 0x402, 0x401, 0x90a, 0x817,
				    0x102, 0x103, 0x109, 0x301, 0x800, 0x802, 0x805, 0, 0x7777);
	const struct thing *cq = need(DEVX_CQ);

	if (opcode == own[call])
		return;
	put(in, 0, 16, opcode);
	put(in, 0x48, 24, cq->number);
	if (call == 0)
		outcome(mlx5dv_devx_general_cmd(context, in, sizeof(in), out, sizeof(out)));
	else if (call == 1)
		keep(DEVX_DOMAIN,
		     mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out)));
	else if (call == 2)
		outcome(mlx5dv_devx_obj_modify(cq->object, in, sizeof(in), out, sizeof(out)));
	else
		outcome(mlx5dv_devx_obj_query(cq->object, in, sizeof(in), out, sizeof(out)));
}

static void
query_capabilities(void)
{
	uint8_t in[HEADER_SIZE] = {0}, out[HEADER_SIZE + PAGE] = {0};
	int error;

	put(in, 0, 16, 0x100);
	put(in, 0x30, 16, ANY("page", 0, 1, 3, 0xf, 0x7f));
	error = mlx5dv_devx_general_cmd(context, in, USUALLY("in_length", sizeof(in), 8), out,
					USUALLY("out_length", sizeof(out), HEADER_SIZE, 8));
	outcome(error);
	show_status(error, out);
}

static void
query_eqn(void)
{
	uint32_t eqn;

	outcome(mlx5dv_devx_query_eqn(context, ANY("vector", 0, 1, 9999), &eqn));
}

static void
create_events(void)
{
	keep(EVENTS, mlx5dv_devx_create_event_channel(context, ANY("flags", 0, 0, 1, 1, 2)));
}

static void
subscribe(void)
{
	struct mlx5dv_devx_event_channel *channel = need(EVENTS)->object;
	const struct thing *thing = need(ANY("kind", DEVX_CQ, DEVX_SQ, DEVX_RQ, DEVX_TIR));
	/* A completion, a queue's errors, its last WQE, a port's change, and no event at all */
	uint16_t types[17] = {ANY("type", 0, 0, 4, 5, 0x13, 9, 0xf0, 0x100)};

	outcome(mlx5dv_devx_subscribe_devx_event(
		channel, thing->object, USUALLY("size", sizeof(types[0]), 0, 3, 4, sizeof(types)),
		types, 1));
}

const struct call devx_calls[] = {
	{"devx_domain", 1, create_domain},
	{"devx_counter", 1, create_counter},
	{"devx_tis", 3, create_tis},
	{"devx_cq", 4, create_cq},
	{"devx_sq", 5, create_sq},
	{"devx_rq", 8, create_rq},
	{"devx_rmp", 2, create_rmp},
	{"devx_rqt", 3, create_rqt},
	{"devx_tir", 5, create_tir},
	{"devx_modify", 10, modify},
	{"devx_query", 4, query},
	{"devx_wrong_call", 3, use_wrong_call},
	{"devx_capabilities", 1, query_capabilities},
	{"devx_eqn", 1, query_eqn},
	{"devx_events", 2, create_events},
	{"devx_subscribe", 3, subscribe},
	{0},
};
