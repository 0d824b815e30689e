/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes a port's rules as text, one to a line, under a heading for each group. */

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "dump.h"

enum form {
	DECIMAL,
	HEX,
	MAC,
	IP,
	FLAG /* some bits of one byte */
};

struct field {
	const char *name;
	uint16_t at;
	uint8_t size;
	uint8_t form;
	uint8_t bits;
};

/* clang-format off */
#define ROW(name, member, form, bits) \
	{name, offsetof(struct mx_match_fields, member), \
	 RTE_SIZEOF_FIELD(struct mx_match_fields, member), form, bits}
#define FIELD(member, form) ROW(#member, member, form, 0)
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */
#define LAYERS(prefix, layers, is_inner) \
	ROW(prefix "dst_mac", layers.dst_mac, MAC, 0), \
	ROW(prefix "src_mac", layers.src_mac, MAC, 0), \
	ROW(prefix "c_tag", layers.flags, FLAG, MX_HAS_C_TAG), \
	ROW(prefix "s_tag", layers.flags, FLAG, MX_HAS_S_TAG), \
	ROW(prefix "tci", layers.tci, DECIMAL, 0), \
	ROW(prefix "second_c_tag", second_tags, FLAG, MX_SECOND_C_TAG(is_inner)), \
	ROW(prefix "second_s_tag", second_tags, FLAG, MX_SECOND_S_TAG(is_inner)), \
	ROW(prefix "second_tci", second_tci[is_inner], DECIMAL, 0), \
	ROW(prefix "type", layers.type, HEX, 0), \
	ROW(prefix "src_ip", layers.src_ip, IP, 0), \
	ROW(prefix "dst_ip", layers.dst_ip, IP, 0), \
	ROW(prefix "tos", layers.tos, HEX, 0), \
	ROW(prefix "flow_label", flow_label[is_inner], HEX, 0), \
	ROW(prefix "ttl", layers.ttl, DECIMAL, 0), \
	ROW(prefix "fragment", layers.flags, FLAG, MX_IS_FRAGMENT), \
	ROW(prefix "protocol", layers.protocol, DECIMAL, 0), \
	ROW(prefix "tcp_src", layers.tcp.src, DECIMAL, 0), \
	ROW(prefix "tcp_dst", layers.tcp.dst, DECIMAL, 0), \
	ROW(prefix "tcp_flags", layers.tcp_flags, HEX, 0), \
	ROW(prefix "udp_src", layers.udp.src, DECIMAL, 0), \
	ROW(prefix "udp_dst", layers.udp.dst, DECIMAL, 0)
/* NOLINTEND(bugprone-macro-parentheses) */
#define TAG(index) ROW("tag_" #index, registers[MX_TAG_REGISTER(index)], HEX, 0)

static const struct field fields[] = {
	TAG(0), TAG(1), TAG(2), TAG(3), TAG(4),
	{"mark", offsetof(struct mx_match_fields, registers[MX_MARK_REGISTER]) + 1, 3, DECIMAL, 0},
	LAYERS("", outer, 0),
	FIELD(icmp_type, DECIMAL), FIELD(icmp_code, DECIMAL), FIELD(icmp_id, DECIMAL),
	FIELD(icmp_sequence, DECIMAL), FIELD(icmp6_type, DECIMAL), FIELD(icmp6_code, DECIMAL),
	FIELD(esp_spi, HEX), FIELD(vxlan_vni, DECIMAL),
	FIELD(gpe_flags, HEX), FIELD(gpe_protocol, DECIMAL), FIELD(gpe_vni, DECIMAL),
	FIELD(geneve_option_words, DECIMAL), FIELD(geneve_protocol, HEX), FIELD(geneve_vni, DECIMAL),
	FIELD(gtp_flags, HEX), FIELD(gtp_type, DECIMAL), FIELD(gtp_teid, DECIMAL),
	FIELD(gre_flags, HEX), FIELD(gre_protocol, HEX), FIELD(gre_key, HEX),
	FIELD(mpls_over_gre, HEX), FIELD(mpls_over_udp, HEX),
	LAYERS("inner_", inner, 1),
};

/* The name of each field that an edit can change, at its lowest word. */
static const char *const words[MX_WORDS] = {
	[MX_WORD_DST_MAC] = "dst_mac", [MX_WORD_SRC_MAC] = "src_mac", [MX_WORD_VLAN_ID] = "vlan_id",
	[MX_WORD_DSCP] = "dscp", [MX_WORD_TTL] = "ttl", [MX_WORD_HOP_LIMIT] = "hop_limit",
	[MX_WORD_SRC_IPV4] = "src_ip", [MX_WORD_DST_IPV4] = "dst_ip",
	[MX_WORD_SRC_IPV6] = "src_ip", [MX_WORD_DST_IPV6] = "dst_ip",
	[MX_WORD_TCP_SRC] = "tcp_src", [MX_WORD_TCP_DST] = "tcp_dst",
	[MX_WORD_UDP_SRC] = "udp_src", [MX_WORD_UDP_DST] = "udp_dst",
	[MX_WORD_REGISTER] = "tag_4", "tag_3", "tag_2", "tag_1", "tag_0", "mark",
};
/* clang-format on */

static void
put_bytes(FILE *file, enum form form, const uint8_t *bytes, size_t size)
{
	char text[INET6_ADDRSTRLEN];
	uint32_t number = 0;

	if (form == IP) {
		fputs(inet_ntop(size == 4 ? AF_INET : AF_INET6, bytes, text, sizeof(text)), file);
	} else if (form == MAC) {
		for (size_t i = 0; i < size; i++)
			fprintf(file, "%s%02x", i > 0 ? ":" : "", bytes[i]);
	} else {
		for (size_t i = 0; i < size; i++)
			number = number << CHAR_BIT | bytes[i];
		fprintf(file, form == HEX ? "%#x" : "%u", number);
	}
}

/* Returns whether the match has the field. */
static bool
put_field(FILE *file, const struct mx_match *match, const struct field *field)
{
	const bool inner = field->at >= mx_layers_at(true);
	const size_t skip = field->form == IP && mx_ip_version(match, inner) == 4 ? MX_IPV4_AT : 0;
	const uint8_t *value = RTE_PTR_ADD(&match->value, field->at + skip);
	const uint8_t *mask = RTE_PTR_ADD(&match->mask, field->at + skip);
	const size_t size = field->size - skip;

	if (field->form == FLAG ? (*mask & field->bits) == 0 : mx_is_filled(mask, size, 0))
		return false;
	fprintf(file, " %s=", field->name);
	if (field->form == FLAG) {
		fputc((*value & field->bits) != 0 ? '1' : '0', file);
		return true;
	}
	put_bytes(file, field->form, value, size);
	if (!mx_is_filled(mask, size, UINT8_MAX)) {
		fputc('/', file);
		put_bytes(file, field->form == DECIMAL ? HEX : field->form, mask, size);
	}
	return true;
}

/* An edit names its bits as counted from the lowest of the whole field. */
static void
put_edit(FILE *file, const struct mx_edit *edit)
{
	unsigned int word = edit->word, low = edit->offset;

	for (; word > 0 && words[word] == NULL; word--)
		low += word < MX_WORD_VLAN_ID ? 16 : 32;
	if (edit->operation == MX_ADD)
		fprintf(file, " add %d to %s,", (int8_t)edit->value, words[word]);
	else
		fprintf(file, " set %s[%u:%u]=%#x,", words[word], low + edit->width - 1, low,
			edit->value);
}

static void
put_changes(FILE *file, const struct rte_flow *flow)
{
	static const struct mx_recipe none;
	const struct mx_steps *rewrite = &(flow->recipes[MX_REWRITE] ?: &none)->steps;
	const struct mx_steps *reformat = &(flow->recipes[MX_REFORMAT] ?: &none)->steps;
	const struct mx_rule *rule = &flow->rule;

	if (reformat->kind == MX_CAN_REMOVE_L2_TUNNEL || reformat->kind == MX_CAN_REMOVE_L3_TUNNEL)
		fputs(reformat->size > 0 ? " decap to a new Ethernet header," : " decap,", file);
	if (rule->pops_vlan)
		fputs(" pop vlan,", file);
	for (size_t i = 0; i < rewrite->size / sizeof(*rewrite->edits); i++)
		put_edit(file, &rewrite->edits[i]);
	if (rule->pushed_type != 0)
		fprintf(file, " push vlan %#x tci=%u,", rte_be_to_cpu_16(rule->pushed_type),
			rte_be_to_cpu_16(rule->pushed_tci));
	if (reformat->kind == MX_CAN_ADD_L2_TUNNEL || reformat->kind == MX_CAN_ADD_L3_TUNNEL)
		fprintf(file, " encap %s in %u bytes,",
			reformat->kind == MX_CAN_ADD_L2_TUNNEL ? "frame" : "packet",
			reformat->size);
	if (rule->flow_tag == MX_FLOW_TAG_FLAG)
		fputs(" flag,", file);
	else if (rule->flow_tag != 0)
		fprintf(file, " mark %u,", rule->flow_tag - 1);
}

static void
put_fate(FILE *file, const struct rte_flow *flow)
{
	const struct mx_target *target = flow->target;

	if (flow->rule.next_group != 0)
		fprintf(file, " jump to group %u", flow->rule.next_group);
	else if (mx_is_filter(&flow->rule) && flow->claim == MX_NEEDED)
		fputs(" the port's RSS", file);
	else if (target->queue_count == 0)
		fputs(flow->rule.sends ? " send" : " drop", file);
	else if (target->rss.types == 0)
		fputs(" queue", file);
	else
		fprintf(file, " %s%srss of types %#" PRIx64 " over queues",
			target->rss.symmetric ? "symmetric " : "",
			target->rss.inner ? "inner " : "", target->rss.types);
	for (uint32_t i = 0; i < target->queue_count; i++)
		fprintf(file, " %u", target->rss.table[i]);
}

static int
put_rule(struct mx_steering *steering, const struct rte_flow *flow, FILE *file)
{
	const struct mx_rule *rule = &flow->rule;
	struct mx_counts counts = {0};
	const int ret = flow->counter != NULL
				? mx_counter_read(steering, flow->counter, false, &counts)
				: 0;
	bool has_fields = false;

	if (ret < 0)
		return ret;
	if (mx_is_filter(rule))
		fputs("  filter:", file);
	else
		fprintf(file, "  rule %p, priority %u:", (const void *)flow,
			rule->priority == MX_PRIORITY_LOWEST ? UINT32_MAX : rule->priority);
	for (size_t i = 0; i < RTE_DIM(fields); i++)
		has_fields |= put_field(file, &rule->match, &fields[i]);
	fputs(has_fields ? " ->" : " any ->", file);
	put_changes(file, flow);
	put_fate(file, flow);
	if (flow->counter != NULL)
		fprintf(file, "; %" PRIu64 " hits, %" PRIu64 " bytes", counts.packets,
			counts.bytes);
	if (flow->counter != NULL && flow->counter->timeout != 0)
		fprintf(file, "; %s after %u s", flow->counter->is_aged ? "aged" : "ages",
			flow->counter->timeout);
	fputs(flow->force == MX_IN_FORCE ? "\n" : "; not in force\n", file);
	return 0;
}

static uint64_t
table_of(const struct rte_flow *flow)
{
	return (uint64_t)flow->rule.egress << 32 | flow->rule.group;
}

static int
compare(const void *one, const void *other)
{
	const struct rte_flow *a = *(void *const *)one, *b = *(void *const *)other;

	if (table_of(a) != table_of(b))
		return table_of(a) < table_of(b) ? -1 : 1;
	if (a->rule.priority != b->rule.priority)
		return a->rule.priority < b->rule.priority ? -1 : 1;
	if (a->serial != b->serial)
		return a->serial < b->serial ? -1 : 1;
	return memcmp(&a->rule.match, &b->rule.match, sizeof(a->rule.match));
}

static int
put_rules(struct mx_steering *steering, const struct rte_flow *const *flows, size_t count,
	  FILE *file)
{
	int ret = 0;

	for (size_t i = 0; ret == 0 && i < count; i++) {
		const struct mx_rule *rule = &flows[i]->rule;

		if (i == 0 || table_of(flows[i]) != table_of(flows[i - 1]))
			fprintf(file, "%s group %u; a miss is %s\n",
				rule->egress ? "egress" : "ingress", rule->group,
				rule->egress	   ? "sent"
				: rule->group != 0 ? "dropped"
						   : "left to the kernel");
		ret = put_rule(steering, flows[i], file);
	}
	if (ret == 0 && (fflush(file) != 0 || ferror(file)))
		return MX_FAIL(EIO, "%s: cannot write the rules to the file",
			       steering->port->data->name);
	return ret;
}

int
mx_flow_dump(struct mx_steering *steering, const struct rte_flow *flow, FILE *file)
{
	const struct rte_flow **flows;
	size_t count = 0;
	int ret;

	if (flow != NULL)
		return put_rules(steering, &flow, 1, file);
	flows = calloc(1 + steering->flow_index.count + steering->filter_index.count,
		       sizeof(void *));
	if (flows == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	for (enum mx_list list = 0; list < MX_LISTS; list++)
		LIST_FOREACH(flow, &steering->lists[list], link)
			flows[count++] = flow;
	qsort(flows, count, sizeof(void *), compare);
	ret = put_rules(steering, flows, count, file);
	free(flows);
	return ret;
}
