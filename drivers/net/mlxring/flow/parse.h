/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_FLOW_PARSE_H
#define MX_FLOW_PARSE_H

#include <rte_flow.h>

#include "steering/steering.h"

/* What a port offers to a rule. */
struct mx_flow_scope {
	const struct mx_steering *steering;
	const struct mx_limits *limits;
	uint16_t queues;
	/* Reads a field that has moved between DPDK's releases. */
	uint32_t (*tag_index)(const struct rte_flow_action_modify_field *conf);
};

/* Translates a flow rule. It changes nothing but its last two arguments and rte_errno. */
int mx_flow_parse(const struct mx_flow_scope *scope, const struct rte_flow_attr *attr,
		  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
		  struct mx_request *request, struct rte_flow_error *error);

#endif
