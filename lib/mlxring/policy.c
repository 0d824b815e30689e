/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include <rte_common.h>

#include "log.h"
#include "policy.h"
#include "typed.h"

static const struct {
	const char *name;
	unsigned int count;
	enum mlxring_memory choices[MAX_CHOICES - 1];
} policies[] = {
	[MLXRING_POLICY_EAL] = {"eal", 1, {MLXRING_MEMORY_EAL}},
	[MLXRING_POLICY_HUGE] = {"huge", 1, {MLXRING_MEMORY_HUGE}},
	[MLXRING_POLICY_CONTIG] = {"contig", 1, {MLXRING_MEMORY_CONTIG}},
	[MLXRING_POLICY_ANON] = {"anon", 1, {MLXRING_MEMORY_ANON}},
	[MLXRING_POLICY_PREFER_HUGE] = {"prefer_huge",
					2,
					{MLXRING_MEMORY_HUGE, MLXRING_MEMORY_ANON}},
	[MLXRING_POLICY_PREFER_CONTIG] = {"prefer_contig",
					  2,
					  {MLXRING_MEMORY_CONTIG, MLXRING_MEMORY_ANON}},
	[MLXRING_POLICY_ALL] = {"all",
				3,
				{MLXRING_MEMORY_HUGE, MLXRING_MEMORY_CONTIG, MLXRING_MEMORY_ANON}},
	[MLXRING_POLICY_DMABUF] = {"dmabuf", 1, {MLXRING_MEMORY_DMABUF}},
};

struct variables {
	const char *type;
	const char *min_order;
	const char *max_order;
	const char *huge; /* a switch that makes huge the default */
};

#define VARIABLES(prefix, huge)                                        \
	{                                                              \
		prefix "_ALLOC_TYPE", prefix "_MIN_LOG2_CONTIG_BSIZE", \
			prefix "_MAX_LOG2_CONTIG_BSIZE", huge          \
	}

/* The variables are rdma-core's, which has none for doorbells. */
static const struct {
	const char *name;
	struct variables variables;
} kinds[MLXRING_KINDS] = {
	[MLXRING_CQ] = {"cq", VARIABLES("MLX_CQ", "HUGE_CQ")},
	[MLXRING_SQ] = {"sq", VARIABLES("MLX_QP", "HUGE_RAW_ETH")},
	[MLXRING_RQ] = {"rq", VARIABLES("MLX_RWQ", NULL)},
	[MLXRING_SRQ] = {"srq", VARIABLES("MLX_SRQ", NULL)},
	[MLXRING_DOORBELL] = {"doorbell", {NULL, NULL, NULL, NULL}},
	[MLXRING_OTHER] = {"other", VARIABLES("MLX_MR", NULL)},
};

const char *
mlxring_kind_name(enum mlxring_kind kind)
{
	return kind < MLXRING_KINDS ? kinds[kind].name : "unknown";
}

const char *
mlxring_memory_name(enum mlxring_memory memory)
{
	static const char *const names[] = {"eal",	"huge",	  "contig", "anon",
					    "external", "custom", "dmabuf"};

	return memory < RTE_DIM(names) ? names[memory] : "unknown";
}

int
mlxring_policy_parse(const char *text, enum mlxring_policy *policy)
{
	for (size_t i = MLXRING_POLICY_EAL; text != NULL && policy != NULL && i < RTE_DIM(policies);
	     i++) {
		if (typed_is(text, policies[i].name)) {
			*policy = i;
			return 0;
		}
	}
	return -EINVAL;
}

/* An empty variable counts as unset. */
static const char *
variable(const char *name)
{
	const char *value = name != NULL ? getenv(name) : NULL;

	return typed_is_blank(value) ? NULL : value;
}

static int
bad_value(const char *name, const char *choices)
{
	LOG(ERR, "bad value \"%s\" for %s; give %s", variable(name), name, choices);
	return -EINVAL;
}

int
mlxring_policy_resolve(enum mlxring_kind kind, enum mlxring_policy *policy)
{
	const char *type, *huge;
	bool on = false;

	if (kind >= MLXRING_KINDS || policy == NULL)
		return -EINVAL;
	if (*policy != MLXRING_POLICY_DEFAULT)
		return 0;
	type = kinds[kind].variables.type;
	huge = kinds[kind].variables.huge;
	if (variable(type) != NULL)
		return mlxring_policy_parse(variable(type), policy) == 0
			       ? 0
			       : bad_value(type, MLXRING_POLICY_CHOICES);
	if (variable(huge) != NULL && !typed_switch(variable(huge), &on))
		return bad_value(huge, TYPED_SWITCHES);
	*policy = on ? MLXRING_POLICY_HUGE : MLXRING_POLICY_EAL;
	return 0;
}

static int
resolve_order(const char *name, unsigned int low, unsigned int high, unsigned int usual,
	      unsigned int *order)
{
	const char *text = variable(name);
	unsigned long value;

	if (*order != 0)
		return 0;
	*order = usual;
	if (text == NULL)
		return 0;
	/* rdma-core reads these as decimal too, whatever zeros they start with. */
	if (typed_number(text, low, high, &value)) {
		*order = value;
		return 0;
	}
	LOG(ERR, "bad value \"%s\" for %s; give a number from %u to %u", text, name, low, high);
	return -EINVAL;
}

static int
resolve_rule(enum mlxring_kind kind, struct mlxring_rule *rule)
{
	const struct variables *variables = &kinds[kind].variables;

	if (mlxring_policy_resolve(kind, &rule->policy) < 0 ||
	    resolve_order(variables->max_order, MLXRING_MIN_ORDER, MLXRING_MAX_ORDER,
			  MLXRING_MAX_ORDER, &rule->max_order) < 0 ||
	    resolve_order(variables->min_order, MLXRING_MIN_ORDER, rule->max_order,
			  MLXRING_MIN_ORDER, &rule->min_order) < 0)
		return -EINVAL;
	if (rule->policy < RTE_DIM(policies) && rule->min_order >= MLXRING_MIN_ORDER &&
	    rule->min_order <= rule->max_order && rule->max_order <= MLXRING_MAX_ORDER)
		return 0;
	LOG(ERR,
	    "bad rule for %s memory; give a known policy, and orders with %u <= min <= max <= %u",
	    kinds[kind].name, MLXRING_MIN_ORDER, MLXRING_MAX_ORDER);
	return -EINVAL;
}

int
policy_resolve(struct mlxring_heap_config *config)
{
	if ((config->custom_alloc == NULL) != (config->custom_free == NULL) ||
	    (config->external_alloc == NULL) != (config->external_free == NULL)) {
		LOG(ERR, "an allocator lacks its alloc or its free callback; set both or neither");
		return -EINVAL;
	}
	for (int kind = 0; kind < MLXRING_KINDS; kind++)
		if (resolve_rule(kind, &config->rules[kind]) < 0)
			return -EINVAL;
	return 0;
}

unsigned int
policy_choices(const struct mlxring_heap_config *config, enum mlxring_kind kind,
	       enum mlxring_memory choices[MAX_CHOICES])
{
	const enum mlxring_policy policy = config->rules[kind].policy;
	unsigned int n = 0;

	if (policy != MLXRING_POLICY_DMABUF && config->custom_alloc != NULL)
		choices[n++] = MLXRING_MEMORY_CUSTOM;
	if (policy != MLXRING_POLICY_DMABUF && config->external_alloc != NULL) {
		choices[n++] = MLXRING_MEMORY_EXTERNAL;
		return n;
	}
	for (unsigned int i = 0; i < policies[policy].count; i++)
		choices[n++] = policies[policy].choices[i];
	return n;
}
