/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program that makes random verbs and DevX calls, good and bad, and prints a line for each: its
 * arguments and its outcome. A line has nothing that two right kernels could differ in, such as an
 * address or an object's number. The calls keep to what the model's pages say is modelled.
 */

#ifndef SEQUENCE_H
#define SEQUENCE_H

#include <stdbool.h>
#include <stdint.h>

#include <infiniband/mlx5dv.h>

#define PAGE 4096
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum kind {
	PD,
	MR,
	CHANNEL,
	CQ,
	SRQ,
	WQ,
	TABLE,
	QP,
	RSS_QP,
	FLOW,
	MATCHER,
	FLOW_ACTION,
	UMEM,
	UAR,
	EVENTS,
	DEVX_DOMAIN,
	DEVX_TIS,
	DEVX_COUNTER,
	DEVX_CQ,
	DEVX_SQ,
	DEVX_RQ,
	DEVX_RMP,
	DEVX_RQT,
	DEVX_TIR,
	DEVX_TABLE,
	DEVX_GROUP,
	DEVX_ENTRY,
	DEVX_FLOW_COUNTER,
	KIND_COUNT,
};

struct thing {
	enum kind kind;
	struct ibv_context *owner;
	void *object; /* NULL once it has been destroyed */
	uint32_t number; /* for mailboxes */
	unsigned int state; /* of a queue; or a group's table, or a counter's bulk */
};

/* Tables of these end with a NULL name. */
struct call {
	const char *name;
	unsigned int weight;
	void (*make)(void);
};

extern const struct call caller_calls[], devx_calls[], flow_calls[], memory_calls[], queue_calls[];

extern const struct call table_calls[];

/* devx.c. Prints the outcome, and returns the new thing or NULL. */
struct thing *create_object(enum kind kind, const uint8_t *in, size_t length);

/* choice.c */
/* The present call is for this context. */
extern struct ibv_context *context;
/*
 * Each step has its own random numbers, so that a difference disturbs few later steps. With
 * only_usual, each choice is the first value, and each number the largest.
 */
void begin_step(uint64_t seed, unsigned int step, bool only_usual);
unsigned int below(unsigned int limit);

uint64_t choose(const char *name, bool favour_first, const uint64_t *values, size_t count);
#define VALUES(...) (const uint64_t[]){__VA_ARGS__}, COUNT(((const uint64_t[]){__VA_ARGS__}))
/* These give one of the values, and print it. USUALLY gives the first, and prints only another. */
#define ANY(name, ...) choose(name, false, VALUES(__VA_ARGS__))
#define USUALLY(name, ...) choose(name, true, VALUES(__VA_ARGS__))

/* These give one of the context's things of a kind. Without one, find() gives NULL... */
struct thing *find(enum kind kind);
/* ...and need() gives up the step. */
struct thing *need(enum kind kind);
/* For a mailbox. Now and then it is a number that nothing has, or one of another context. */
uint32_t number_of(enum kind kind);
/* Runs a call until it returns, or need() ends it. */
void attempt(const struct call *call);

void outcome(int error);
/* Prints the outcome of a call that sets errno. Returns the new thing, or NULL. */
struct thing *keep(enum kind kind, void *object);

#endif
