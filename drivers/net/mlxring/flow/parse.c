/* SPDX-License-Identifier: BSD-3-Clause */

/* Translates rte_flow's attributes, items and actions into a request for a rule. */

#include <string.h>

#include "parser.h"

static int
take_attributes(const struct mx_parser *parser, const struct rte_flow_attr *attr,
		struct rte_flow_error *error)
{
	/* Only a gate can put a rule between the kernel's priorities and the port's filters. */
	const bool has_tables = mx_can(parser->limits, MX_CAN_JUMP);
	enum rte_flow_error_type type = RTE_FLOW_ERROR_TYPE_ATTR_EGRESS;
	const char *why = NULL;

	if (attr->transfer) {
		type = RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER;
		why = "transfer rules belong to the e-switch, which the driver does not control";
	} else if (attr->ingress && attr->egress) {
		why = "a rule is for either ingress or egress; make one for each";
	} else if (attr->egress && !has_tables) {
		why = "this adapter has no rules for egress";
	} else if (!attr->ingress && !attr->egress) {
		type = RTE_FLOW_ERROR_TYPE_ATTR_INGRESS;
		why = "a rule must be for ingress or egress";
	} else if (attr->ingress && parser->scope->queues == 0) {
		type = RTE_FLOW_ERROR_TYPE_ATTR_INGRESS;
		why = "configure the port with an Rx queue first";
	} else if (attr->group > parser->limits->last_group) {
		type = RTE_FLOW_ERROR_TYPE_ATTR_GROUP;
		why = has_tables ? "this adapter has too few levels of tables for that group; use "
				   "lower numbers"
				 : mx_lack_of(parser, MX_CAN_JUMP);
	} else if (attr->group == 0 && attr->priority >= parser->scope->steering->ops->priorities &&
		   !(attr->priority == UINT32_MAX && has_tables)) {
		type = RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY;
		why = "the priorities of group 0 are 0 to 3 and 0xffffffff, or on ConnectX-3 0 to "
		      "4094";
	}
	parser->rule->group = attr->group;
	parser->rule->priority = RTE_MIN(attr->priority, MX_PRIORITY_LOWEST);
	parser->rule->egress = attr->egress;
	return why == NULL ? 0 : rte_flow_error_set(error, ENOTSUP, type, attr, why);
}

/* Most of a request is room for tables that a usual rule does not fill, so those stay unwritten. */
static void
clear(struct mx_request *request)
{
	memset(&request->rule, 0, sizeof(request->rule));
	memset(&request->rss, 0, offsetof(struct mx_rss, table));
	for (unsigned int i = 0; i < MX_RECIPES; i++)
		memset(&request->steps[i], 0, offsetof(struct mx_steps, header));
	request->shared_counter = NULL;
	request->counts = false;
	request->timeout = 0;
}

int
mx_flow_parse(const struct mx_flow_scope *scope, const struct rte_flow_attr *attr,
	      const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	      struct mx_request *request, struct rte_flow_error *error)
{
	struct mx_parser parser = {
		.scope = scope, .request = request, .rule = &request->rule, .code = ENOTSUP};
	int ret;

	if (attr == NULL || pattern == NULL || actions == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "a rule needs attributes, a pattern and actions");
	clear(request);
	parser.limits = &scope->limits->rules[attr->egress];
	ret = take_attributes(&parser, attr, error);
	if (ret == 0)
		ret = mx_take_pattern(&parser, pattern, error);
	return ret < 0 ? ret : mx_take_actions(&parser, actions, error);
}
