/* SPDX-License-Identifier: BSD-3-Clause */

/* From a frame to an RQ: a rule picks a TIR, whose hash picks an entry of an RQT. */

#ifndef MLXSIM_DEVICE_MLX5_STEERING_H
#define MLXSIM_DEVICE_MLX5_STEERING_H

#include "match.h"
#include "queues.h"

struct rqt {
	struct object base;
	unsigned int max_size;
	unsigned int size;
	struct rq **entries;
};

struct tir;

struct flow {
	struct object base;
	union match mask;
	union match value;
	unsigned int priority; /* Each priority has a table of its own. */
	unsigned int group; /* The table is searched group by group. */
	struct tir *tir; /* NULL to drop */
	uint32_t tag;
};

extern struct object_class flow_class, tir_class, rqt_class;

bool rqt_create(struct mailbox *mailbox);
bool rqt_modify(struct mailbox *mailbox);
bool tir_create(struct mailbox *mailbox);
bool tir_modify(struct mailbox *mailbox);
void tir_receive(const struct tir *tir, const struct packet *packet, uint32_t flow_tag);

/* Whether two rules have the same priority and mask. */
bool flows_share_mask(const struct flow *a, const struct flow *b);
/* Whether two rules also have the same value, and so are one entry of the table. */
bool flows_share_entry(const struct flow *a, const struct flow *b);
void flow_receive(struct nic *nic, const struct packet *packet);

#endif
