/* SPDX-License-Identifier: BSD-3-Clause */

/* TCP segmentation: a large send becomes frames on the wire. */

#ifndef MLXSIM_DEVICE_WIRE_SEGMENT_H
#define MLXSIM_DEVICE_WIRE_SEGMENT_H

#include "device/core/sim.h"
#include "device/frame/offload.h"

/* Headers and payload together. ASSUMED: no family advertises more than 256 KiB of payload. */
#define MAX_LARGE_SEND ((1 << 18) + 1024)

/* TCP data after one copy of the headers. The length fields in those headers are ignored. */
struct large_send {
	const uint8_t *data;
	size_t length;
	size_t header_size; /* up to the end of the TCP header, which may be in a tunnel */
	size_t mss;
	bool takes_udp; /* The headers may end with UDP's instead. */
	unsigned int checksums; /* to fill in each segment */
	struct parser parser; /* The caller has checked its offsets against the headers. */
	uint32_t metadata; /* for the family's steer_sent() */
};

/* Puts the segments on the wire and returns NULL, or sends nothing and returns what is wrong. */
const char *wire_send_segments(const struct large_send *send, struct nic *nic, unsigned int port);

#endif
