/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's set of queue counters, which counts the frames dropped for lack of a posted WQE. */

#include <errno.h>

#include "mlx5.h"

/* Firmware has few counter sets. A port works without one, so a refusal is no error. */
void
mx5_counters_alloc(struct mx5_port *port)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0}, out[MX5_SHORT_WORDS] = {0};

	mx5_set(in, MX5_OPCODE, MX5_ALLOC_Q_COUNTER);
	port->counters.handle = mlx5dv_devx_obj_create(port->base.adapter->context, in, sizeof(in),
						       out, sizeof(out));
	if (port->counters.handle != NULL)
		port->counters.number = mx5_get(out, MX5_OBJECT_NUMBER);
	else
		MX_LOG(NOTICE, "%s: no queue counters left; imissed stays 0",
		       port->base.data->name);
}

int
mx5_missed(struct mx_port *port, uint32_t *count)
{
	rte_be32_t in[MX5_QUERY_COUNTER_IN_WORDS] = {0}, out[MX5_QUERY_COUNTER_OUT_WORDS] = {0};
	const struct mx5_object *counters = &mx5_port(port)->counters;
	int error;

	if (counters->handle == NULL)
		return -ENOTSUP;
	mx5_set(in, MX5_OPCODE, MX5_QUERY_Q_COUNTER);
	mx5_set(in, MX5_COUNTER_SET_ID, counters->number);
	error = mlx5dv_devx_obj_query(counters->handle, in, sizeof(in), out, sizeof(out));
	*count = mx5_get(out, MX5_COUNTER_OUT_OF_BUFFER);
	return -error;
}
