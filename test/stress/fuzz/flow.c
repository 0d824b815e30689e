/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Any rte_flow rule is either refused with a message, or gives a rule that the port can hold. Each
 * argument is a heap block of its exact size, so that a read beyond it is seen.
 */

#include <errno.h>
#include <stdlib.h>

#include "ethdev/compat.h"
#include "ethdev/families.h"
#include "flow/dump.h"
#include "flow/items.h"
#include "input.h"

#define MAX_ENTRIES 10
#define MAX_ACTIONS 6

static void *blocks[4 * MAX_ENTRIES * (1 + MAX_ACTIONS)];
static unsigned int block_count;

static void *
block(size_t size)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): 0 is an exact size too */
	return blocks[block_count++] = calloc(1, size);
}

/* Mostly zeros, as a real mask is. */
static void *
sparse_block(struct input *input, size_t size)
{
	void *bytes = block(size);

	input_spoil(input, bytes, size);
	return bytes;
}

/* One of the parser's kinds, or void, or one that it lacks. */
static struct rte_flow_item
read_item(struct input *input)
{
	const struct mx_item_kind *kind = mx_item_kinds;
	const unsigned int row = input_byte(input) % 32, parts = input_byte(input);
	struct rte_flow_item item = {0};

	while (kind < mx_item_kinds + row && kind->type != RTE_FLOW_ITEM_TYPE_END)
		kind++;
	if (kind->type == RTE_FLOW_ITEM_TYPE_END)
		return (struct rte_flow_item){.type = row % 2 ? RTE_FLOW_ITEM_TYPE_VOID
							      : RTE_FLOW_ITEM_TYPE_SCTP};
	item.type = kind->type;
	item.spec = (parts & 1) != 0 ? sparse_block(input, kind->size) : NULL;
	item.mask = (parts & 6) == 6 ? sparse_block(input, kind->size) : NULL;
	item.last = parts >= 0xf0 ? sparse_block(input, kind->size) : NULL;
	return item;
}

static struct rte_flow_item *
read_pattern(struct input *input)
{
	const unsigned int count = input_byte(input) % MAX_ENTRIES;
	struct rte_flow_item *items = block((count + 1) * sizeof(*items));

	for (unsigned int i = 0; i < count; i++)
		items[i] = read_item(input);
	return items;
}

static struct rte_flow_action_rss *
read_rss(struct input *input)
{
	static const uint64_t types[] = {0,
					 RTE_ETH_RSS_IP,
					 RTE_ETH_RSS_UDP,
					 RTE_ETH_RSS_IPV6,
					 RTE_ETH_RSS_NONFRAG_IPV4_TCP,
					 MX_RSS_TYPES,
					 RTE_ETH_RSS_L3_SRC_ONLY,
					 UINT64_MAX};
	static const uint32_t counts[] = {1, 2, 3, 4, 8, 0, 128, 129, 512, 513};
	static const uint32_t key_sizes[] = {0, MX_RSS_KEY_SIZE, 1, MX_RSS_KEY_SIZE + 1};
	struct rte_flow_action_rss *rss = block(sizeof(*rss));
	const uint8_t nulls = input_byte(input);
	uint16_t *queues;

	rss->func = input_byte(input) % RTE_ETH_HASH_FUNCTION_MAX;
	rss->level = input_byte(input) % 4;
	rss->types = INPUT_PICK(input, types);
	rss->key_len = INPUT_PICK(input, key_sizes);
	rss->key = nulls == 1 ? NULL : block(rss->key_len);
	rss->queue_num = INPUT_PICK(input, counts);
	queues = block(rss->queue_num * sizeof(*queues));
	for (uint32_t i = 0; i < RTE_MIN(rss->queue_num, 8u); i++)
		queues[i] = (i + input_byte(input)) % 9;
	rss->queue = nulls == 2 ? NULL : queues;
	return rss;
}

static struct rte_flow_action_modify_field *
read_modification(struct input *input)
{
	struct rte_flow_action_modify_field *conf = block(sizeof(*conf));
	const uint8_t source = input_byte(input);

	conf->operation = input_byte(input) % 4;
	conf->dst.field = input_byte(input) % RTE_FLOW_FIELD_VALUE;
	conf->dst.level = input_byte(input) % 8;
	conf->dst.offset = input_byte(input) - 8u; /* the first few wrap round */
	conf->width = input_byte(input);
	conf->src.field = source < 0xf0 ? RTE_FLOW_FIELD_VALUE - source % 2 : RTE_FLOW_FIELD_TAG;
	if (conf->src.field == RTE_FLOW_FIELD_POINTER)
		conf->src.pvalue = source > 1 ? sparse_block(input, sizeof(conf->src.value)) : NULL;
	else
		input_spoil(input, conf->src.value, sizeof(conf->src.value));
	return conf;
}

static struct rte_flow_action_raw_encap *
read_header(struct input *input)
{
	struct rte_flow_action_raw_encap *conf = block(sizeof(*conf));

	conf->size = input_byte(input);
	conf->data = conf->size > 0 ? sparse_block(input, conf->size) : NULL;
	return conf;
}

#define ACTION(name, size)                        \
	{                                         \
		RTE_FLOW_ACTION_TYPE_##name, size \
	}
#define WITH(name, conf) ACTION(name, sizeof(struct rte_flow_action_##conf))

static struct rte_flow_action
read_action(struct input *input)
{
	/* clang-format off */
	static const struct {
		enum rte_flow_action_type type;
		size_t size;
	} kinds[] = {
		WITH(QUEUE, queue), ACTION(RSS, 0), ACTION(DROP, 0), WITH(JUMP, jump),
		WITH(MARK, mark), ACTION(FLAG, 0), ACTION(VOID, 0), ACTION(METER, 1),
		WITH(COUNT, count), WITH(AGE, age), ACTION(INDIRECT, 1), WITH(SET_TAG, set_tag),
		WITH(SET_MAC_SRC, set_mac), WITH(SET_IPV4_DST, set_ipv4), WITH(SET_IPV6_SRC, set_ipv6),
		WITH(SET_IPV6_DSCP, set_dscp), WITH(SET_TP_DST, set_tp), WITH(SET_TTL, set_ttl),
		ACTION(DEC_TTL, 0), ACTION(MODIFY_FIELD, 0), ACTION(OF_POP_VLAN, 0),
		WITH(OF_PUSH_VLAN, of_push_vlan), WITH(OF_SET_VLAN_VID, of_set_vlan_vid),
		WITH(OF_SET_VLAN_PCP, of_set_vlan_pcp), ACTION(VXLAN_DECAP, 0),
		WITH(VXLAN_ENCAP, vxlan_encap), WITH(NVGRE_ENCAP, vxlan_encap),
		WITH(RAW_DECAP, raw_decap), ACTION(RAW_ENCAP, 0),
	};
	/* clang-format on */
	const unsigned int kind = input_byte(input) % RTE_DIM(kinds);
	const enum rte_flow_action_type type = kinds[kind].type;
	void *conf = NULL;

	if (input_byte(input) == 1)
		return (struct rte_flow_action){.type = type};
	if (type == RTE_FLOW_ACTION_TYPE_RSS)
		conf = read_rss(input);
	else if (type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD)
		conf = read_modification(input);
	else if (type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP)
		conf = read_header(input);
	else if (kinds[kind].size > 0)
		conf = sparse_block(input, kinds[kind].size);
	if (conf != NULL &&
	    (type == RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP || type == RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP))
		((struct rte_flow_action_vxlan_encap *)conf)->definition = read_pattern(input);
	return (struct rte_flow_action){type, conf};
}

static void
check_match(const struct mx_request *request)
{
	const struct mx_match *match = &request->rule.match;
	const uint8_t *value = (const uint8_t *)&match->value,
		      *mask = (const uint8_t *)&match->mask;
	const struct mx_split split =
		mx_match_split(match, request->rss.types, request->rule.hashes_inner);

	for (size_t i = 0; i < sizeof(match->value); i++)
		RTE_VERIFY((value[i] & ~mask[i]) == 0);
	RTE_VERIFY(split.classes != 0);
	MX_CLASS_FOREACH(class, split.classes) {
		struct mx_match room, whole = *match;

		/* A part takes no frame that the rule does not. */
		RTE_VERIFY(!mx_match_widen(&whole, mx_match_part(match, split, class, &room)));
	}
}

static void
check_steps(const struct mx_rule_limits *limits, const struct mx_steps steps[MX_RECIPES])
{
	const struct mx_steps *rewrite = &steps[MX_REWRITE], *reformat = &steps[MX_REFORMAT];

	RTE_VERIFY(mx_can(limits, rewrite->kind) && mx_can(limits, reformat->kind));
	RTE_VERIFY(reformat->size <= limits->header_bytes);
	RTE_VERIFY(rewrite->size <= limits->edits * sizeof(struct mx_edit));
	for (size_t i = 0; i < rewrite->size / sizeof(struct mx_edit); i++) {
		const struct mx_edit *edit = &rewrite->edits[i];

		RTE_VERIFY(edit->word < MX_WORDS && edit->width > 0 &&
			   edit->offset + edit->width <= 32);
		RTE_VERIFY((uint64_t)edit->value >> edit->width == 0);
	}
}

/* The dump must cope with any rule too. */
static void
dump(const struct mx_request *request)
{
	static char text[8192];
	struct mx_target target = {.queue_count = request->rss.table_size, .rss = request->rss};
	struct mx_recipe recipes[] = {{.steps = request->steps[0]}, {.steps = request->steps[1]}};
	const struct rte_flow flow = {
		.rule = request->rule, .target = &target, .recipes = {recipes, recipes + 1}};
	FILE *file = fmemopen(text, sizeof(text), "w");

	RTE_VERIFY(mx_flow_dump(NULL, &flow, file) == 0);
	fclose(file);
}

static void
check_request(const struct mx_flow_scope *scope, const struct mx_request *request)
{
	const struct mx_rule *rule = &request->rule;
	const struct mx_rule_limits *limits = &scope->limits->rules[rule->egress];
	const struct mx_rss *rss = &request->rss;

	check_match(request);
	check_steps(limits, request->steps);
	RTE_VERIFY(rule->group != 0 || rule->priority < scope->steering->ops->priorities ||
		   rule->priority == MX_PRIORITY_LOWEST);
	RTE_VERIFY(rule->priority <= MX_PRIORITY_LOWEST);
	RTE_VERIFY(RTE_MAX(rule->group, rule->next_group) <= limits->last_group);
	RTE_VERIFY(rule->next_group == 0 ||
		   (rule->next_group > rule->group && rss->table_size == 0));
	RTE_VERIFY(rule->flow_tag <= (mx_can(limits, MX_CAN_MARK) ? MX_FLOW_TAG_FLAG : 0));
	RTE_VERIFY(request->shared_counter == NULL &&
		   (!request->counts || mx_can(limits, MX_CAN_COUNT)));
	RTE_VERIFY((rss->types & ~scope->limits->rss_types) == 0 ||
		   ((rss->types & ~scope->limits->rss_types) == RTE_ETH_RSS_ESP &&
		    mx_ip_protocol(&rule->match, false) == IPPROTO_ESP));
	RTE_VERIFY(rss->table_size <= (rule->egress ? 0 : scope->limits->rss_table));
	for (uint32_t i = 0; i < rss->table_size; i++)
		RTE_VERIFY(rss->table[i] < scope->queues);
	dump(request);
}

/* An mlx5 adapter has every ability, less one. */
static struct mx_limits
read_limits(struct input *input, uint8_t mode, bool is_mlx5)
{
	struct mx_limits limits = {.rss_table = (mode & 2) != 0 ? 128 : MX_MAX_RSS_TABLE,
				   .rss_types = MX_RSS_TYPES | (is_mlx5 ? MX_RSS_ONE_SIDE : 0),
				   .tunnels = (mode & 4) == 0};

	for (unsigned int i = 0; is_mlx5 && i < RTE_DIM(limits.rules); i++)
		limits.rules[i] = (struct mx_rule_limits){
			.abilities = ~RTE_BIT32(input_byte(input) % MX_ABILITIES) |
				     RTE_BIT32(MX_CAN_REWRITE),
			.last_group = 100,
			.header_bytes = MX_MAX_HEADER,
			.edits = MX_MAX_EDITS,
			.registers = ~1};
	return limits;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct mx_port port;
	static struct mx_steering steering = {.port = &port};
	struct input input = {data, size};
	const uint8_t mode = input_byte(&input);
	const struct mx_limits limits = read_limits(&input, mode, (mode & 1) == 0);
	const struct mx_flow_scope scope = {&steering, &limits, 8 - mode / 8 % 9, mx_tag_index};
	const unsigned int action_count = input_byte(&input) % MAX_ACTIONS;
	struct rte_flow_action *actions = block((action_count + 1) * sizeof(*actions));
	struct rte_flow_attr attr = {.ingress = mode < 0xc0, .egress = mode >= 0xc0};
	struct rte_flow_error error = {0};
	struct rte_flow_item *items;
	struct mx_request request;
	int ret;

	steering.ops = mx_families[(mode & 1) != 0 ? MLXRING_MLX4 : MLXRING_MLX5].steering;
	for (unsigned int i = 0; i < action_count; i++)
		actions[i] = read_action(&input);
	items = read_pattern(&input);
	input_spoil(&input, &attr, sizeof(attr));
	ret = mx_flow_parse(&scope, &attr, items, actions, &request, &error);
	if (ret == 0)
		check_request(&scope, &request);
	else
		RTE_VERIFY((ret == -EINVAL || ret == -ENOTSUP) && error.message != NULL);
	while (block_count > 0)
		free(blocks[--block_count]);
	return 0;
}
