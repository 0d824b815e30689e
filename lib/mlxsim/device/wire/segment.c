/* SPDX-License-Identifier: BSD-3-Clause */

#include "segment.h"

#include <netinet/in.h>
#include <string.h>

#include "wire.h"

static const struct packet *
last_layer(const struct layers *layers)
{
	return layers->tunnelled ? &layers->inner : &layers->outer;
}

static const char *
check_large_send(const struct large_send *send)
{
	const struct packet *last;
	struct layers layers;

	if (send->mss == 0)
		return "an MSS of 0";
	if (send->header_size < MIN_FRAME || send->header_size >= send->length)
		return "no Ethernet header or no payload";
	if (send->header_size + send->mss > MAX_FRAME && send->length > MAX_FRAME)
		return "segments longer than any frame";
	layers_find(&layers, &send->parser, send->data, send->header_size);
	last = last_layer(&layers);
	if (send->takes_udp && last->l4 != NULL && last->ip_protocol == IPPROTO_UDP &&
	    bytes_left(last, last->l4) == UDP_SIZE)
		return NULL;
	if (last->l4 == NULL || last->ip_protocol != IPPROTO_TCP)
		return "headers that hold no TCP header";
	if (get(last->l4, TCP_WORDS) * 4 < TCP_SIZE ||
	    get(last->l4, TCP_WORDS) * 4 != bytes_left(last, last->l4))
		return "headers that do not end where the TCP header does";
	return NULL;
}

static void
fit_ip(const struct packet *packet, unsigned int index)
{
	if (packet->ip_version == 4) {
		header_set(packet->l3, IPV4_LENGTH, bytes_left(packet, packet->l3));
		header_set(packet->l3, IPV4_ID, get(packet->l3, IPV4_ID) + index);
	} else {
		header_set(packet->l3, IPV6_PAYLOAD, bytes_left(packet, packet->l3) - IPV6_SIZE);
	}
}

/* Adjusts one segment's headers as Linux's software segmentation would. */
static void
fit_headers(const struct layers *layers, unsigned int index, size_t offset, bool is_final)
{
	const struct packet *outer = &layers->outer;
	const struct packet *last = last_layer(layers);

	fit_ip(last, index);
	if (layers->tunnelled)
		fit_ip(outer, index);
	if (layers->tunnelled && outer->l4 != NULL && outer->ip_protocol == IPPROTO_UDP)
		header_set(outer->l4, UDP_LENGTH, bytes_left(outer, outer->l4));
	/* Linux sets the UDP length itself, and so sends only segments of one size. */
	if (last->ip_protocol == IPPROTO_UDP)
		return;
	header_set(last->l4, TCP_SEQUENCE, get(last->l4, TCP_SEQUENCE) + offset);
	if (index > 0)
		header_set(last->l4, TCP_CWR, 0);
	if (!is_final) {
		header_set(last->l4, TCP_PSH, 0);
		header_set(last->l4, TCP_FIN, 0);
	}
}

const char *
wire_send_segments(const struct large_send *send, struct nic *nic, unsigned int port)
{
	static uint8_t frame[MAX_FRAME];
	const char *wrong = check_large_send(send);
	const size_t total = send->length - send->header_size;

	for (size_t offset = 0; wrong == NULL && offset < total; offset += send->mss) {
		const size_t part = total - offset < send->mss ? total - offset : send->mss;
		const size_t length = send->header_size + part;
		struct layers layers;

		memcpy(frame, send->data, send->header_size);
		memcpy(frame + send->header_size, send->data + send->header_size + offset, part);
		layers_find(&layers, &send->parser, frame, length);
		fit_headers(&layers, offset / send->mss, offset, offset + part == total);
		offload_fill(&layers, send->checksums);
		if (nic->family->steer_sent != NULL)
			nic->family->steer_sent(nic, port, frame, length, send->metadata);
		else
			wire_send(nic, port, frame, length);
	}
	return wrong;
}
