/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX4_STEERING_H
#define MX4_STEERING_H

#include <infiniband/verbs.h>

#include "steering/rules.h"

/* A QP that rules can lead to. It has a table if it hashes, and a CQ if it drops. */
struct mx4_sink {
	struct ibv_qp *qp;
	struct ibv_rwq_ind_table *table;
	struct ibv_cq *cq;
};

struct mx4_target {
	struct mx_target base;
	struct mx4_sink sink;
};

struct mx4_steering {
	struct mx4_target own;
	/* The kernel passes a WQ's change of state on only while an RSS QP uses it. */
	struct mx4_sink *keepers; /* by queue, for those beyond the port's table */
	uint16_t keeper_count;
};

extern const struct mx_steering_ops mx4_steering_ops;

uint64_t mx4_rss_types(uint64_t hash_fields);

#endif
