/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The counters that "ethtool -S" shows.
 *
 * - The "phy" counters, which a VF lacks, count the frames on the cable. A frame over the MTU
 *   counts only in rx_oversize_pkts_phy, or on mlx4 in rx_length_errors.
 * - mlx5's "vport" counters leave out the FCS, and unicast frames that neither a rule nor the
 *   netdev wants.
 * - A frame that meets a program's empty ring counts in the RQ's counter set on mlx5, which ethtool
 *   does not show. On mlx4 it counts in the port's rx_dropped.
 */

#include "statistics.h"

#include <inttypes.h>
#include <linux/ethtool.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "device/core/sim.h"

struct listing {
	char *names;
	__u64 *values;
	unsigned int count;
};

static const char *const cast_names[] = {"unicast", "multicast", "broadcast"};

static void put(struct listing *listing, uint64_t value, const char *format, ...) PRINTF(3);

static void
put(struct listing *listing, uint64_t value, const char *format, ...)
{
	va_list args;

	if (listing->names != NULL) {
		char *name = listing->names + listing->count * ETH_GSTRING_LEN;

		va_start(args, format);
		vsnprintf(memset(name, 0, ETH_GSTRING_LEN), ETH_GSTRING_LEN, format, args);
		va_end(args);
	}
	if (listing->values != NULL)
		listing->values[listing->count] = value;
	listing->count++;
}

static void
put_vport(struct listing *listing, const char *side, const struct traffic *traffic)
{
	for (enum cast cast = UNICAST; cast < CAST_COUNT; cast++) {
		put(listing, traffic->frames[cast], "%s_vport_%s_packets", side, cast_names[cast]);
		put(listing, traffic->bytes[cast], "%s_vport_%s_bytes", side, cast_names[cast]);
	}
}

static void
put_physical(struct listing *listing, const char *side, const struct traffic *traffic,
	     const char *cast_suffix)
{
	put(listing, traffic_frames(traffic), "%s_packets_phy", side);
	put(listing, traffic_wire_bytes(traffic), "%s_bytes_phy", side);
	for (enum cast cast = MULTICAST; cast < CAST_COUNT; cast++)
		put(listing, traffic->frames[cast], "%s_%s_%s", side, cast_names[cast],
		    cast_suffix);
}

/*
 * Linux's en_port.c gives firmware's RDROP as rx_dropped, and a full port buffer (RdropOvflw) as
 * rx_fifo_errors. It never sets rx_over_errors or rx_missed_errors, and a VF gets no firmware
 * counter at all. ASSUMED: a frame that meets an empty ring counts in RDROP.
 */
static void
put_mlx4_drops(struct listing *listing, const struct shared_port *port, bool vf)
{
	put(listing, vf ? 0 : port->no_buffer, "rx_dropped");
	if (vf)
		return;
	put(listing, 0, "rx_over_errors");
	put(listing, port->bad_fcs, "rx_crc_errors");
	put(listing, 0, "rx_fifo_errors");
	put(listing, 0, "rx_missed_errors");
}

unsigned int
statistics_read(unsigned int end, char *names, __u64 *values)
{
	const struct nic_config *nic = &sim.config.nics[sim.config.ports[end].nic];
	const bool mlx5 = nic->model->family == FAMILY_MLX5;
	const struct shared_port *port = &shared->ports[end];
	struct listing listing = {names, values, 0};

	/* These two count frames on the netdev's own rings, which the model does not have. */
	put(&listing, 0, "rx_packets");
	put(&listing, 0, "tx_packets");
	if (mlx5) {
		put(&listing, 0, "rx_out_of_buffer");
		put_vport(&listing, "rx", &port->accepted);
		put_vport(&listing, "tx", &port->sent);
	} else {
		put_mlx4_drops(&listing, port, nic->vf);
	}
	/* Only a physical function sees the physical port. */
	if (nic_is_pf(nic)) {
		put_physical(&listing, "rx", &port->arrived, mlx5 ? "phy" : "packets");
		put_physical(&listing, "tx", &port->sent, mlx5 ? "phy" : "packets");
		put(&listing, port->over_mtu, mlx5 ? "rx_oversize_pkts_phy" : "rx_length_errors");
	}
	return listing.count;
}
