/* SPDX-License-Identifier: BSD-3-Clause */

/* How an adapter finds the headers of a frame that it sends: by itself, or by a WQE's offsets. */

#ifndef MLXSIM_DEVICE_FRAME_LAYERS_H
#define MLXSIM_DEVICE_FRAME_LAYERS_H

#include "packet.h"

/*
 * Where a WQE says that the headers of one layer start, in bytes. An offset of 0 means "not given".
 */
struct layer_offsets {
	size_t l3;
	size_t l4;
	bool ipv6;
	bool udp;
};

/* All zeros stand for an adapter that finds VXLAN and GRE by itself, and nothing else. */
struct parser {
	struct known_tunnels tunnels;
	bool knows_mpls;
	bool offsets_replace; /* With any offset, the adapter finds no header by itself. */
	struct layer_offsets outer;
	struct layer_offsets inner;
};

/* A header that the adapter has not found is NULL. */
struct layers {
	struct packet outer;
	struct packet inner;
	bool tunnelled;
};

/* Returns NULL, or which offset is wrong. The frame is at least an Ethernet header long. */
const char *layers_find(struct layers *layers, const struct parser *parser, const uint8_t *frame,
			size_t length);

#endif
