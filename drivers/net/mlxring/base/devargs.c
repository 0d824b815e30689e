/* SPDX-License-Identifier: BSD-3-Clause */

/* Splits devargs into keys and values, and judges them as a whole. */

#include <rte_string_fns.h>
#include <typed.h>

#include "devarg_keys.h"
#include "log.h"

/* Room for a list of every key, each with its form */
#define LIST_SIZE ((size_t)MX_MAX_DEVARGS * MX_MAX_DEVARG_NAME)

struct parser {
	const char *name;
	enum mx_bus bus;
	struct mx_devargs *args;
	/* By row of the table. As in the stock drivers, a key's last value counts. */
	enum mx_verdict verdicts[MX_MAX_DEVARGS];
	const struct mx_devarg *own_key; /* one that is given as no stock driver knows it */
};

/* These defaults are the same as net_mlx5's. */
static const struct mx_devargs defaults = {
	.rxqs_min_mprq = 12,
	.mprq_log_stride_num = MX_UNSET,
	.mprq_log_stride_size = MX_UNSET,
	.mprq_max_memcpy_len = 128,
	.rx_vec_en = true,
	.rxq_cqe_comp_en = MX_UNSET,
	.txq_mpw_en = true,
	.txqs_min_inline = 8,
	.txq_inline_max = 290,
	.txq_inline_mpw = 268,
	.vf_nl_en = true,
	.decap_en = true,
	.hp_buf_log_sz = MX_UNSET,
	.allow_duplicate_pattern = true,
};

static int
refuse_unknown(const struct parser *parser, const char *name)
{
	const struct mx_devarg *key = mx_devarg_nearest(name, parser->bus);
	char list[LIST_SIZE] = "";

	if (key != NULL)
		return MX_FAIL(EINVAL, "%s: unknown devarg \"%s\"; the nearest is %s=%s",
			       parser->name, name, key->name, key->form);
	for (key = mx_devarg_keys; key->name != NULL; key++)
		if (key->size > 0 && !(key->selects_adapter && parser->bus == MX_BUS_STOCK))
			snprintf(strchr(list, '\0'), sizeof(list) - strlen(list), " %s=%s",
				 key->name, key->form);
	return MX_FAIL(EINVAL, "%s: unknown devarg \"%s\"; use%s", parser->name, name, list);
}

/* The stock drivers let a key be repeated. A vdev is one port, so its port= is not such a key. */
static bool
may_repeat(const struct parser *parser, const struct mx_devarg *key)
{
	return !key->is_own && !(parser->bus == MX_BUS_VDEV && key == mx_devarg_named("port"));
}

static int
read_pair(struct parser *parser, char *name, const char *value)
{
	const struct mx_devarg *key = mx_devarg_named(name);
	enum mx_verdict *verdict;

	if (key == NULL)
		return refuse_unknown(parser, typed_trim(name));
	verdict = &parser->verdicts[key - mx_devarg_keys];
	if (*verdict != MX_ABSENT && !may_repeat(parser, key))
		return MX_FAIL(EINVAL, "%s: devarg %s is repeated; give it once", parser->name,
			       key->name);
	if (key->selects_adapter && parser->bus == MX_BUS_STOCK)
		return MX_FAIL(EINVAL,
			       "%s: devarg %s selects the adapter of a vdev, and this device is an "
			       "adapter; leave it out",
			       parser->name, key->name);
	if (key->is_own || strcmp(name, key->name) != 0)
		parser->own_key = key;
	*verdict = key->read(key, value, parser->bus, parser->args);
	if (*verdict == MX_AMBIGUOUS)
		return MX_FAIL(EINVAL,
			       "%s: the stock drivers read \"%s\" for devarg %s as 0; give 0 or 1",
			       parser->name, value, key->name);
	if (*verdict == MX_BAD_VALUE)
		return MX_FAIL(EINVAL, "%s: bad value \"%s\" for devarg %s; give %s", parser->name,
			       value, key->name, key->expected);
	return 0;
}

/* strsep() at the next comma that is not inside a list, as in representor=[0,2]. */
static char *
cut_pair(char **rest)
{
	char *const pair = *rest, *end = pair;
	bool in_list = false;

	for (; *end != '\0' && (*end != ',' || in_list); end++)
		in_list = *end == '[' || (in_list && *end != ']');
	*rest = *end != '\0' ? end + 1 : NULL;
	*end = '\0';
	return pair;
}

/*
 * Reads each pair, or with only, each pair that has that key. This avoids rte_kvargs_parse(), which
 * reads a=b=1 as b=1 and silently loses the key a.
 */
static int
read_pairs(struct parser *parser, const char *text, const struct mx_devarg *only)
{
	char *copy = strdup(text != NULL ? text : ""), *rest = copy;
	int ret = 0;

	if (copy == NULL)
		return MX_FAIL(ENOMEM, "%s: out of memory", parser->name);
	while (ret == 0 && rest != NULL) {
		char *value = cut_pair(&rest), *name;

		if (typed_is_blank(value))
			continue;
		name = strsep(&value, "=");
		if (only == NULL || typed_is(name, only->name))
			ret = read_pair(parser, name, value != NULL ? typed_trim(value) : "");
	}
	free(copy);
	return ret;
}

static int
check_lacking(const struct parser *parser)
{
	for (const struct mx_devarg *key = mx_devarg_keys; key->name != NULL; key++) {
		if (parser->verdicts[key - mx_devarg_keys] != MX_LACKING)
			continue;
		if (parser->bus == MX_BUS_STOCK && parser->own_key != NULL)
			return MX_FAIL(EINVAL,
				       "%s: devarg %s needs the stock driver, which would refuse "
				       "devarg %s as it is written; leave one of them out",
				       parser->name, key->name, parser->own_key->name);
		return MX_FAIL(
			ENOTSUP,
			"%s: devarg %s asks for %s, which this driver lacks; leave it out, or "
			"use the stock driver",
			parser->name, key->name, key->lacking);
	}
	return 0;
}

int
mx_devargs_parse(const char *name, const char *text, enum mx_bus bus, struct mx_devargs *args)
{
	struct parser parser = {.name = name, .bus = bus, .args = args};
	int ret;

	*args = defaults;
	/* The class comes first, since the drivers of other classes have keys of their own. */
	ret = read_pairs(&parser, text, mx_devarg_named("class"));
	if (ret == 0)
		ret = check_lacking(&parser);
	if (ret == 0)
		ret = read_pairs(&parser, text, NULL);
	if (ret == 0)
		ret = check_lacking(&parser);
	for (unsigned int row = 0; row < MX_MAX_DEVARGS; row++)
		args->ignored[row] = parser.verdicts[row] == MX_IGNORED;
	args->has_own_keys = parser.own_key != NULL;
	return ret;
}

void
mx_devargs_log_ignored(const char *name, const struct mx_devargs *args)
{
	char list[LIST_SIZE] = "";

	for (const struct mx_devarg *key = mx_devarg_keys; key->name != NULL; key++) {
		if (!args->ignored[key - mx_devarg_keys])
			continue;
		rte_strlcat(list, list[0] != '\0' ? ", " : "", sizeof(list));
		rte_strlcat(list, key->name, sizeof(list));
	}
	if (list[0] != '\0')
		MX_LOG(NOTICE, "%s: ignoring what only tunes the stock driver: %s", name, list);
}

enum mlxring_policy
mx_devargs_policy(const struct mx_devargs *args, enum mlxring_kind kind)
{
	const enum mlxring_policy own[MLXRING_KINDS] = {
		[MLXRING_CQ] = args->alloc_cq,	     [MLXRING_SQ] = args->alloc_sq,
		[MLXRING_RQ] = args->alloc_rq,	     [MLXRING_SRQ] = args->alloc_srq,
		[MLXRING_DOORBELL] = args->alloc_db,
	};

	return own[kind] != MLXRING_POLICY_DEFAULT ? own[kind] : args->alloc;
}
