/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_bitops.h>
#include <rte_string_fns.h>
#include <typed.h>

#include "devargs.h"
#include "log.h"

struct key {
	const char *name;
	bool (*parse)(const char *value, void *field, size_t size);
	const char *expected;
	size_t offset;
	size_t size;
};

static bool
parse_pci(const char *value, void *field, size_t size)
{
	struct rte_pci_addr addr;

	if (rte_pci_addr_parse(value, &addr) != 0)
		return false;
	rte_pci_device_name(&addr, field, size);
	return true;
}

static bool
parse_name(const char *value, void *field, size_t size)
{
	return rte_strscpy(field, value, size) > 0;
}

static bool
parse_number(const char *value, void *field, size_t size __rte_unused)
{
	unsigned long number;
	bool valid = typed_number(value, 0, UINT16_MAX, &number);

	*(uint16_t *)field = number;
	return valid;
}

static bool
parse_port(const char *value, void *field, size_t size __rte_unused)
{
	uint16_t port;
	bool valid = parse_number(value, &port, sizeof(port));

	*(unsigned int *)field = port;
	return valid && port >= 1 && port <= UINT8_MAX;
}

static bool
parse_switch(const char *value, void *field, size_t size __rte_unused)
{
	return typed_switch(value, field);
}

static bool
parse_mac(const char *value, void *field, size_t size __rte_unused)
{
	return rte_ether_unformat_addr(value, field) == 0 &&
	       rte_is_valid_assigned_ether_addr(field);
}

static bool
parse_ring(const char *value, void *field, size_t size __rte_unused)
{
	bool list = typed_is(value, "list");

	*(enum mx_ring_kind *)field = list ? MX_RING_LIST : MX_RING_CYCLIC;
	return list || typed_is(value, "cyclic");
}

static bool
parse_policy(const char *value, void *field, size_t size __rte_unused)
{
	return mlxring_policy_parse(value, field) == 0;
}

/* Each key's name, form, parser, and what an error asks for. */
#define DEVARGS(X)                                                                    \
	X(pci, "<address>", parse_pci, "a PCI address such as 0000:5e:00.0")          \
	X(iface, "<name>", parse_name, "the name of a network interface")             \
	X(ibdev, "<name>", parse_name, "the name of a verbs device, such as mlx5_0")  \
	X(port, "<int>", parse_port, "a port number from 1 to 255")                   \
	X(mac, "<address>", parse_mac, "a unicast address such as 02:00:00:00:00:01") \
	X(srq, "<cyclic|list>", parse_ring, "cyclic or list")                         \
	X(alloc, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                    \
	X(alloc_cq, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                 \
	X(alloc_sq, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                 \
	X(alloc_rq, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                 \
	X(alloc_srq, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                \
	X(alloc_db, "<policy>", parse_policy, MLXRING_POLICY_CHOICES)                 \
	X(mprq_en, "<0|1>", parse_switch, TYPED_SWITCHES)                             \
	X(rxqs_min_mprq, "<int>", parse_number, "a number from 0 to 65535")           \
	X(mprq_log_stride_num, "<int>", parse_number, "a logarithm, such as 6")       \
	X(mprq_log_stride_size, "<int>", parse_number, "a logarithm, such as 11")     \
	X(mprq_max_memcpy_len, "<bytes>", parse_number, "a number from 0 to 65535")   \
	X(rx_vec_en, "<0|1>", parse_switch, TYPED_SWITCHES)                           \
	X(rxq_cqe_comp_en, "<0|1>", parse_switch, TYPED_SWITCHES)                     \
	X(txq_mpw_en, "<0|1>", parse_switch, TYPED_SWITCHES)                          \
	X(txqs_min_inline, "<int>", parse_number, "a number from 0 to 65535")         \
	X(txq_inline_max, "<bytes>", parse_number, "a number from 0 to 65535")        \
	X(txq_inline_mpw, "<bytes>", parse_number, "a number from 0 to 65535")

#define KEY(key, form, parse, expected)                                   \
	{RTE_STR(key), parse, expected, offsetof(struct mx_devargs, key), \
	 RTE_SIZEOF_FIELD(struct mx_devargs, key)},
#define USAGE_WORD(key, form, parse, expected) " " #key "=" form
#define USAGE DEVARGS(USAGE_WORD)

static const struct key keys[] = {DEVARGS(KEY)};

/* What dpdk-pmdinfo.py reads. DPDK makes it with pmdinfogen, which it does not install. */
static const char pmd_info[] __rte_used =
	"PMD_INFO_STRING= {\"name\": \"net_mlxring\", \"params\": \"" USAGE "\", "
	"\"pci_ids\": []}";

/* These defaults are the same as net_mlx5's. */
static const struct mx_devargs defaults = {
	.rxqs_min_mprq = 12,
	.mprq_log_stride_num = MX_UNSET,
	.mprq_log_stride_size = MX_UNSET,
	.mprq_max_memcpy_len = 128,
	.rx_vec_en = true,
	.rxq_cqe_comp_en = true,
	.txq_mpw_en = true,
	.txqs_min_inline = 8,
	.txq_inline_max = 290,
	.txq_inline_mpw = 268,
};

/* The stock drivers read a number with a leading zero as octal, which its author may not mean. */
static bool
is_ambiguous(const struct key *key, const char *value)
{
	return (key->parse == parse_number || key->parse == parse_port) &&
	       value[strspn(value, "0123456789")] == '\0' &&
	       strtoul(value, NULL, 0) != strtoul(value, NULL, 10);
}

static int
add_stock_port(const char *name, const char *value, struct mx_devargs *args)
{
	unsigned long number;

	if (!typed_number(value, 0, 31, &number))
		return MX_FAIL(EINVAL, "%s: bad value \"%s\" for devarg port; give 0 or 1", name,
			       value);
	args->ports |= RTE_BIT32(number);
	return 0;
}

/* Parses one key=value. given[i] records that keys[i] has been seen, so that a repeat fails. */
static int
parse_pair(const char *vdev, char *pair, enum mx_bus bus, bool *given, struct mx_devargs *args)
{
	const char *name = typed_trim(strsep(&pair, "="));
	const char *value = pair != NULL ? typed_trim(pair) : "";

	if (typed_is(name, "class") && typed_is(value, "eth"))
		return 0;
	if (typed_is(name, "class") || typed_is(name, "representor"))
		return MX_FAIL(ENOTSUP, "%s: %s=%s is not supported; use the stock driver", vdev,
			       name, value);
	if (bus == MX_BUS_STOCK && typed_is(name, "port"))
		return add_stock_port(vdev, value, args);
	for (const struct key *key = keys; key < keys + RTE_DIM(keys); key++) {
		if (!typed_is(name, key->name))
			continue;
		if (given[key - keys])
			return MX_FAIL(EINVAL, "%s: devarg %s is repeated; give it once", vdev,
				       key->name);
		given[key - keys] = true;
		if (bus == MX_BUS_STOCK && key->offset < offsetof(struct mx_devargs, port))
			return MX_FAIL(EINVAL, "%s: devarg %s is only for a vdev; drop it", vdev,
				       key->name);
		args->has_own_keys |= key->offset < offsetof(struct mx_devargs, mprq_en) &&
				      key->parse != parse_port;
		if (is_ambiguous(key, value))
			return MX_FAIL(
				EINVAL,
				"%s: \"%s\" for devarg %s could be octal or decimal; write it "
				"without the leading zero",
				vdev, value, key->name);
		if (!key->parse(value, RTE_PTR_ADD(args, key->offset), key->size))
			return MX_FAIL(EINVAL, "%s: bad value \"%s\" for devarg %s; give %s", vdev,
				       value, key->name, key->expected);
		return 0;
	}
	return MX_FAIL(EINVAL, "%s: unknown devarg \"%s\"; use" USAGE, vdev, name);
}

/* This avoids rte_kvargs_parse(), which reads a=b=1 as b=1 and silently loses the key a. */
int
mx_devargs_parse(const char *vdev, const char *text, enum mx_bus bus, struct mx_devargs *args)
{
	char *copy = strdup(text != NULL ? text : ""), *rest = copy;
	bool given[RTE_DIM(keys)] = {false};
	int ret = 0;

	if (copy == NULL)
		return MX_FAIL(ENOMEM, "%s: out of memory", vdev);
	*args = defaults;
	while (ret == 0 && rest != NULL) {
		char *pair = strsep(&rest, ",");

		if (!typed_is_blank(pair))
			ret = parse_pair(vdev, pair, bus, given, args);
	}
	free(copy);
	return ret;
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
