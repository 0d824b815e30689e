/* SPDX-License-Identifier: BSD-3-Clause */

/* The states of a raw-packet QP, and what Linux's RDMA core lets through to any family. */

#ifndef MLXSIM_QP_STATE_H
#define MLXSIM_QP_STATE_H

#include "uverbs.h"

/* The numbers of the verbs interface. */
enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQD,
	QP_SQE,
	QP_ERROR,
};

struct qp_change {
	enum qp_state state;
	unsigned int port; /* given only on the way from RESET to INIT, else 0 */
};

const char *qp_state_name(enum qp_state state);

/* Decodes a MODIFY_QP. Returns 0 or a negative errno; an illegal change also breaks a rule. */
int qp_read_change(const struct ib_uverbs_modify_qp *in, const struct object *qp,
		   enum qp_state present, struct qp_change *change);

#endif
