/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * From a TIR to an RQ. A direct TIR names the RQ. An indirect one has a hash, which picks an entry
 * of an RQT. MODIFY_RQT replaces a table's entries, and MODIFY_TIR a TIR's table and hash.
 */

#ifndef MLXSIM_DEVICE_MLX5_STEERING_H
#define MLXSIM_DEVICE_MLX5_STEERING_H

#include "device/frame/packet.h"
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
/* The flow tag and the metadata go into the CQE. */
void tir_receive(const struct tir *tir, const struct packet *packet, uint32_t flow_tag,
		 uint32_t metadata);

#endif
