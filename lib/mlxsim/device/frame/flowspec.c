/* SPDX-License-Identifier: BSD-3-Clause */

#include "flowspec.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>

static struct flowspec_fields
fields_of(const struct packet *packet)
{
	struct flowspec_fields fields = {
		.eth.ether_type = htons(packet->ethertype),
		.eth.vlan_tag = htons(packet->vlan_tci),
	};

	memcpy(fields.eth.dst_mac, packet->data, ETH_ALEN);
	memcpy(fields.eth.src_mac, packet->data + ETH_ALEN, ETH_ALEN);
	if (packet->ip_version == 4) {
		memcpy(&fields.ipv4.src_ip, packet->addresses, packet->address_size);
		memcpy(&fields.ipv4.dst_ip, packet->addresses + packet->address_size,
		       packet->address_size);
		fields.ipv4.proto = packet->ip_protocol;
	}
	if (packet->l4 != NULL) {
		memcpy(&fields.ports.src_port, packet->l4, sizeof(uint16_t));
		memcpy(&fields.ports.dst_port, packet->l4 + sizeof(uint16_t), sizeof(uint16_t));
	}
	return fields;
}

bool
flowspec_matches(const struct flowspec *spec, const struct packet *packet)
{
	const struct flowspec_fields fields = fields_of(packet);
	const uint8_t *value = (const uint8_t *)&spec->value;
	const uint8_t *mask = (const uint8_t *)&spec->mask;

	if ((spec->mask.eth.vlan_tag != 0 && packet->vlan_type == 0) ||
	    (spec->has_ipv4 && packet->ip_version != 4) ||
	    (spec->l4_protocol != 0 &&
	     (packet->l4 == NULL || packet->ip_protocol != spec->l4_protocol)))
		return false;
	for (size_t i = 0; i < sizeof(fields); i++)
		if ((((const uint8_t *)&fields)[i] & mask[i]) != value[i])
			return false;
	return true;
}

bool
flowspec_equal(const struct flowspec *a, const struct flowspec *b)
{
	return a->type == b->type && a->priority == b->priority && a->port == b->port &&
	       a->has_ipv4 == b->has_ipv4 && a->l4_protocol == b->l4_protocol &&
	       memcmp(&a->value, &b->value, sizeof(a->value)) == 0 &&
	       memcmp(&a->mask, &b->mask, sizeof(a->mask)) == 0;
}
