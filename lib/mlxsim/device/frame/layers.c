/* SPDX-License-Identifier: BSD-3-Clause */

#include "layers.h"

#include <netinet/in.h>

#include "headers.h"

/*
 * Parses the IP header at a WQE's offset. If the adapter has found an IP header by itself, the
 * offset must point to that one.
 */
static bool
follow_l3(struct packet *layer, const struct layer_offsets *offsets, const uint8_t *frame,
	  size_t length)
{
	const uint8_t *seen = layer->l3;

	if (offsets->l3 == 0 || offsets->l3 >= length)
		return false;
	packet_parse_ip(layer, frame + offsets->l3, length - offsets->l3,
			offsets->ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	return layer->ip_payload != NULL && (seen == NULL || seen == layer->l3);
}

/*
 * Checks a WQE's L4 offset. Without one, the L4 header counts only if the adapter reached it
 * unaided.
 */
static bool
follow_l4(struct packet *layer, const struct layer_offsets *offsets, const uint8_t *frame,
	  bool reached)
{
	if (offsets->l4 == 0) {
		if (!reached)
			layer->l4 = NULL;
		return true;
	}
	return layer->l4 != NULL && (size_t)(layer->l4 - frame) == offsets->l4 &&
	       layer->ip_protocol == (offsets->udp ? IPPROTO_UDP : IPPROTO_TCP);
}

static const char *
follow_offsets(struct layers *layers, const struct parser *parser, const uint8_t *frame,
	       size_t length)
{
	const bool reaches_outer = !parser->offsets_replace && layers->outer.l3 != NULL;
	const bool reaches_inner = !parser->offsets_replace && layers->inner.l3 != NULL;
	size_t outer_end;

	if (parser->outer.l3 < ETH_HLEN ||
	    !follow_l3(&layers->outer, &parser->outer, frame, length))
		return "outer L3";
	if (!follow_l4(&layers->outer, &parser->outer, frame, reaches_outer))
		return "outer L4";
	if (parser->inner.l3 == 0 && parser->inner.l4 == 0) {
		layers->tunnelled = reaches_inner;
		return NULL;
	}
	outer_end = layers->outer.ip_payload - frame;
	if (layers->outer.ip_protocol == IPPROTO_UDP)
		outer_end += UDP_SIZE;
	if (parser->inner.l3 < outer_end ||
	    !follow_l3(&layers->inner, &parser->inner, frame, length))
		return "inner L3";
	if (!follow_l4(&layers->inner, &parser->inner, frame, reaches_inner))
		return "inner L4";
	layers->tunnelled = true;
	return NULL;
}

const char *
layers_find(struct layers *layers, const struct parser *parser, const uint8_t *frame, size_t length)
{
	layers->inner = (struct packet){0};
	packet_parse(&layers->outer, frame, length);
	packet_find_tunnel(&layers->outer, &parser->tunnels);
	if (parser->knows_mpls)
		packet_skip_labels(&layers->outer);
	layers->tunnelled = packet_parse_inner(&layers->inner, &layers->outer);
	if ((parser->outer.l3 | parser->outer.l4 | parser->inner.l3 | parser->inner.l4) == 0)
		return NULL;
	return follow_offsets(layers, parser, frame, length);
}
