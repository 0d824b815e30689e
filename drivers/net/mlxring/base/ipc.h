/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Messages between the primary process and its secondaries. The processes share no lock, so either
 * can die at any moment. The layer that sends a topic defines its payload.
 */

#ifndef MX_BASE_IPC_H
#define MX_BASE_IPC_H

#include <stdalign.h>
#include <stdbool.h>

#include <rte_debug.h>
#include <rte_eal.h>

#define MX_IPC_CHANNEL "net_mlxring"

enum mx_topic {
	/* To the primary */
	MX_ASK_ATTACH, /* the reply carries the verbs command descriptor */
	MX_ASK_INDEX, /* the reply carries the descriptor of a memory/index.h index */
	MX_ASK_KEY,
	MX_ASK_DROP_POOL,
	MX_ASK_RESTART_RX,
	MX_ASK_RESTART_TX,
	MX_ASK_LINK,
	MX_ASK_ETHTOOL, /* the payload is a command that reads something */
	MX_ASK_STATS,
	MX_ASK_STATS_RESET,
	MX_ASK_XSTATS,
	MX_ASK_XSTATS_RESET,
	/* To the secondaries */
	MX_TELL_CHANGED,
	MX_TELL_CLOSING,
	/* To any process, by way of the primary */
	MX_RETURN_BUFFERS,
};

/* A reply is a copy of the request, with result and payload filled in. */
struct mx_message {
	enum mx_topic topic;
	uint32_t serial; /* 0 if no reply is awaited */
	int result;
	uint16_t port_id;
	uint16_t index; /* a queue's index, or for MX_ASK_INDEX an enum mx_index_kind */
	alignas(uint64_t) uint8_t payload[208];
};

#define MX_PAYLOAD(message, type)                                                    \
	__extension__({                                                              \
		RTE_BUILD_BUG_ON(sizeof(type) > sizeof((message)->payload));         \
		(type *)(message)->payload; /* NOLINT(bugprone-macro-parentheses) */ \
	})

static inline bool
mx_is_primary(void)
{
	return rte_eal_process_type() == RTE_PROC_PRIMARY;
}

/*
 * Sends a request, waits for the replies, and returns their result. If a reply carries a
 * descriptor, *fd gets it; pass NULL when none is expected.
 */
int mx_ipc_request(struct mx_message *message, int *fd);
/* mx_ipc_request() for a secondary. Once the primary has gone, every call fails at once. */
int mx_ipc_ask_once(struct mx_message *message, int *fd);
/* Repeats mx_ipc_ask_once() while the primary answers that it is busy. */
int mx_ipc_ask(struct mx_message *message, int *fd);
/* Sends a message without waiting for anything. */
void mx_ipc_post(const struct mx_message *message);

/* For the channel's message handler. fd is -1 for a reply without a descriptor. */
int mx_ipc_read(const struct rte_mp_msg *datagram, struct mx_message *message);
int mx_ipc_reply(const struct mx_message *message, int fd, const void *peer);

#endif
