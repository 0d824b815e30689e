/* SPDX-License-Identifier: BSD-3-Clause */

/* What the verbs that go through libmlx5's own queue code have in common. */

#ifndef DEVX_VERBS_QUEUES_H
#define DEVX_VERBS_QUEUES_H

#include "devx.h"

/* At most one is set. */
struct thing {
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_wq *wq;
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qp;
	struct ibv_flow *flow;
};

/* The newest of each. */
struct library {
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	uint32_t create_flags;
	bool tunnels;
};

extern struct library library;

struct thing *thing_named(const char *name);

#endif
