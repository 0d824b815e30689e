/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX4_STEERING_H
#define MX4_STEERING_H

#include <infiniband/verbs.h>

#include "steering/ops.h"

/* A QP that rules can lead to. It has a table if it hashes, and a CQ if it drops. */
struct mx4_sink {
	struct ibv_qp *qp;
	struct ibv_rwq_ind_table *table;
	struct ibv_cq *cq;
};

struct mx4_target {
	struct mx_target base;
	struct mx4_sink sink;
	/*
	 * The kernel tells the adapter of a WQ's state only while an RSS QP uses the WQ. So the
	 * port's own target has an extra QP for each queue that its table omits, indexed by queue.
	 */
	struct mx4_sink *keepers;
	uint16_t keeper_count;
};

uint64_t mx4_rss_types(uint64_t hash_fields);

#endif
