/* SPDX-License-Identifier: BSD-3-Clause */

/* Plain verbs queues on the first adapter of a stepped model, whose cable is a loop. */

#ifndef LIBRARY_RIG_H
#define LIBRARY_RIG_H

#include <stdbool.h>

#include <mlxring_verbs.h>

#include "support/check.h"
#include "support/model.h"

struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_pd *domain; /* if set, the queues are created in it */
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_wq *wq;
	struct ibv_qp *sender; /* asks for no RQ */
	struct ibv_qp *receiver;
	struct ibv_flow *flow;
};

struct rig rig_open(void);
/* Checks that the model holds no object afterwards. */
void rig_close(struct rig *rig);

/* NULL on failure. */
struct ibv_cq *rig_cq(const struct rig *rig, uint32_t entries);

void rig_create_queues(struct rig *rig);
void rig_destroy_queues(struct rig *rig);

/* Sends enough frames to wrap each ring, and compares every byte that arrives. */
void rig_pass_traffic(struct rig *rig);

/* Checks that there are rings of each kind and records, all in memzones of this page size. */
void rig_check_memzones(size_t page_size);

#endif
