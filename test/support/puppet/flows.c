/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow rules. */

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <rte_flow.h>

#include "puppet.h"

#define MAX_LIST 1024
#define MAX_STEPS 24
#define MAX_ITEM_SIZE 64
#define THREADS 4

/* A flow rule, with all that it points to. */
struct pattern {
	struct rte_flow_item items[MAX_STEPS];
	uint64_t data[MAX_STEPS][3][MAX_ITEM_SIZE / sizeof(uint64_t)];
};

static struct {
	struct rte_flow_attr attr;
	struct pattern pattern;
	struct pattern definition;
	struct rte_flow_action actions[MAX_STEPS];
	union {
		struct rte_flow_action_rss rss;
		struct rte_flow_action_raw_encap encap;
		struct rte_flow_action_raw_decap decap;
		struct rte_flow_action_vxlan_encap tunnel;
		uint8_t bytes[MAX_ITEM_SIZE];
		uint32_t number; /* a mark or a group; a queue's index is its start */
	} confs[MAX_STEPS];
	uint16_t queues[MAX_LIST];
	uint8_t key[UINT8_MAX];
	uint8_t header[UINT8_MAX];
} rule;

/* A driver's private types have no names, so they come as numbers. */
static int
type_named(enum rte_flow_conv_op op, const json_t *step)
{
	const char *name;

	if (json_is_integer(json_object_get(step, "type")))
		return get_number(step, "type", 0);
	for (uintptr_t type = 0; rte_flow_conv(op, &name, sizeof(name), (void *)type, NULL) >= 0;
	     type++)
		if (name != NULL && strcmp(name, get_text(step, "type", "")) == 0)
			return type;
	rte_exit(EXIT_FAILURE, "no item or action is called %s\n", get_text(step, "type", ""));
}

static const void *
item_part(const json_t *item, const char *key, void *room)
{
	return from_hex(json_object_get(item, key), room, MAX_ITEM_SIZE) > 0 ? room : NULL;
}

static struct rte_flow_action_rss
read_rss(const json_t *action)
{
	const json_t *queues = json_object_get(action, "queues");
	const size_t key_size =
		from_hex(json_object_get(action, "key"), rule.key, sizeof(rule.key));

	RTE_VERIFY(json_array_size(queues) <= MAX_LIST);
	for (size_t i = 0; i < json_array_size(queues); i++)
		rule.queues[i] = json_integer_value(json_array_get(queues, i));
	return (struct rte_flow_action_rss){.func = get_number(action, "function", 0),
					    .level = get_number(action, "level", 0),
					    .types = get_number(action, "types", 0),
					    .key_len = get_number(action, "key_len", key_size),
					    .key = key_size > 0 ? rule.key : NULL,
					    .queue_num = json_array_size(queues),
					    .queue = rule.queues};
}

/* Types are named as in rte_flow_conv(). An item's spec, mask and last are its struct's bytes. */
static void
read_pattern(const json_t *items, struct pattern *pattern)
{
	RTE_VERIFY(json_array_size(items) < MAX_STEPS);
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);

		pattern->items[i] = (struct rte_flow_item){
			.type = type_named(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, item),
			.spec = item_part(item, "spec", pattern->data[i][0]),
			.mask = item_part(item, "mask", pattern->data[i][1]),
			.last = item_part(item, "last", pattern->data[i][2])};
	}
}

static void *
get_address(const json_t *object, const char *key)
{
	return (void *)(uintptr_t)get_number(object, key, 0);
}

/* A configuration without pointers is the bytes of its struct, under "conf". */
static void
read_action(const json_t *action, size_t i)
{
	const json_t *header = json_object_get(action, "header");

	rule.actions[i].type = type_named(RTE_FLOW_CONV_OP_ACTION_NAME_PTR, action);
	rule.actions[i].conf = json_object_size(action) > 1 ? &rule.confs[i] : NULL;
	switch (rule.actions[i].type) {
	case RTE_FLOW_ACTION_TYPE_RSS:
		rule.confs[i].rss = read_rss(action);
		break;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
	case RTE_FLOW_ACTION_TYPE_MARK:
		rule.confs[i].number = get_number(action, "index", get_number(action, "id", 0));
		break;
	case RTE_FLOW_ACTION_TYPE_INDIRECT:
		rule.actions[i].conf = get_address(action, "handle");
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		rule.confs[i].encap.size = from_hex(header, rule.header, sizeof(rule.header));
		rule.confs[i].encap.data = rule.header;
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		rule.confs[i].decap.size = get_number(action, "size", 0);
		break;
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		read_pattern(json_object_get(action, "definition"), &rule.definition);
		rule.confs[i].tunnel.definition = rule.definition.items;
		break;
	default:
		from_hex(json_object_get(action, "conf"), rule.confs[i].bytes, MAX_ITEM_SIZE);
	}
}

static void
read_rule(const json_t *request)
{
	const json_t *actions = json_object_get(request, "actions");
	const bool egress = get_number(request, "egress", 0);

	RTE_VERIFY(json_array_size(actions) < MAX_STEPS);
	memset(&rule, 0, sizeof(rule));
	rule.attr = (struct rte_flow_attr){.group = get_number(request, "group", 0),
					   .priority = get_number(request, "priority", 0),
					   .ingress = get_number(request, "ingress", !egress),
					   .egress = egress,
					   .transfer = get_number(request, "transfer", 0)};
	read_pattern(json_object_get(request, "pattern"), &rule.pattern);
	for (size_t i = 0; i < json_array_size(actions); i++)
		read_action(json_array_get(actions, i), i);
}

static struct rte_flow_error error;

/* The last error: its type, its message, and which item or action it blames, or -1. */
COMMAND(flow_error)
{
	int cause = -1;

	for (int i = 0; i < MAX_STEPS; i++)
		if (error.cause == &rule.pattern.items[i] || error.cause == &rule.actions[i])
			cause = i;
	return json_pack("{si si ss?}", "type", error.type, "cause", cause, "message",
			 error.message);
}

COMMAND(flow_validate)
{
	read_rule(request);
	return json_integer(
		rte_flow_validate(port, &rule.attr, rule.pattern.items, rule.actions, &error));
}

static json_t *
address_or_errno(const void *address)
{
	return json_integer(address != NULL ? (intptr_t)address : -rte_errno);
}

/* Answers with the rule's address. */
COMMAND(flow_create)
{
	read_rule(request);
	return address_or_errno(
		rte_flow_create(port, &rule.attr, rule.pattern.items, rule.actions, &error));
}

/* Gives the rule's last item, which must be IPv4 with a spec, this source address. */
static void
number_rule(struct pattern *pattern, uint32_t number)
{
	size_t last = 0;

	while (pattern->items[last + 1].type != RTE_FLOW_ITEM_TYPE_END)
		last++;
	pattern->items[last].spec = pattern->data[last][0];
	((struct rte_flow_item_ipv4 *)pattern->data[last][0])->hdr.src_addr =
		rte_cpu_to_be_32(number);
}

/* Creates "count" rules, numbered from "first". Answers with their addresses, up to a refusal. */
COMMAND(flow_create_many)
{
	const uint32_t first = get_number(request, "first", 0);
	json_t *flows = json_array();

	read_rule(request);
	for (uint32_t i = 0; i < get_number(request, "count", 0); i++) {
		const struct rte_flow *flow;

		number_rule(&rule.pattern, first + i);
		flow = rte_flow_create(port, &rule.attr, rule.pattern.items, rule.actions, &error);
		if (flow == NULL)
			break;
		json_array_append_new(flows, address_or_errno(flow));
	}
	return flows;
}

struct churner {
	pthread_t thread;
	uint16_t port;
	uint32_t first, count;
};

/* Creates, queries and destroys rules, and keeps every other one. */
static void *
churn(void *arg)
{
	static const struct rte_flow_action count[2] = {{.type = RTE_FLOW_ACTION_TYPE_COUNT}};
	const struct churner *churner = arg;
	struct pattern pattern = rule.pattern;

	for (uint32_t number = churner->first; number < churner->first + churner->count; number++) {
		struct rte_flow_query_count answer = {0};
		struct rte_flow *flow;

		number_rule(&pattern, number);
		flow = rte_flow_create(churner->port, &rule.attr, pattern.items, rule.actions,
				       NULL);
		RTE_VERIFY(flow != NULL);
		RTE_VERIFY(rte_flow_query(churner->port, flow, count, &answer, NULL) == 0 &&
			   answer.hits == 0);
		RTE_VERIFY(number % 2 == 0 || rte_flow_destroy(churner->port, flow, NULL) == 0);
	}
	return NULL;
}

/* Leaves the rules with the even numbers below "count", from several threads at once. */
COMMAND(flow_churn)
{
	const uint32_t share = get_number(request, "count", 0) / THREADS;
	struct churner churners[THREADS];

	read_rule(request);
	for (uint32_t i = 0; i < THREADS; i++) {
		churners[i] = (struct churner){.port = port, .first = i * share, .count = share};
		RTE_VERIFY(pthread_create(&churners[i].thread, NULL, churn, &churners[i]) == 0);
	}
	for (uint32_t i = 0; i < THREADS; i++)
		pthread_join(churners[i].thread, NULL);
	return json_integer(0);
}

/* Of a "flow", or of the "handle" of an indirect action. */
static int
query_count(uint16_t port, const json_t *request, struct rte_flow_query_count *answer)
{
	static const struct rte_flow_action count[2] = {{.type = RTE_FLOW_ACTION_TYPE_COUNT}};

	if (json_object_get(request, "handle") != NULL)
		return rte_flow_action_handle_query(port, get_address(request, "handle"), answer,
						    &error);
	return rte_flow_query(port, get_address(request, "flow"), count, answer, &error);
}

COMMAND(flow_count)
{
	struct rte_flow_query_count answer = {.reset = get_number(request, "reset", 0)};
	const int ret = query_count(port, request, &answer);

	RTE_VERIFY(ret < 0 || (answer.hits_set && answer.bytes_set));
	return ret < 0 ? json_integer(ret) : json_pack("[II]", answer.hits, answer.bytes);
}

COMMAND(flow_age)
{
	static const struct rte_flow_action age[2] = {{.type = RTE_FLOW_ACTION_TYPE_AGE}};
	struct rte_flow_query_age answer = {0};
	const int ret = rte_flow_query(port, get_address(request, "flow"), age, &answer, &error);

	return ret < 0 ? json_integer(ret)
		       : json_pack("{sb si}", "aged", answer.aged, "idle",
				   answer.sec_since_last_hit);
}

static atomic_uint age_events;

static int
on_age(uint16_t port __rte_unused, enum rte_eth_event_type type __rte_unused,
       void *arg __rte_unused, void *result __rte_unused)
{
	age_events++;
	return 0;
}

CALL(watch_ages, rte_eth_dev_callback_register(port, RTE_ETH_EVENT_FLOW_AGED, on_age, NULL))
CALL(age_events, age_events)

/* The contexts of the aged rules. */
COMMAND(aged_flows)
{
	void *contexts[MAX_LIST];
	const int count = rte_flow_get_aged_flows(port, contexts, MAX_LIST, &error);
	json_t *answer = json_array();

	RTE_VERIFY(count >= 0 && count <= rte_flow_get_aged_flows(port, NULL, 0, &error));
	for (int i = 0; i < count; i++)
		json_array_append_new(answer, address_or_errno(contexts[i]));
	return answer;
}

COMMAND(flow_dump)
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);
	const int ret = rte_flow_dev_dump(port, get_address(request, "flow"), file, &error);
	json_t *answer;

	fclose(file);
	answer = ret < 0 ? json_integer(ret) : json_string(text);
	free(text);
	return answer;
}

/* Makes the first of the "actions" an indirect one. */
COMMAND(handle_create)
{
	const struct rte_flow_indir_action_conf conf = {.ingress = 1};

	read_rule(request);
	return address_or_errno(rte_flow_action_handle_create(port, &conf, rule.actions, &error));
}

CALL(register_metadata, rte_flow_dynf_metadata_register())

/* Receives one packet, and answers with the metadata that a rule has given it. */
COMMAND(receive_metadata)
{
	struct rte_mbuf *mbuf;
	uint32_t metadata;

	RTE_VERIFY(rte_eth_rx_burst(port, 0, &mbuf, 1) == 1);
	metadata = rte_flow_dynf_metadata_get(mbuf);
	rte_pktmbuf_free(mbuf);
	return json_integer(metadata);
}

COMMAND(tunnel_port)
{
	struct rte_eth_udp_tunnel tunnel = {
		.udp_port = get_number(request, "number", 0),
		.prot_type = get_number(request, "type", RTE_ETH_TUNNEL_TYPE_VXLAN)};

	return json_integer(get_number(request, "on", 1)
				    ? rte_eth_dev_udp_tunnel_port_add(port, &tunnel)
				    : rte_eth_dev_udp_tunnel_port_delete(port, &tunnel));
}

CALL(handle_destroy, rte_flow_action_handle_destroy(port, get_address(request, "handle"), &error))
CALL(flow_destroy, rte_flow_destroy(port, get_address(request, "flow"), &error))
CALL(flow_flush, rte_flow_flush(port, &error))
CALL(flow_isolate, rte_flow_isolate(port, get_number(request, "on", 1), &error))
