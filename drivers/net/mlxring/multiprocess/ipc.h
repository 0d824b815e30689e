/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the primary process and its secondaries say to each other. They share no lock, so either
 * can die at any moment. A secondary never follows a port's adapter or family pointer.
 */

#ifndef MX_IPC_H
#define MX_IPC_H

#include <bus_vdev_driver.h>
#include <rte_eal.h>

#include "port/port.h"
#include "registration/mr.h"
#include "tx/senders.h"

enum mx_topic {
	/* To the primary */
	MX_ASK_ATTACH, /* the reply carries the verbs command descriptor */
	MX_ASK_INDEX, /* and this one the file of an index of keys, whose kind is in queue */
	MX_ASK_KEY,
	MX_ASK_DROP_POOL,
	MX_ASK_RESTART_RX,
	MX_ASK_RESTART_TX,
	MX_ASK_LINK,
	MX_ASK_FLOW_CTRL,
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

/* A reply is its request, filled in. */
struct mx_message {
	enum mx_topic topic;
	uint32_t serial; /* 0 if no reply is awaited */
	int result;
	uint16_t port_id;
	uint16_t queue;
	struct mx_mr_table *table; /* if not NULL, names the port: any one that uses it */
	union {
		struct {
			struct mx_packet_data data;
			struct mx_key key;
		};
		struct rte_eth_fc_conf flow_ctrl;
		struct mx_buffers buffers;
	};
};

static inline bool
mx_is_primary(void)
{
	return rte_eal_process_type() == RTE_PROC_PRIMARY;
}

/* ipc.c */
/* Returns the reply's result. fd is NULL unless the reply carries a descriptor. */
int mx_ipc_request(struct mx_message *message, int *fd);
/* Starts or stops answering for a port. Stopping makes every secondary release it. */
void mx_ipc_serve(struct mx_port *port, bool serve);
/* Returns once the secondaries have heard it. */
void mx_ipc_tell(struct mx_port *port, enum mx_topic topic);

/* Sends external buffers to their sender, without waiting. If it has gone, so have they. */
void mx_ipc_return(const struct mx_buffers *buffers);

/* primary.c */
/* Makes the secondaries set or clear their burst functions. */
void mx_primary_announce(struct mx_port *port, bool running);
int mx_primary_answer(struct mx_port *port, struct mx_message *message, int *fd);

/* secondary.c */
int mx_secondary_probe(struct rte_vdev_device *vdev);
void mx_secondary_hear(const struct mx_message *message);
int mx_secondary_restart(uint16_t port_id, bool rx, uint16_t index);
bool mx_secondary_key(struct mx_mr_table *table, const struct mx_packet_data *data,
		      struct mx_key *key);

#endif
