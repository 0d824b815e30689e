/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A DPDK application that does what test/support/puppet.py tells it, with any driver. A request is
 * a line of JSON, {"op": NAME, ...}, and its answer a line of JSON. A negative number is an errno.
 */

#ifndef PUPPET_H
#define PUPPET_H

#include <jansson.h>
#include <rte_ethdev.h>

#include "support/model.h"

typedef json_t *command_fn(const json_t *request, uint16_t port, uint16_t queue);

void command_register(const char *name, command_fn *function);

/* The body sees request, and its port and queue, which are 0 if absent. */
#define COMMAND(name)                                                     \
	static command_fn command_##name;                                 \
	RTE_INIT(register_##name)                                         \
	{                                                                 \
		command_register(#name, command_##name);                  \
	}                                                                 \
	static json_t *command_##name(const json_t *request __rte_unused, \
				      uint16_t port __rte_unused, uint16_t queue __rte_unused)

/* A command that answers with the value of one expression. */
#define CALL(name, expression)                   \
	COMMAND(name)                            \
	{                                        \
		return json_integer(expression); \
	}

/* A number or a truth value. */
int64_t get_number(const json_t *object, const char *key, int64_t absent);
const char *get_text(const json_t *object, const char *key, const char *absent);

/* Bytes travel as hexadecimal strings. Returns how many there were; 0 if text is NULL. */
size_t from_hex(const json_t *text, void *bytes, size_t max);
json_t *to_hex(const void *bytes, size_t size);

/* Sets of flags travel as lists of the names that name_of gives to single bits. */
uint64_t from_names(const json_t *names, const char *(*name_of)(uint64_t flag));
json_t *to_names(uint64_t flags, const char *(*name_of)(uint64_t flag));

/* Fills the stack that the next call will use. */
void poison_stack(void);

/* Asks for a packet to be sent at this reading of its port's clock. */
void set_send_time(struct rte_mbuf *packet, uint64_t time);

/* The pool that the key "pool" names, or the one called "default". */
struct rte_mempool *get_pool(const json_t *object);

/* Where the program can reach a byte of a packet, even if that lies in a GPU's memory. */
void *reachable(const void *addr);
/* Registers net_mlx5's dynamic flag, and returns it. */
uint64_t no_inline_flag(void);

#endif
