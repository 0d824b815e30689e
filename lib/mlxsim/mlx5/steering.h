/* SPDX-License-Identifier: BSD-3-Clause */

/* From a frame to an RQ: a rule picks a TIR, whose hash picks an entry of an RQT. */

#ifndef MLXSIM_MLX5_STEERING_H
#define MLXSIM_MLX5_STEERING_H

#include "queues.h"

struct rqt {
	struct object base;
	unsigned int max_size;
	unsigned int size;
	struct rq **entries;
};

struct tir;

extern struct object_class tir_class, rqt_class;

bool rqt_create(struct mailbox *mailbox);
bool rqt_modify(struct mailbox *mailbox);
bool tir_create(struct mailbox *mailbox);
bool tir_modify(struct mailbox *mailbox);
void tir_receive(const struct tir *tir, const struct packet *packet, uint32_t flow_tag);

int matcher_create(struct request *request);
int flow_create(struct request *request);
int verbs_create_flow(struct command *command);
void flow_receive(struct nic *nic, const struct packet *packet);

#endif
