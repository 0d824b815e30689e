/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow.h"

#include <stdlib.h>
#include <string.h>

#include "device/frame/offload.h"
#include "device/wire/wire.h"
#include "flow_edit.h"
#include "flow_table.h"
#include "steering.h"

/* With ignore_flow_level, tables can form a loop. A frame that follows the levels ends sooner. */
#define MAX_TABLES_ON_A_PATH 512
/* Copies that meet again and are copied again would grow in number without any bound. */
#define MAX_TABLES_IN_ALL 8192

/* What all copies of a frame share. */
struct journey {
	struct nic *nic;
	enum table_type type;
	unsigned int exit; /* the port of a sent frame */
	struct known_tunnels tunnels;
	bool arrived; /* A copy has reached a TIR or the cable. */
	bool looped;
	unsigned int tables; /* that all copies together have passed */
};

struct copy {
	struct journey *journey;
	struct packet packet;
	uint8_t *edited; /* the frame, once this copy has one of its own */
	struct registers registers;
	uint32_t flow_tag;
	unsigned int tables;
	union match key;
};

static void
parse(struct copy *copy, const uint8_t *frame, size_t length)
{
	const unsigned int port = copy->packet.port;

	packet_parse(&copy->packet, frame, length);
	packet_find_tunnel(&copy->packet, &copy->journey->tunnels);
	copy->packet.port = port;
}

/* Makes one edit. Returns false if no frame is left. */
static bool
edit(struct copy *copy, const struct verdict *verdict, unsigned int action)
{
	const struct packet *packet = &copy->packet;
	uint8_t *frame = must_realloc(NULL, packet->length + EDIT_ROOM);
	size_t length = packet->length;

	if (action == ACTION_DECAP) {
		length = reformat_decap(packet, frame);
	} else if (action == ACTION_REFORMAT) {
		length = reformat_apply(verdict->reformat, packet, frame);
	} else if (action == ACTION_POP_VLAN && packet->vlan_type != 0) {
		offload_strip_vlan(frame, packet->data, length);
		length -= VLAN_TAG_SIZE;
	} else {
		memcpy(frame, packet->data, length);
	}
	if (action == ACTION_PUSH_VLAN) {
		offload_insert_vlan(frame, length, verdict->vlan_tag);
		length += VLAN_TAG_SIZE;
	}
	free(copy->edited);
	copy->edited = frame;
	if (length < MIN_FRAME || length > MAX_FRAME)
		return false;
	parse(copy, frame, length);
	if (action == ACTION_REWRITE) {
		rewrite_apply(verdict->rewrite, packet, &copy->registers);
		parse(copy, frame, length);
	}
	return true;
}

/* Does all but choose where the frame goes. Returns false if the frame is dropped. */
static bool
act(struct copy *copy, const struct verdict *verdict)
{
	static const unsigned int order[] = {ACTION_DECAP,   ACTION_REFORMAT,  ACTION_POP_VLAN,
					     ACTION_REWRITE, ACTION_PUSH_VLAN, ACTION_REFORMAT};
	/* A reformat comes second if it removes a tunnel, and last if it adds one. */
	const size_t skipped = verdict->reformat != NULL && reformat_is_encap(verdict->reformat)
				       ? 1
				       : ARRAY_SIZE(order) - 1;

	if (verdict->tally != NULL) {
		verdict->tally->packets++;
		verdict->tally->bytes += copy->packet.length;
	}
	if (verdict->flow_tag != 0)
		copy->flow_tag = verdict->flow_tag;
	if (!(verdict->actions & ACTION_EDITS))
		return !(verdict->actions & ACTION_DROP);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (i != skipped && (verdict->actions & order[i]) && !edit(copy, verdict, order[i]))
			return false;
	match_from_packet(&copy->key, &copy->packet, &copy->registers);
	return true;
}

/* Follows the miss tables. Returns NULL after the last. */
static const struct verdict *
look_up(struct copy *copy, const struct flow_table *table)
{
	for (; table != NULL; table = table->miss) {
		const struct flow_entry *entry = flow_entry_matching(table, &copy->key);

		if (entry != NULL)
			return &entry->verdict;
	}
	return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_TABLES_ON_A_PATH bounds the depth. */
static void go_to(struct copy *copy, const struct object *destination);

static void
search(struct copy *copy, const struct flow_table *table)
{
	struct journey *journey = copy->journey;
	const struct verdict *verdict = look_up(copy, table);

	if (verdict != NULL && !act(copy, verdict))
		return;
	if (verdict == NULL || (verdict->actions & ACTION_ALLOW)) {
		if (journey->type == TABLE_TX) {
			journey->arrived = true;
			wire_send(journey->nic, journey->exit, copy->packet.data,
				  copy->packet.length);
		}
		return;
	}
	for (unsigned int i = 0; i + 1 < verdict->destination_count; i++) {
		struct copy other = *copy;

		other.edited = NULL;
		go_to(&other, verdict->destinations[i]);
		free(other.edited);
	}
	go_to(copy, verdict->destinations[verdict->destination_count - 1]);
}

static void
go_to(struct copy *copy, const struct object *destination)
{
	struct journey *journey = copy->journey;

	if (journey->looped)
		return;
	if (destination->class == &tir_class) {
		journey->arrived = true;
		tir_receive((const struct tir *)destination, &copy->packet, copy->flow_tag,
			    copy->registers.b);
	} else if (++journey->tables < MAX_TABLES_IN_ALL && ++copy->tables < MAX_TABLES_ON_A_PATH) {
		search(copy, (const struct flow_table *)destination);
	} else {
		journey->looped = true;
		rule_broken(RULE_STEERING_LOOP, destination, "a frame has passed %u tables",
			    journey->tables);
	}
}
/* NOLINTEND(misc-no-recursion) */

static const struct flow_table *
root_of(const struct nic *nic, enum table_type type)
{
	const struct steering *steering = steering_of(nic);

	return steering != NULL ? steering->tables[type].root : NULL;
}

/* Returns whether any copy of the frame has arrived. */
static bool
travel(struct copy *copy, const struct flow_table *root)
{
	copy->journey->tunnels = flow_known_tunnels(copy->journey->nic);
	packet_find_tunnel(&copy->packet, &copy->journey->tunnels);
	match_from_packet(&copy->key, &copy->packet, &copy->registers);
	search(copy, root);
	free(copy->edited);
	return copy->journey->arrived;
}

void
flow_receive(struct nic *nic, const struct packet *packet)
{
	struct journey journey = {.nic = nic, .type = TABLE_RX};
	struct copy copy = {.journey = &journey, .packet = *packet};

	if (!travel(&copy, root_of(nic, TABLE_RX)))
		nic->counters.rx_no_rule++;
}

static bool
filter_sent(const struct flow_table *root, unsigned int port, const uint8_t *frame, size_t length,
	    uint32_t metadata)
{
	struct journey journey = {.nic = root->base.nic, .type = TABLE_TX, .exit = port};
	struct copy copy = {.journey = &journey, .registers.a = metadata};

	packet_parse(&copy.packet, frame, length);
	return travel(&copy, root);
}

void
flow_transmit(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length,
	      uint32_t metadata)
{
	const struct flow_table *root = root_of(nic, TABLE_TX);

	if (root == NULL)
		wire_send(nic, port, frame, length);
	else if (!filter_sent(root, port, frame, length, metadata))
		wire_send(nic, WIRE_NO_PORT, frame, length);
}
