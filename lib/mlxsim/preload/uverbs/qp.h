/* SPDX-License-Identifier: BSD-3-Clause */

/* The changes of a raw-packet QP's state that Linux's RDMA core lets through to any family. */

#ifndef MLXSIM_PRELOAD_UVERBS_QP_H
#define MLXSIM_PRELOAD_UVERBS_QP_H

#include "device/queue/qp_state.h"
#include "uverbs.h"

struct qp_change {
	enum qp_state state;
	unsigned int port; /* given only on the way from RESET to INIT, else 0 */
};

/* Decodes a MODIFY_QP. Returns 0 or a negative errno; an illegal change also breaks a rule. */
int qp_read_change(const struct ib_uverbs_modify_qp *in, const struct object *qp,
		   enum qp_state present, struct qp_change *change);

#endif
