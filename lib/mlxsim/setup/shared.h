/* SPDX-License-Identifier: BSD-3-Clause */

/* What every process under one launcher sees of the adapters: a file that they all map. */

#ifndef MLXSIM_SETUP_SHARED_H
#define MLXSIM_SETUP_SHARED_H

#include <linux/if_ether.h>
#include <stdatomic.h>

#include "config.h"
#include "fault_spec.h"
#include "link.h"

enum cast {
	UNICAST,
	MULTICAST,
	BROADCAST,
	CAST_COUNT,
};

/* Bytes are without FCS. */
struct traffic {
	_Atomic uint64_t frames[CAST_COUNT];
	_Atomic uint64_t bytes[CAST_COUNT];
};

static inline uint64_t
traffic_frames(const struct traffic *traffic)
{
	return traffic->frames[UNICAST] + traffic->frames[MULTICAST] + traffic->frames[BROADCAST];
}

/* As the physical port counts them, with each frame's FCS. */
static inline uint64_t
traffic_wire_bytes(const struct traffic *traffic)
{
	return traffic->bytes[UNICAST] + traffic->bytes[MULTICAST] + traffic->bytes[BROADCAST] +
	       traffic_frames(traffic) * ETH_FCS_LEN;
}

struct shared_port {
	atomic_bool pulled;
	atomic_bool rx_pause_off;
	atomic_bool tx_pause_off;
	_Atomic uint16_t fec[LINK_MODES]; /* the enum fec that was chosen for each */
	struct traffic sent;
	struct traffic arrived;
	struct traffic accepted; /* arrived, and a rule or the netdev wanted it */
	_Atomic uint64_t over_mtu;
	_Atomic uint64_t bad_fcs;
	_Atomic uint64_t no_buffer; /* arrived, and met an empty ring */
};

struct fault_tally {
	_Atomic uint64_t chances;
	_Atomic uint64_t injected;
};

/* All zeroes is the state at power-on. */
struct shared {
	struct shared_port ports[MAX_PORTS];
	atomic_bool removed[MAX_NICS];
	atomic_int capture_error;
	atomic_int record_error;
	struct fault_tally faults[MAX_FAULTS]; /* one for each --fault */
};

/* Private to the process until shared_map() has succeeded. */
extern struct shared *shared;

/*
 * Maps the file in the launcher's folder, after making it if "create". Returns 0 or a negative
 * errno.
 */
int shared_map(const char *root, bool create);

#endif
