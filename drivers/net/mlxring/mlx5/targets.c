/* SPDX-License-Identifier: BSD-3-Clause */

/* A target has an RQT, which lists its queues, and a TIR for each hash class. */

#include <netinet/in.h>

#include "queue/hairpin.h"
#include "steering.h"

static uint32_t
rq_number(const struct mx_rxq *rxq)
{
	return rxq->hairpin != NULL ? rxq->hairpin->end.number
				    : mx5_rq_of(rxq->ring, rxq->member)->ring.object.number;
}

/* Creates the RQT, or rewrites it. */
static int
write_rqt(struct mx_steering *steering, struct mx_target *target)
{
	struct mx5_object *rqt = &((struct mx5_target *)target)->rqt;
	const struct mx_rss *rss = &target->rss;
	/* The application may resize the port's table, so the RQT repeats it to the full length. */
	const bool resizable =
		target == steering->own && steering->port->data->dev_conf.rxmode.mq_mode != 0;
	const uint32_t entries = resizable ? steering->port->limits.rss_table : rss->table_size;
	const size_t size = (MX5_CONTEXT_WORDS + entries) * sizeof(rte_be32_t);
	rte_be32_t in[MX5_CONTEXT_WORDS + MX_MAX_RSS_TABLE] = {0};

	if (entries == 0)
		return 0;
	mx5_set(in, MX5_OPCODE, rqt->handle == NULL ? MX5_CREATE_RQT : MX5_MODIFY_RQT);
	mx5_set(in, MX5_RQT_SIZE, entries);
	for (uint32_t i = 0; i < entries; i++) {
		const struct mx_rxq *rxq = steering->queues[rss->table[i % rss->table_size]];

		in[MX5_CONTEXT_WORDS + i] = rte_cpu_to_be_32(rq_number(rxq));
	}
	if (rqt->handle == NULL) {
		mx5_set(in, MX5_RQT_MAX_SIZE, entries);
		return mx5_create(steering->port->adapter, "create an RQ table", in, size, rqt);
	}
	mx5_set(in, MX5_OBJECT_NUMBER, rqt->number);
	mx5_set(in, MX5_MODIFY_RQT_ENTRIES, 1);
	return mx5_modify(steering->port->adapter, "change an RQ table", in, size, rqt);
}

/* No TIR may ever merge more than a queue of its RQT can take, even if a command fails. */
int
mx5_target_create(struct mx_steering *steering, struct mx_target *base)
{
	struct mx5_target *target = (struct mx5_target *)base;
	const uint8_t units = mx5_lro_units(steering, &base->rss);
	int ret = mx5_lro_resize(steering, target, RTE_MIN(units, target->lro_units));

	if (ret == 0)
		ret = write_rqt(steering, base);
	return ret < 0 ? ret : mx5_lro_resize(steering, target, units);
}

/* As in ethdev, to ask for only the source and only the destination is to ask for both. */
static uint32_t
sides(uint64_t types, uint64_t src_only, uint64_t dst_only, uint32_t src, uint32_t dst)
{
	types &= src_only | dst_only;
	return (types != dst_only ? src : 0) | (types != src_only ? dst : 0);
}

/* A protocol that is not hashed by its ports falls back on its addresses. */
static uint32_t
hash_fields(const struct mx_rss *rss, const struct mx_hash_class *class)
{
	const bool ipv6 = class->ip_version == 6;
	const uint32_t addresses =
		sides(rss->types, RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY, MX5_HASH_SRC_IP,
		      MX5_HASH_DST_IP) |
		(ipv6 ? MX5_HASH_IPV6 : 0);
	const uint32_t ports = sides(rss->types, RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY,
				     MX5_HASH_SRC_PORT, MX5_HASH_DST_PORT);
	const uint32_t spi = (rss->types & RTE_ETH_RSS_ESP) != 0
				     ? MX5_HASH_SPI | (addresses & MX5_HASH_IPV6)
				     : 0;

	if (class->ip_version == 0)
		return 0;
	if (class->ip_protocol != 0 && mx_hash_class_used(rss, class))
		return addresses | ports | (class->ip_protocol == IPPROTO_UDP ? MX5_HASH_UDP : 0);
	return spi | ((rss->types & (ipv6 ? MX_RSS_IPV6 : MX_RSS_IPV4)) != 0 ? addresses : 0);
}

/* Creates a TIR, or rewrites its hash. */
static int
write_tir(struct mx_steering *steering, struct mx5_target *target, unsigned int class)
{
	const struct mx_rss *rss = &target->base.rss;
	struct mx5_object *tir = &target->tirs[class];
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};

	mx5_set(in, MX5_OPCODE, tir->handle == NULL ? MX5_CREATE_TIR : MX5_MODIFY_TIR);
	mx5_set(in, MX5_TIR_HASH_FUNCTION, MX5_HASH_TOEPLITZ);
	mx5_set(in, MX5_TIR_SYMMETRIC, rss->symmetric);
	mx5_set_bytes(in, MX5_TIR_KEY, rss->key, sizeof(rss->key));
	mx5_set(in, rss->inner ? MX5_TIR_INNER_HASH : MX5_TIR_OUTER_HASH,
		hash_fields(rss, &mx_hash_classes[class]));
	if (tir->handle != NULL) {
		mx5_set(in, MX5_OBJECT_NUMBER, tir->number);
		mx5_set(in, MX5_MODIFY_TIR_HASH, 1);
		return mx5_modify(steering->port->adapter, "change a TIR's hash", in, sizeof(in),
				  tir);
	}
	mx5_set(in, MX5_TRANSPORT_DOMAIN, mx5_port(steering->port)->transport_domain.number);
	mx5_set(in, MX5_TIR_OWN_UNICAST, steering->port->data->dev_conf.lpbk_mode != 0);
	mx5_set(in, MX5_TIR_INDIRECT, 1);
	mx5_set(in, MX5_TIR_RQT, target->rqt.number);
	mx5_set(in, MX5_TIR_TUNNELS, rss->tunnel);
	mx5_set_lro(in, steering->port, target->lro_units);
	target->tir_lro_units[class] = target->lro_units;
	return mx5_create(steering->port->adapter, "create a TIR", in, sizeof(in), tir);
}

int
mx5_hash_update(struct mx_steering *steering, struct mx_target *base)
{
	struct mx5_target *target = (struct mx5_target *)base;
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		if (target->tirs[i].handle != NULL)
			ret = write_tir(steering, target, i);
	return ret;
}

int
mx5_tir_create(struct mx_steering *steering, struct mx_target *base, unsigned int class)
{
	struct mx5_target *target = (struct mx5_target *)base;

	if (target->rqt.handle == NULL || target->tirs[class].handle != NULL)
		return 0;
	return write_tir(steering, target, class);
}

void
mx5_target_destroy(struct mx_steering *steering, struct mx_target *base)
{
	struct mx5_target *target = (struct mx5_target *)base;

	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++)
		mx5_dispose(steering, &target->tirs[i]);
	mx5_dispose(steering, &target->rqt);
}

int
mx5_table_update(struct mx_steering *steering, struct mx_target *target)
{
	return ((struct mx5_target *)target)->rqt.handle != NULL
		       ? mx5_target_create(steering, target)
		       : 0;
}
