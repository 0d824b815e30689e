/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirection tables, and the QPs that spread frames over them. */

#include <netinet/in.h>

#include "queues.h"

struct object_class mlx4_table_class = {
	.name = "indirection table",
	.kind = KIND_TABLE,
	.size = sizeof(struct table),
	.first_number = 0x90000,
	.limit = 1 << 16,
};

struct object_class mlx4_rss_class = {
	.name = "RSS QP",
	.kind = KIND_QP,
	.size = sizeof(struct rss),
	.first_number = FIRST_RSS_QP,
	.limit = MAX_RSS_QPS,

};

/* ASSUMED: a frame without the chosen headers has hash 0, and a fragment has no ports. */
static uint32_t
hash_of(const struct rss *rss, const struct packet *packet)
{
	struct packet inner;

	if (rss->inner && is_offloaded_tunnel(rss->base.nic, packet) &&
	    packet_parse_inner(&inner, packet) && inner.ip_version != 0)
		packet = &inner;
	if (packet->ip_version == 0 || !(packet->ip_version == 4 ? rss->ipv4 : rss->ipv6))
		return 0;
	return packet_hash(packet, rss->key,
			   packet->ip_protocol == IPPROTO_TCP ? rss->tcp : rss->udp);
}

void
mlx4_rss_receive(const struct object *object, const struct packet *packet)
{
	const struct rss *rss = (const struct rss *)object;
	const uint32_t hash = hash_of(rss, packet);

	if (rss->state == QP_RTR)
		mlx4_rq_receive(rss->table->wqs[hash % rss->table->size], packet, hash);
	else
		object->nic->counters.rx_no_rule++;
}
