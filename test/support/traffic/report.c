/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>
#include <stdlib.h>

#include "support/model.h"
#include "traffic.h"

/* Prints a member under its own name, after a comma. */
#define MEMBER(out, object, name) fprintf(out, ", \"" #name "\": %" PRId64, (int64_t)(object)->name)

static const char *
separator(unsigned int index)
{
	return index == 0 ? "" : ", ";
}

static void
report_totals(FILE *out, const struct totals *totals)
{
	unsigned int lengths = 0;

	MEMBER(out, totals, sent);
	MEMBER(out, totals, short_tx_bursts);
	MEMBER(out, totals, received);
	MEMBER(out, totals, bytes);
	MEMBER(out, totals, strays);
	MEMBER(out, totals, padded);
	MEMBER(out, totals, padding);
	MEMBER(out, totals, through_other_member);
	MEMBER(out, totals, hashes_checked);
	MEMBER(out, totals, queues_checked);
	for (unsigned int i = 0; i < RTE_DIM(totals->lengths); i++)
		lengths += totals->lengths[i];
	fprintf(out, ", \"distinct_lengths\": %u,\n \"kinds\": {", lengths);
	for (unsigned int kind = 0; kind < FRAME_KINDS; kind++)
		fprintf(out, "%s\"%s\": %" PRIu64, separator(kind), frame_kind_name(kind),
			totals->kinds[kind]);
	fputc('}', out);
}

static void
report_port(FILE *out, const struct port *port, unsigned int queues)
{
	struct rte_eth_burst_mode mode;

	fprintf(out, "\n  {\"driver\": \"%s\"", port->driver);
	if (rte_eth_rx_burst_mode_get(port->id, 0, &mode) == 0)
		fprintf(out, ", \"rx_burst_mode\": \"%s\"", mode.info);
	if (rte_eth_tx_burst_mode_get(port->id, 0, &mode) == 0)
		fprintf(out, ", \"tx_burst_mode\": \"%s\"", mode.info);
	MEMBER(out, &port->stats, ipackets);
	MEMBER(out, &port->stats, opackets);
	MEMBER(out, &port->stats, ibytes);
	MEMBER(out, &port->stats, obytes);
	MEMBER(out, &port->stats, imissed);
	MEMBER(out, &port->stats, ierrors);
	MEMBER(out, &port->stats, oerrors);
	MEMBER(out, &port->stats, rx_nombuf);
	fputs(", \"queue_frames\": [", out);
	for (unsigned int queue = 0; queue < queues; queue++)
		fprintf(out, "%s%" PRIu64, separator(queue), port->queue_frames[queue]);
	fputs("]}", out);
}

static void
report_counters(FILE *out)
{
	struct mlxsim_counters counters;

	fputs(",\n \"adapters\": [", out);
	for (unsigned int nic = 0; model_get()->counters(nic, &counters) == 0; nic++) {
		fprintf(out, "%s\n  {\"nic\": %u", separator(nic), nic);
		MEMBER(out, &counters, tx_frames);
		MEMBER(out, &counters, tx_bytes);
		MEMBER(out, &counters, tx_inlined);
		MEMBER(out, &counters, tx_send_wqes);
		MEMBER(out, &counters, tx_empw_wqes);
		MEMBER(out, &counters, tx_errors);
		MEMBER(out, &counters, rx_frames);
		MEMBER(out, &counters, rx_bytes);
		MEMBER(out, &counters, rx_compressed);
		MEMBER(out, &counters, rx_reordered);
		MEMBER(out, &counters, rx_errors);
		MEMBER(out, &counters, rx_no_buffer);
		MEMBER(out, &counters, rx_no_rule);
		MEMBER(out, &counters, doorbells);
		MEMBER(out, &counters, dma_reads);
		MEMBER(out, &counters, dma_read_bytes);
		MEMBER(out, &counters, dma_writes);
		MEMBER(out, &counters, dma_write_bytes);
		fputc('}', out);
	}
	fputc(']', out);
}

/* NULL for a registration, which is not a ring. */
static const char *
ring_name(enum mlxsim_region_kind kind)
{
	switch (kind) {
	case MLXSIM_CQ:
		return "cq";
	case MLXSIM_SQ:
		return "sq";
	case MLXSIM_RQ:
		return "rq";
	case MLXSIM_SRQ:
		return "srq";
	case MLXSIM_DOORBELL_RECORD:
		return "doorbell_record";
	default:
		return NULL;
	}
}

static void
report_rings(FILE *out)
{
	unsigned int count, rings = 0, umems = 0;
	struct mlxsim_region *regions = model_regions(&count);

	fputs(",\n \"rings\": [", out);
	for (unsigned int i = 0; i < count; i++) {
		const struct mlxsim_region *region = &regions[i];
		const struct rte_memzone *zone = model_region_memzone(region);

		umems += region->kind == MLXSIM_UMEM;
		if (ring_name(region->kind) == NULL)
			continue;
		fprintf(out, "%s\n  {\"kind\": \"%s\", \"address\": %" PRIuPTR, separator(rings++),
			ring_name(region->kind), (uintptr_t)region->addr);
		MEMBER(out, region, length);
		MEMBER(out, region, nic);
		if (zone != NULL)
			fprintf(out, ", \"memzone\": \"%s\", \"page_size\": %" PRIu64 "}",
				zone->name, zone->hugepage_sz);
		else
			fputs(", \"memzone\": null, \"page_size\": null}", out);
	}
	fprintf(out, "],\n \"umems\": %u", umems);
	free(regions);
}

void
report_traffic(FILE *out, const struct run *run)
{
	const char *device = "hardware";

	if (model_get() != NULL)
		device = model_is_stepped() ? "stepped model" : "threaded model";
	fprintf(out, "{\"device\": \"%s\"", device);
	MEMBER(out, &run->options, seed);
	report_totals(out, &run->totals);
	fputs(",\n \"ports\": [", out);
	for (unsigned int i = 0; i < run->options.ports; i++) {
		fputs(separator(i), out);
		report_port(out, &run->ports[i], run->options.queues);
	}
	fputc(']', out);
	if (model_get() != NULL && !run->options.real_cable) {
		report_counters(out);
		report_rings(out);
	}
}

void
report_leaks(FILE *out, const struct pool_audit *mbufs, const struct leak_counts *leaks)
{
	fprintf(out,
		",\n \"after_close\": {\"mbufs_missing\": %ld, \"mbufs_duplicated\": %ld, "
		"\"mbufs_dirty\": %ld",
		mbufs->missing, mbufs->duplicated, mbufs->dirty);
	MEMBER(out, leaks, memzones);
	MEMBER(out, leaks, heap_bytes);
	MEMBER(out, leaks, file_descriptors);
	MEMBER(out, leaks, device_objects);
	fputc('}', out);
}

void
report_end(FILE *out, bool passed)
{
	fprintf(out, ",\n \"passed\": %s}\n", passed ? "true" : "false");
}
