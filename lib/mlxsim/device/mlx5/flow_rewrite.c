/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Header modification: steps that set, add to or copy the bits of outer headers and of registers.
 *
 * The checksums of IPv4, TCP and UDP are adjusted, so a wrong one stays wrong and UDP's 0 stays 0.
 * Those of other protocols are not, which is why Linux offloads no rewrite of ICMPv6.
 *
 * ASSUMED: a fragment keeps its ports and its L4 checksum, as the parser finds no L4 header there.
 */

#include <netinet/in.h>

#include "device/frame/offload.h"
#include "flow_edit.h"

/* In a header_modify_cap_properties. */
enum {
	CAN_SET = FIELD(0x000, 0x80),
	CAN_ADD = FIELD(0x100, 0x80),
	CAN_COPY = FIELD(0x200, 0x80),
};

enum place {
	IN_ETHERNET,
	IN_ETHERTYPE, /* after the tags */
	IN_VLAN,
	IN_IP, /* either version */
	IN_IPV4,
	IN_IPV6,
	IN_TCP,
	IN_UDP,
	IN_REGISTERS,
};

struct rewritable {
	unsigned int id;
	const char *name;
	enum place place;
	uint32_t field; /* for IN_IP, where IPv4 has it */
	uint32_t advertised_by;
	unsigned int needs;
	bool adds;
};

#define REGISTER(member) BYTES(offsetof(struct registers, member), 4)
/* IPv6 has its traffic class four bits before IPv4's type of service. */
#define IPV6_CLASS_SHIFT FIELD(4, 0)

static const struct rewritable rewritables[] = {
	{0x01, "source MAC", IN_ETHERNET, BYTES(6, 4), HAS_SMAC, 0, false},
	{0x02, "source MAC", IN_ETHERNET, BYTES(10, 2), HAS_SMAC, 0, false},
	{0x03, "EtherType", IN_ETHERTYPE, BYTES(0, 2), HAS_ETHERTYPE, 0, false},
	{0x04, "destination MAC", IN_ETHERNET, BYTES(0, 4), HAS_DMAC, 0, false},
	{0x05, "destination MAC", IN_ETHERNET, BYTES(4, 2), HAS_DMAC, 0, false},
	{0x06, "DSCP", IN_IP, FIELD(8, 6), HAS_DSCP, 0, false},
	{0x07, "TCP flags", IN_TCP, TCP_FLAGS, HAS_TCP_FLAGS, 0, false},
	{0x08, "TCP port", IN_TCP, BYTES(0, 2), HAS_TCP_PORTS, 0, false},
	{0x09, "TCP port", IN_TCP, BYTES(2, 2), HAS_TCP_PORTS, 0, false},
	{0x0a, "IPv4 TTL", IN_IPV4, IPV4_TTL, HAS_TTL, 0, true},
	{0x0b, "UDP port", IN_UDP, BYTES(0, 2), HAS_UDP_PORTS, 0, false},
	{0x0c, "UDP port", IN_UDP, BYTES(2, 2), HAS_UDP_PORTS, 0, false},
	{0x0d, "IPv6 source", IN_IPV6, BYTES(8, 4), HAS_SOURCE_IP, 0, false},
	{0x0e, "IPv6 source", IN_IPV6, BYTES(12, 4), HAS_SOURCE_IP, 0, false},
	{0x0f, "IPv6 source", IN_IPV6, BYTES(16, 4), HAS_SOURCE_IP, 0, false},
	{0x10, "IPv6 source", IN_IPV6, BYTES(20, 4), HAS_SOURCE_IP, 0, false},
	{0x11, "IPv6 destination", IN_IPV6, BYTES(24, 4), HAS_DESTINATION_IP, 0, false},
	{0x12, "IPv6 destination", IN_IPV6, BYTES(28, 4), HAS_DESTINATION_IP, 0, false},
	{0x13, "IPv6 destination", IN_IPV6, BYTES(32, 4), HAS_DESTINATION_IP, 0, false},
	{0x14, "IPv6 destination", IN_IPV6, BYTES(36, 4), HAS_DESTINATION_IP, 0, false},
	{0x15, "IPv4 source", IN_IPV4, BYTES(12, 4), HAS_SOURCE_IP, 0, false},
	{0x16, "IPv4 destination", IN_IPV4, BYTES(16, 4), HAS_DESTINATION_IP, 0, false},
	{0x17, "VLAN id", IN_VLAN, FIELD(20, 12), HAS_FIRST_VID, 0, false},
	{0x47, "IPv6 hop limit", IN_IPV6, IPV6_HOP_LIMIT, HAS_OUTER_HOP_LIMIT, 0, true},
	{0x49, "register A", IN_REGISTERS, REGISTER(a), HAS_REGISTER_A, ON_TX, false},
	{0x50, "register B", IN_REGISTERS, REGISTER(b), HAS_REGISTER_B, ON_RX, false},
	{0x51, "register C0", IN_REGISTERS, REGISTER(c[0]), HAS_REGISTERS_C, 0, false},
	{0x52, "register C1", IN_REGISTERS, REGISTER(c[1]), HAS_REGISTERS_C, 0, false},
	{0x53, "register C2", IN_REGISTERS, REGISTER(c[2]), HAS_REGISTERS_C, 0, false},
	{0x54, "register C3", IN_REGISTERS, REGISTER(c[3]), HAS_REGISTERS_C, 0, false},
	{0x55, "register C4", IN_REGISTERS, REGISTER(c[4]), HAS_REGISTERS_C, 0, false},
	{0x56, "register C5", IN_REGISTERS, REGISTER(c[5]), HAS_REGISTERS_C, 0, false},
	{0x59, "TCP sequence number", IN_TCP, TCP_SEQUENCE, 0, 0, true},
	{0x5b, "TCP acknowledgement", IN_TCP, BYTES(8, 4), 0, 0, true},
	{0x73, "ECN", IN_IP, FIELD(14, 2), HAS_ECN, 0, false},
};

/* Some bits of a field. The offset counts from the field's lowest bit. */
struct operand {
	const struct rewritable *field;
	unsigned int offset;
};

struct step {
	unsigned int kind;
	unsigned int length;
	struct operand from; /* of a copy */
	struct operand to;
	uint32_t data;
};

struct rewrite {
	struct object base;
	enum table_type type;
	unsigned int step_count;
	struct step steps[MAX_REWRITE_STEPS];
};

struct object_class rewrite_class = {
	.name = "header modification",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct rewrite),
	.first_number = 0xe0000,
	.limit = 1 << LOG_MAX_REWRITES,
};

enum table_type
rewrite_table_type(const struct object *object)
{
	return ((const struct rewrite *)object)->type;
}

void
rewrite_advertise(uint8_t *properties, const struct nic_config *config, enum table_type type)
{
	for (const struct rewritable *r = rewritables; r < rewritables + ARRAY_SIZE(rewritables);
	     r++) {
		if (r->advertised_by == 0 || !tables_can(config, type, r->needs))
			continue;
		set(field_at(properties, CAN_SET), r->advertised_by, UINT64_MAX);
		set(field_at(properties, CAN_COPY), r->advertised_by, UINT64_MAX);
		if (r->adds)
			set(field_at(properties, CAN_ADD), r->advertised_by, UINT64_MAX);
	}
}

static bool
read_operand(struct mailbox *mailbox, struct operand *operand, unsigned int id, unsigned int offset)
{
	const struct rewrite *rewrite = (const struct rewrite *)mailbox->object;

	for (size_t i = 0; i < ARRAY_SIZE(rewritables); i++) {
		*operand = (struct operand){&rewritables[i], offset};
		if (rewritables[i].id == id &&
		    tables_can(rewrite->base.nic->config, rewrite->type, rewritables[i].needs))
			return true;
	}
	return FLOW_UNADVERTISED(mailbox, "modifying field %#x in this type of table", id);
}

static bool
check_fit(struct mailbox *mailbox, const struct operand *operand, unsigned int length)
{
	return operand->offset + length <= field_width(operand->field->field) ||
	       FLOW_BAD(mailbox, "%u bits from bit %u of the %s", length, operand->offset,
			operand->field->name);
}

static bool
read_step(struct mailbox *mailbox, struct step *step, const uint8_t *in)
{
	step->kind = get(in, STEP_KIND);
	step->length = get(in, STEP_LENGTH) != 0 ? get(in, STEP_LENGTH) : 32;
	step->data = get(in, STEP_DATA);
	if (!read_operand(mailbox, &step->to, get(in, STEP_FIELD), get(in, STEP_OFFSET)))
		return false;
	switch (step->kind) {
	case STEP_SET:
		return check_fit(mailbox, &step->to, step->length);
	case STEP_ADD:
		/* An addition has neither offset nor length. */
		step->to.offset = 0;
		step->length = field_width(step->to.field->field);
		return step->to.field->adds ||
		       FLOW_UNADVERTISED(mailbox, "adding to the %s", step->to.field->name);
	case STEP_COPY:
		step->from = step->to;
		return read_operand(mailbox, &step->to, get(in, STEP_COPY_FIELD),
				    get(in, STEP_COPY_OFFSET)) &&
		       check_fit(mailbox, &step->from, step->length) &&
		       check_fit(mailbox, &step->to, step->length);
	default:
		return FLOW_UNADVERTISED(mailbox, "a modification of type %u", step->kind);
	}
}

bool
rewrite_create(struct mailbox *mailbox)
{
	struct rewrite *rewrite = (struct rewrite *)mailbox->object;
	const unsigned int count = get(mailbox->in, REWRITE_STEP_COUNT);

	if (!can_edit_frames(rewrite->base.nic->config) ||
	    get(mailbox->in, REWRITE_TABLE_TYPE) >= TABLE_TYPES)
		return FLOW_UNADVERTISED(mailbox, "header modification in this type of table");
	if (count == 0)
		return FLOW_BAD(mailbox, "no modification");
	if (count > MAX_REWRITE_STEPS)
		return FLOW_UNADVERTISED(mailbox, "%u modifications", count);
	if (!flow_mailbox_holds(mailbox, HEADER_SIZE + count * STEP_SIZE))
		return false;
	rewrite->type = get(mailbox->in, REWRITE_TABLE_TYPE);
	rewrite->step_count = count;
	for (unsigned int i = 0; i < count; i++)
		if (!read_step(mailbox, &rewrite->steps[i],
			       mailbox->in + HEADER_SIZE + i * STEP_SIZE))
			return false;
	return true;
}

/* Whether the frame is of the protocol, which its entry could have made sure of by a match. */
static bool
is_of_protocol(const struct packet *packet, enum place place)
{
	switch (place) {
	case IN_VLAN:
		return packet->vlan_type != 0;
	case IN_IP:
		return packet->ethertype == ETH_P_IP || packet->ethertype == ETH_P_IPV6;
	case IN_IPV4:
		return packet->ethertype == ETH_P_IP;
	case IN_IPV6:
		return packet->ethertype == ETH_P_IPV6;
	case IN_TCP:
		return packet->ip_protocol == IPPROTO_TCP;
	case IN_UDP:
		return packet->ip_protocol == IPPROTO_UDP;
	default:
		return true;
	}
}

/* Returns NULL if the header is cut short, or is that of a fragment. */
static const uint8_t *
header_at(const struct packet *packet, enum place place)
{
	switch (place) {
	case IN_ETHERNET:
		return packet->data;
	case IN_ETHERTYPE:
		return packet->data + packet->l2_size - ETH_TLEN;
	case IN_VLAN:
		return packet->data + MACS_SIZE;
	case IN_TCP:
	case IN_UDP:
		return packet->l4;
	default:
		return packet->l3;
	}
}

/* Where an operand lies: in a register, in a header, or nowhere. */
struct location {
	uint32_t *word;
	const uint8_t *header;
	uint32_t field;
};

static struct location
locate(const struct object *rewrite, const struct operand *operand, unsigned int length,
       const struct packet *packet, struct registers *registers)
{
	const struct rewritable *what = operand->field;
	const unsigned int end = field_offset(what->field) + field_width(what->field);
	uint32_t field = FIELD(end - operand->offset - length, length);

	if (what->place == IN_REGISTERS)
		return (struct location){
			.word = (uint32_t *)field_at((uint8_t *)registers, what->field)};
	if (!is_of_protocol(packet, what->place)) {
		rule_broken(RULE_ABSENT_FIELD, rewrite, "applied to a frame that has no %s",
			    what->name);
		return (struct location){0};
	}
	if (what->place == IN_IP && packet->ip_version == 6)
		field -= IPV6_CLASS_SHIFT;
	return (struct location){.header = header_at(packet, what->place), .field = field};
}

static void
apply_step(const struct object *rewrite, const struct step *step, const struct packet *packet,
	   struct registers *registers)
{
	const uint32_t mask = UINT32_MAX >> (32 - step->length);
	const struct location to = locate(rewrite, &step->to, step->length, packet, registers);
	uint32_t value = step->data;

	if (step->kind == STEP_COPY) {
		const struct location from =
			locate(rewrite, &step->from, step->length, packet, registers);

		if (from.word != NULL)
			value = *from.word >> step->from.offset;
		else if (from.header != NULL)
			value = get(from.header, from.field);
		else
			return;
	}
	if (to.word != NULL)
		*to.word = (*to.word & ~(mask << step->to.offset)) | (value & mask)
									     << step->to.offset;
	else if (to.header != NULL)
		offload_rewrite(packet, to.header, to.field,
				value + (step->kind == STEP_ADD ? get(to.header, to.field) : 0));
}

void
rewrite_apply(const struct object *object, const struct packet *packet, struct registers *registers)
{
	const struct rewrite *rewrite = (const struct rewrite *)object;

	for (unsigned int i = 0; i < rewrite->step_count; i++)
		apply_step(object, &rewrite->steps[i], packet, registers);
}
