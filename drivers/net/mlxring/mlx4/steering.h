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
	/* The kernel passes a WQ's change of state on only while an RSS QP uses it. */
	struct mx4_sink
		*keepers; /* in the port's own target: by queue, for those beyond its table */
	uint16_t keeper_count;
};

uint64_t mx4_rss_types(uint64_t hash_fields);

#endif
