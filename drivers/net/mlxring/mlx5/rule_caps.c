/* SPDX-License-Identifier: BSD-3-Clause */

/* What the firmware lets flow rules do. */

#include "steering.h"

#define LOG_MIN_TABLE 6 /* a smaller one leaves layout.c no room for gaps */
/* Linux's number for firmware that reports none. One of them is 4789. */
#define USUAL_VXLAN_PORTS 4u

static uint32_t
can_if(enum mx_ability ability, bool condition)
{
	return condition ? RTE_BIT32(ability) : 0;
}

/* The protocols that the adapter's parser knows. */
static uint32_t
read_protocols(const rte_be32_t *general, const rte_be32_t *ethernet)
{
	const uint32_t flex = mx5_get(general, MX5_CAP_FLEX_PROTOCOLS);

	return can_if(MX_CAN_MATCH_IP_IN_IP, mx5_get(ethernet, MX5_CAP_IP_IN_IP) ||
						     mx5_get(ethernet, MX5_CAP_IP_IN_IP_ON_RX)) |
	       can_if(MX_CAN_MATCH_VXLAN_AND_GRE,
		      mx5_get(ethernet, MX5_CAP_VXLAN) && mx5_get(ethernet, MX5_CAP_GRE)) |
	       can_if(MX_CAN_MATCH_GENEVE, flex & MX5_FLEX_GENEVE) |
	       can_if(MX_CAN_MATCH_VXLAN_GPE, flex & MX5_FLEX_VXLAN_GPE) |
	       can_if(MX_CAN_MATCH_ICMP, flex & MX5_FLEX_ICMP) |
	       can_if(MX_CAN_MATCH_ICMP6, flex & MX5_FLEX_ICMP6) |
	       can_if(MX_CAN_MATCH_GTP, flex & MX5_FLEX_GTP) |
	       can_if(MX_CAN_MATCH_MPLS_OVER_GRE, flex & MX5_FLEX_MPLS_OVER_GRE) |
	       can_if(MX_CAN_MATCH_MPLS_OVER_UDP, flex & MX5_FLEX_MPLS_OVER_UDP);
}

/* Linux takes decap only on ingress, and encap only on egress. */
static uint32_t
read_abilities(const rte_be32_t *page, const rte_be32_t *tables, bool egress)
{
	const bool encaps = egress && mx5_get(tables, MX5_TABLES_REFORMAT);

	return can_if(MX_CAN_MATCH_SECOND_VLAN, mx5_get(tables, MX5_TABLES_MATCH_SECOND_VLAN)) |
	       can_if(MX_CAN_MATCH_GRE_KEY, mx5_get(tables, MX5_TABLES_MATCH_GRE_KEY)) |
	       can_if(MX_CAN_MATCH_ESP, mx5_get(tables, MX5_TABLES_MATCH_ESP)) |
	       can_if(MX_CAN_JUMP_AFTER_DECAP, mx5_get(tables, MX5_TABLES_REFORMAT_AND_JUMP)) |
	       can_if(MX_CAN_COUNT, mx5_get(tables, MX5_TABLES_COUNT)) |
	       can_if(MX_CAN_REWRITE, mx5_get(tables, MX5_TABLES_MAX_EDITS) > 0) |
	       can_if(MX_CAN_POP_VLAN, mx5_get(tables, MX5_TABLES_POP_VLAN)) |
	       can_if(MX_CAN_PUSH_VLAN, mx5_get(tables, MX5_TABLES_PUSH_VLAN)) |
	       can_if(MX_CAN_REMOVE_L2_TUNNEL, !egress && mx5_get(tables, MX5_TABLES_DECAP)) |
	       can_if(MX_CAN_REMOVE_L3_TUNNEL, !egress && mx5_get(tables, MX5_TABLES_L3_DECAP)) |
	       can_if(MX_CAN_ADD_L2_TUNNEL, encaps && mx5_get(page, MX5_CAP_ENCAP_ANY_HEADER)) |
	       can_if(MX_CAN_ADD_L3_TUNNEL, encaps && mx5_get(tables, MX5_TABLES_L3_ENCAP));
}

/* The firmware lists the registers from reg_c_7 down, as the driver's indexes do. */
static uint8_t
read_registers(const rte_be32_t *page, bool egress)
{
	const uint32_t listed = mx5_get(page, egress ? MX5_CAP_TX_REGISTERS : MX5_CAP_RX_REGISTERS);
	uint8_t registers = 0;

	for (unsigned int i = 0; i <= MX_MARK_REGISTER; i++)
		registers |= (listed << i & 0x80) != 0 ? RTE_BIT32(i) : 0;
	return registers;
}

/* Whatever the kernel's entries cannot do needs a gate, so most depends on having tables. */
static void
read_direction(struct mx5_adapter *adapter, const rte_be32_t *page, bool egress)
{
	const rte_be32_t *tables = page + (egress ? MX5_CAP_TX_TABLES : MX5_CAP_RX_TABLES) / 32;
	struct mx_rule_limits *limits = &adapter->base.limits.rules[egress];
	struct mx5_table_caps *caps = &adapter->caps.tables[egress];

	caps->levels = mx5_get(tables, MX5_TABLES_LEVELS);
	caps->log_max_size = RTE_MIN(mx5_get(tables, MX5_TABLES_LOG_MAX_SIZE), MX5_LOG_MAX_BODY);
	limits->abilities |= can_if(MX_CAN_MATCH_TTL, mx5_get(tables, MX5_TABLES_MATCH_TTL));
	if (!mx5_get(tables, MX5_TABLES_EXIST) || !mx5_get(tables, MX5_TABLES_NAME_MISSES) ||
	    !mx5_get(tables, MX5_TABLES_CHANGE) || caps->log_max_size < LOG_MIN_TABLE ||
	    caps->levels < MX5_FIRST_LEVEL + MX5_LEVELS_PER_GROUP)
		return;
	limits->abilities |= RTE_BIT32(MX_CAN_JUMP) | read_abilities(page, tables, egress);
	limits->last_group = mx5_get(tables, MX5_TABLES_IGNORE_LEVELS)
				     ? UINT32_MAX
				     : (caps->levels - MX5_FIRST_LEVEL) / MX5_LEVELS_PER_GROUP - 1;
	limits->edits = RTE_MIN(mx5_get(tables, MX5_TABLES_MAX_EDITS), (uint32_t)MX_MAX_EDITS);
	limits->registers = limits->edits > 0 ? read_registers(page, egress) : 0;
	limits->header_bytes =
		RTE_MIN(mx5_get(page, MX5_CAP_MAX_ENCAP_SIZE), (uint32_t)MX_MAX_HEADER);
	caps->decaps = mx_can(limits, MX_CAN_REMOVE_L2_TUNNEL);
	caps->reformats = egress ? mx5_get(tables, MX5_TABLES_REFORMAT)
				 : mx_can(limits, MX_CAN_REMOVE_L3_TUNNEL);
}

/* Each bit of the capability offers a bulk of as many units as its value. */
static uint16_t
read_counter_bulk(const rte_be32_t *general)
{
	const uint32_t log_query = mx5_get(general, MX5_CAP_LOG_MAX_COUNTER_QUERY);

	for (uint32_t size = MX_MAX_BULK; size >= MX5_COUNTER_BULK_UNIT; size /= 2)
		if ((mx5_get(general, MX5_CAP_COUNTER_BULKS) & size / MX5_COUNTER_BULK_UNIT) != 0 &&
		    rte_log2_u32(size) <= log_query)
			return size;
	return 1;
}

void
mx5_read_rule_caps(struct mx5_adapter *adapter, const rte_be32_t *general,
		   const rte_be32_t *ethernet, const rte_be32_t *tables)
{
	struct mx_limits *limits = &adapter->base.limits;
	const uint32_t vxlan_ports =
		mx5_get(ethernet, MX5_CAP_MAX_VXLAN_PORTS) ?: USUAL_VXLAN_PORTS;

	limits->rules[0].abilities = limits->rules[1].abilities = read_protocols(general, ethernet);
	limits->rules[0].abilities |= RTE_BIT32(MX_CAN_MARK) | RTE_BIT32(MX_CAN_HASH_SYMMETRICALLY);
	read_direction(adapter, tables, false);
	read_direction(adapter, tables, true);
	limits->counter_bulk = read_counter_bulk(general);
	limits->vxlan_ports = RTE_MIN(vxlan_ports - 1, (uint32_t)MX_MAX_VXLAN_PORTS);
	limits->crc_bars_decap = mx5_get(general, MX5_CAP_CRC_BARS_DECAP);
}

void
mx5_choose_crc_or_decap(struct mx_port *port)
{
	struct mx_limits *limits = &port->limits;

	if (limits->crc_bars_decap && port->args.decap_en)
		limits->rx_offloads &= ~RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	else if (limits->crc_bars_decap)
		limits->rules[0].abilities &=
			~(RTE_BIT32(MX_CAN_REMOVE_L2_TUNNEL) | RTE_BIT32(MX_CAN_REMOVE_L3_TUNNEL));
}
