/* SPDX-License-Identifier: BSD-3-Clause */

#include <limits.h>

#include <rte_bitops.h>
#include <rte_string_fns.h>
#include <typed.h>

#include "devarg_keys.h"
#include "limits.h"

#define READER(name)                                                                             \
	static enum mx_verdict name(const struct mx_devarg *key __rte_unused, const char *value, \
				    enum mx_bus bus __rte_unused,                                \
				    struct mx_devargs *args __rte_unused)

static void *
field_of(const struct mx_devarg *key, struct mx_devargs *args)
{
	return RTE_PTR_ADD(args, key->offset);
}

static enum mx_verdict
followed_if(bool valid)
{
	return valid ? MX_FOLLOWED : MX_BAD_VALUE;
}

/*
 * Reads a number as the stock drivers do, with strtol()'s signs and bases. They also ignore any
 * text that follows, and so take a word for 0; here such text is an error.
 */
static enum mx_verdict
parse_integer(const struct mx_devarg *key, const char *value, enum mx_bus bus, long *number)
{
	char *end;
	bool on;

	errno = 0;
	*number = strtol(value, &end, 0);
	if (end == value && key->is_switch && typed_switch(value, &on)) {
		*number = on;
		return on && bus == MX_BUS_STOCK ? MX_AMBIGUOUS : MX_FOLLOWED;
	}
	return followed_if(end != value && *end == '\0' && errno == 0 && *number >= key->least &&
			   *number <= key->most);
}

READER(read_integer)
{
	long number;
	const enum mx_verdict verdict = parse_integer(key, value, bus, &number);

	if (verdict != MX_FOLLOWED)
		return verdict;
	if (key->lacking != NULL && (number < key->least_served || number > key->most_served))
		return MX_LACKING;
	if (key->size == 0)
		return MX_IGNORED;
	/* Every limit that a number sets lies far below the largest value of its field. */
	if (key->is_switch)
		*(bool *)field_of(key, args) = number != 0;
	else if (key->size == sizeof(int64_t))
		*(int64_t *)field_of(key, args) = number;
	else
		*(uint16_t *)field_of(key, args) = RTE_MIN(number, MX_UNSET - 1);
	return MX_FOLLOWED;
}

READER(read_compression)
{
	long number;
	const enum mx_verdict verdict = parse_integer(key, value, bus, &number);

	if (verdict != MX_FOLLOWED)
		return verdict;
	args->rxq_cqe_comp_en = number;
	return followed_if((number & ~MX_ENHANCED_LAYOUT) <= MX_MINI_TYPE);
}

READER(read_port)
{
	long number;

	if (parse_integer(key, value, bus, &number) != MX_FOLLOWED)
		return MX_BAD_VALUE;
	if (bus == MX_BUS_VDEV) {
		args->port = number;
		return followed_if(number > 0);
	}
	if (number >= (long)sizeof(args->ports) * CHAR_BIT)
		return MX_BAD_VALUE;
	args->ports |= RTE_BIT32(number);
	return MX_FOLLOWED;
}

/* Colons separate the classes, each of which has a stock driver of its own. */
READER(read_class)
{
	static const struct {
		const char *name;
		enum mx_verdict verdict;
	} classes[] = {{"eth", MX_FOLLOWED},  {"net", MX_FOLLOWED},	{"vdpa", MX_LACKING},
		       {"regex", MX_LACKING}, {"compress", MX_LACKING}, {"crypto", MX_LACKING}};
	enum mx_verdict verdict = MX_ABSENT;

	while (*(value += strspn(value, ":")) != '\0') {
		const size_t length = strcspn(value, ":");
		enum mx_verdict own = MX_BAD_VALUE;

		for (size_t i = 0; i < RTE_DIM(classes); i++)
			if (strlen(classes[i].name) == length &&
			    strncasecmp(value, classes[i].name, length) == 0)
				own = classes[i].verdict;
		verdict = RTE_MAX(verdict, own);
		value += length;
	}
	return verdict != MX_ABSENT ? verdict : MX_BAD_VALUE;
}

/* For a value that only EAL or a stock driver can judge */
READER(read_anything)
{
	if (value[0] == '\0')
		return MX_BAD_VALUE;
	return key->lacking != NULL ? MX_LACKING : MX_FOLLOWED;
}

READER(read_pci)
{
	struct rte_pci_addr addr;

	if (rte_pci_addr_parse(value, &addr) != 0)
		return MX_BAD_VALUE;
	rte_pci_device_name(&addr, args->pci, sizeof(args->pci));
	return MX_FOLLOWED;
}

READER(read_name)
{
	return followed_if(rte_strscpy(field_of(key, args), value, key->size) > 0);
}

READER(read_mac)
{
	return followed_if(rte_ether_unformat_addr(value, &args->mac) == 0 &&
			   rte_is_valid_assigned_ether_addr(&args->mac));
}

READER(read_ring)
{
	args->srq = typed_is(value, "list") ? MX_RING_LIST : MX_RING_CYCLIC;
	return followed_if(args->srq == MX_RING_LIST || typed_is(value, "cyclic"));
}

READER(read_policy)
{
	return followed_if(mlxring_policy_parse(value, field_of(key, args)) == 0);
}

/* The parts of a row. A number with neither IN() nor SERVED() is checked, and then ignored. */
#define IN(field)                                     \
	.offset = offsetof(struct mx_devargs, field), \
	.size = RTE_SIZEOF_FIELD(struct mx_devargs, field)
#define SERVED(from, to, feature) .least_served = (from), .most_served = (to), .lacking = (feature)
#define TEXT(reader, wanted) .read = (reader), .expected = (wanted)
#define OWN(reader, wanted) TEXT(reader, wanted), .is_own = true
#define ADAPTER(reader, wanted) OWN(reader, wanted), .selects_adapter = true
#define POLICY OWN(read_policy, MLXRING_POLICY_CHOICES)
#define RANGE(reader, from, to, wanted) TEXT(reader, wanted), .least = (from), .most = (to)
#define NUMBER RANGE(read_integer, 0, LONG_MAX, "a number, 0 or more")
#define SIGNED RANGE(read_integer, LONG_MIN, LONG_MAX, "a number")
#define MODE(last) RANGE(read_integer, 0, last, "a number from 0 to " #last)
#define SWITCH RANGE(read_integer, 0, LONG_MAX, TYPED_SWITCHES), .is_switch = true
/* DPDK's common code for mlx5 takes a negative number for 1, where net_mlx5 refuses it. */
#define COMMON_SWITCH RANGE(read_integer, LONG_MIN, LONG_MAX, TYPED_SWITCHES), .is_switch = true

/* clang-format off */
#define KEYS(X) \
	X(pci, "<address>", IN(pci), ADAPTER(read_pci, "a PCI address such as 0000:5e:00.0")) \
	X(iface, "<name>", IN(iface), ADAPTER(read_name, "the name of a network interface")) \
	X(ibdev, "<name>", IN(ibdev), \
	  ADAPTER(read_name, "the name of a verbs device, such as mlx5_0")) \
	X(port, "<int>", IN(port), RANGE(read_port, 0, UINT8_MAX, \
	  "a port number, which counts from 1 for a vdev and from 0 for a PCI device")) \
	X(mac, "<address>", IN(mac), OWN(read_mac, "a unicast address such as 02:00:00:00:00:01")) \
	X(srq, "<cyclic|list>", IN(srq), OWN(read_ring, "cyclic or list")) \
	X(rx_prefetch, "<0|1>", IN(rx_prefetch), SWITCH) \
	X(rx_mbuf_strides, "<0|1>", IN(rx_mbuf_strides), SWITCH) \
	X(alloc, "<policy>", IN(alloc), POLICY) \
	X(alloc_cq, "<policy>", IN(alloc_cq), POLICY) \
	X(alloc_sq, "<policy>", IN(alloc_sq), POLICY) \
	X(alloc_rq, "<policy>", IN(alloc_rq), POLICY) \
	X(alloc_srq, "<policy>", IN(alloc_srq), POLICY) \
	X(alloc_db, "<policy>", IN(alloc_db), POLICY) \
	/* The stock keys that the driver follows */ \
	X(mprq_en, "<0|1>", IN(mprq_en), SWITCH) \
	X(rxqs_min_mprq, "<int>", IN(rxqs_min_mprq), NUMBER) \
	X(mprq_log_stride_num, "<int>", IN(mprq_log_stride_num), NUMBER) \
	X(mprq_log_stride_size, "<int>", IN(mprq_log_stride_size), NUMBER) \
	X(mprq_max_memcpy_len, "<bytes>", IN(mprq_max_memcpy_len), NUMBER) \
	X(rx_vec_en, "<0|1>", IN(rx_vec_en), SWITCH) \
	X(rxq_cqe_comp_en, "<int>", IN(rxq_cqe_comp_en), .is_switch = true, \
	  RANGE(read_compression, 0, LONG_MAX, "0 to 4, or 0x81 to 0x84 for the enhanced layout")) \
	X(rxq_pkt_pad_en, "<0|1>", IN(rxq_pkt_pad_en), SWITCH) \
	X(lro_timeout_usec, "<int>", IN(lro_timeout_usec), NUMBER) \
	X(txq_mpw_en, "<0|1>", IN(txq_mpw_en), SWITCH) \
	X(txqs_min_inline, "<int>", IN(txqs_min_inline), NUMBER) \
	X(txq_inline_max, "<bytes>", IN(txq_inline_max), NUMBER) \
	X(txq_inline_mpw, "<bytes>", IN(txq_inline_mpw), NUMBER) \
	X(txq_inline_min, "<bytes>", IN(txq_inline_min), NUMBER, \
	  SERVED(0, MX_MAX_INLINE_MIN, "over 255 inlined bytes of every packet")) \
	X(sq_db_nc, "<0|1|2>", IN(sq_db_nc), MODE(2)) \
	X(tx_pp, "<ns>", IN(tx_pp), SIGNED, SERVED(0, LONG_MAX, "the clock queue's test mode")) \
	X(tx_skew, "<ns>", IN(tx_skew), RANGE(read_integer, -1000000000, 1000000000, \
	  "a number from -1000000000 to 1000000000")) \
	X(tx_burst_bound, "<bytes>", IN(tx_burst_bound), MODE(4294967295)) \
	X(tx_typical_pkt_sz, "<bytes>", IN(tx_typical_pkt_sz), MODE(65535)) \
	X(vf_nl_en, "<0|1>", IN(vf_nl_en), SWITCH) \
	X(decap_en, "<0|1>", IN(decap_en), SWITCH) \
	X(hp_buf_log_sz, "<int>", IN(hp_buf_log_sz), NUMBER) \
	X(allow_duplicate_pattern, "<0|1>", IN(allow_duplicate_pattern), SWITCH) \
	X(txq_inline, "<bytes>", IN(txq_inline_max), NUMBER) \
	X(txq_max_inline_len, "<bytes>", IN(txq_inline_mpw), NUMBER) \
	X(tx_db_nc, "<0|1|2>", IN(sq_db_nc), MODE(2)) \
	/* EAL leaves this key in the text of a device that is named in its global syntax. */ \
	X(driver, "<name>", TEXT(read_anything, "a driver's name")) \
	/* Keys that tune a stock driver's own workings, or that it ignores too */ \
	X(mr_ext_memseg_en, "<0|1>", COMMON_SWITCH) \
	X(mr_mempool_reg_en, "<0|1>", COMMON_SWITCH) \
	X(sys_mem_en, "<0|1>", COMMON_SWITCH) \
	X(probe_opt_en, "<0|1>", COMMON_SWITCH) \
	X(txq_mem_algn, "<int>", NUMBER) \
	X(max_dump_files_num, "<int>", NUMBER) \
	X(reclaim_mem_mode, "<0|1|2>", MODE(2)) \
	X(tx_vec_en, "<0|1>", SWITCH) \
	X(txqs_max_vec, "<int>", NUMBER) \
	X(txq_mpw_hdr_dseg_en, "<0|1>", SWITCH) \
	/* These matter only in switchdev mode, in a bond or with dv_flow_en=2: all are refused. */ \
	X(dv_esw_en, "<0|1>", SWITCH) \
	X(fdb_def_rule_en, "<0|1>", SWITCH) \
	X(repr_matching_en, "<0|1>", SWITCH) \
	X(lacp_by_user, "<0|1>", SWITCH) \
	X(service_core, "<int>", NUMBER) \
	X(svc_cycle_time, "<int>", NUMBER) \
	/* This allows rules that are always allowed here. */ \
	X(l3_vxlan_en, "<0|1>", SWITCH) \
	/* Keys that can ask for something that the driver lacks */ \
	X(class, "<names>", .lacking = "a class other than eth", \
	  TEXT(read_class, "eth, vdpa, regex, compress or crypto, or several with colons")) \
	X(representor, "<list>", .lacking = "representors", \
	  TEXT(read_anything, "a list such as vf[0-2]")) \
	X(dv_flow_en, "<0|1|2>", MODE(2), SERVED(0, 1, "hardware steering")) \
	X(dv_xmeta_en, "<int>", MODE(4), SERVED(0, 0, "extended flow metadata")) \
	X(delay_drop, "<int>", NUMBER, SERVED(0, 0, "frames that wait for an empty ring")) \
	X(cmd_fd, "<int>", SIGNED, SERVED(-1, -1, "an imported verbs context")) \
	X(pd_handle, "<int>", SIGNED, SERVED(-1, -1, "an imported protection domain"))
/* clang-format on */

#define ROW(key, its_form, ...) {.name = #key, .form = (its_form), __VA_ARGS__},
#define USAGE(key, form, ...) " " #key "=" form

const struct mx_devarg mx_devarg_keys[] = {KEYS(ROW){0}};
static_assert(RTE_DIM(mx_devarg_keys) <= MX_MAX_DEVARGS, "a verdict for each key");

/* What dpdk-pmdinfo.py reads. DPDK makes it with pmdinfogen, which it does not install. */
static const char pmd_info[] __rte_used =
	"PMD_INFO_STRING= {\"name\": \"net_mlxring\", \"params\": \"" KEYS(
		USAGE) "\", "
		       "\"pci_ids\": []}";

const struct mx_devarg *
mx_devarg_named(const char *name)
{
	for (const struct mx_devarg *key = mx_devarg_keys; key->name != NULL; key++)
		if (typed_is(name, key->name))
			return key;
	return NULL;
}

/* How many letters must be added, dropped, replaced or swapped with a neighbour. */
static size_t
count_edits(const char *typed, size_t typed_length, const char *name)
{
	/* edits[i][j] is the count for the first i letters of typed and the first j of name. */
	uint8_t edits[MX_MAX_DEVARG_NAME + 1][MX_MAX_DEVARG_NAME + 1];
	const size_t length = strnlen(name, MX_MAX_DEVARG_NAME);

	for (size_t i = 0; i <= typed_length; i++) {
		for (size_t j = 0; j <= length; j++) {
			int least = i + j;

			if (i > 0 && j > 0) {
				least = RTE_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
				least = RTE_MIN(least, edits[i - 1][j - 1] +
							       (typed[i - 1] != name[j - 1]));
			}
			if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] &&
			    typed[i - 2] == name[j - 1])
				least = RTE_MIN(least, edits[i - 2][j - 2] + 1);
			edits[i][j] = least;
		}
	}
	return edits[typed_length][length];
}

/* The nearest key is the one with the smallest share of letters to edit, which is at most half. */
const struct mx_devarg *
mx_devarg_nearest(const char *name, enum mx_bus bus)
{
	const size_t length = strnlen(name, MX_MAX_DEVARG_NAME);
	const struct mx_devarg *nearest = NULL;
	bool is_typed[UCHAR_MAX + 1] = {false};
	char lower[MX_MAX_DEVARG_NAME];
	size_t least_percent = 51;

	for (size_t i = 0; i < length; i++) {
		lower[i] = tolower((unsigned char)name[i]);
		is_typed[(unsigned char)lower[i]] = true;
	}
	for (const struct mx_devarg *key = mx_devarg_keys; key->name != NULL; key++) {
		const size_t longer = RTE_MAX(length, strlen(key->name));
		size_t shared = 0, percent;

		/* Each letter that was not typed needs an edit, which rules most keys out. */
		for (const char *letter = key->name; *letter != '\0'; letter++)
			shared += is_typed[(unsigned char)*letter];
		if (length == 0 || 2 * RTE_MIN(shared, length) < longer ||
		    (key->selects_adapter && bus == MX_BUS_STOCK))
			continue;
		percent = 100 * count_edits(lower, length, key->name) / longer;
		if (percent < least_percent) {
			least_percent = percent;
			nearest = key;
		}
	}
	return nearest;
}
