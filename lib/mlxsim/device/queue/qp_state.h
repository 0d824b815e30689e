/* SPDX-License-Identifier: BSD-3-Clause */

/* The states of a QP. */

#ifndef MLXSIM_DEVICE_QUEUE_QP_STATE_H
#define MLXSIM_DEVICE_QUEUE_QP_STATE_H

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

static inline const char *
qp_state_name(enum qp_state state)
{
	static const char *const names[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};

	return names[state];
}

#endif
