/* SPDX-License-Identifier: BSD-3-Clause */

/* How much memory an adapter holds. */

#ifndef MX_TOTALS_H
#define MX_TOTALS_H

#include "adapter.h"

enum mx_total {
	MX_TOTAL_SEGMENTS,
	MX_TOTAL_PAGE_SIZE, /* the smallest among the segments whose page size is known */
	MX_TOTAL_SOCKET_MASK,
	MX_TOTAL_CHUNKS,
	MX_TOTAL_USED_CHUNKS,
	MX_TOTAL_RINGS,
	MX_TOTAL_DOORBELLS,
	MX_TOTAL_RESERVED_BYTES,
	MX_TOTAL_USED_BYTES,
	MX_TOTAL_FALLBACKS,
	MX_TOTAL_RING_REGISTRATIONS,
	MX_TOTAL_PACKET_REGISTRATIONS,
	MX_TOTAL_PACKET_BYTES,
	MX_TOTALS,
};

/* Telemetry keys and xstats are named after these, so they are a public interface. */
extern const char *const mx_total_names[MX_TOTALS];

/* Takes the adapter's lock, so it waits while a port starts or stops. */
void mx_totals_read(struct mx_adapter *adapter, uint64_t totals[MX_TOTALS]);

#endif
