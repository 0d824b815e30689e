/* SPDX-License-Identifier: BSD-3-Clause */

#include "qp_state.h"

#include <errno.h>

#include "rules.h"

#define TO(state) (1U << (state))

enum {
	ATTRIBUTE_STATE = 1 << 0,
	ATTRIBUTE_PORT = 1 << 5,
};

/* From qp_state_table in Linux's drivers/infiniband/core/verbs.c. */
static const struct {
	const char *name;
	unsigned int next;
} states[] = {
	[QP_RESET] = {"RESET", TO(QP_RESET) | TO(QP_INIT)},
	[QP_INIT] = {"INIT", TO(QP_RESET) | TO(QP_ERROR) | TO(QP_INIT) | TO(QP_RTR)},
	[QP_RTR] = {"RTR", TO(QP_RESET) | TO(QP_ERROR) | TO(QP_RTS)},
	[QP_RTS] = {"RTS", TO(QP_RESET) | TO(QP_ERROR) | TO(QP_RTS) | TO(QP_SQD)},
	[QP_SQD] = {"SQD", 0},
	[QP_SQE] = {"SQE", 0},
	[QP_ERROR] = {"ERR", TO(QP_RESET) | TO(QP_ERROR)},
};

const char *
qp_state_name(enum qp_state state)
{
	return states[state].name;
}

int
qp_read_change(const struct ib_uverbs_modify_qp *in, const struct object *qp, enum qp_state present,
	       struct qp_change *change)
{
	const unsigned int next = in->attr_mask & ATTRIBUTE_STATE ? in->qp_state : present;
	const bool needs_port = present == QP_RESET && next == QP_INIT;

	if (next > QP_ERROR)
		return refuse(EINVAL, "MODIFY_QP to state %u", next);
	if (!(states[present].next & TO(next))) {
		rule_broken(RULE_ILLEGAL_STATE, qp, "a change from %s to %s", states[present].name,
			    states[next].name);
		return -EINVAL;
	}
	if ((in->attr_mask & ~ATTRIBUTE_STATE) != (needs_port ? ATTRIBUTE_PORT : 0))
		return refuse(EINVAL, "MODIFY_QP from %s to %s with attributes %#x",
			      states[present].name, states[next].name, in->attr_mask);
	if (needs_port && !nic_has_verbs_port(qp->nic, in->port_num))
		return refuse(EINVAL, "MODIFY_QP to port %u, which the adapter lacks",
			      in->port_num);
	if (next == QP_SQD)
		return refuse(EOPNOTSUPP, "draining a send queue is not modelled");
	*change = (struct qp_change){next, needs_port ? in->port_num : 0};
	return 0;
}
