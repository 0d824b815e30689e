/* SPDX-License-Identifier: BSD-3-Clause */

#include "measure.h"

#include <err.h>
#include <stdlib.h>

#include <valgrind/callgrind.h>

__rte_noinline uint16_t
counted_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_rx_burst(port, queue, mbufs, count);
}

__rte_noinline uint16_t
counted_tx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_tx_burst(port, queue, mbufs, count);
}

void
check_sent(const struct lane *lane, uint16_t sent, uint16_t offered)
{
	if (sent != offered)
		errx(EXIT_FAILURE, "%s sent %u packets of %u", lane->driver, sent, offered);
}

json_t *
empty_result(void)
{
	return json_pack("{sI s[{}{}] s[] s{}}", "tsc_hz", (json_int_t)rte_get_tsc_hz(), "sides",
			 "dumps", "series");
}

void
describe(json_t *result, const struct lane *lane, const char *key, json_t *value)
{
	json_object_set_new(json_array_get(json_object_get(result, "sides"), lane->side), key,
			    value);
}

void
describe_lane(json_t *result, const struct lane *lane, const struct mlxsim_counters *before,
	      double packets)
{
	const struct mlxsim_counters after = lane_counters(lane);
	const struct {
		const char *key;
		uint64_t total;
	} work[] = {
		{"dma_reads", after.dma_reads - before->dma_reads},
		{"dma_read_bytes", after.dma_read_bytes - before->dma_read_bytes},
		{"dma_write_bytes", after.dma_write_bytes - before->dma_write_bytes},
		{"doorbells", after.doorbells - before->doorbells},
		{"compressed", after.rx_compressed - before->rx_compressed},
		{"inlined", after.tx_inlined - before->tx_inlined},
	};
	struct rte_eth_burst_mode mode;

	describe(result, lane, "driver", json_string(lane->driver));
	describe(
		result, lane, "rx_mode",
		json_string(rte_eth_rx_burst_mode_get(lane->port, 0, &mode) == 0 ? mode.info : ""));
	describe(
		result, lane, "tx_mode",
		json_string(rte_eth_tx_burst_mode_get(lane->port, 0, &mode) == 0 ? mode.info : ""));
	for (size_t i = 0; i < RTE_DIM(work); i++)
		describe(result, lane, work[i].key, json_real(work[i].total / packets));
}

void
describe_traffic(json_t *result, const struct lane *lane, uint64_t rx_flags)
{
	describe(result, lane, "packets",
		 json_integer(RTE_MAX(lane->traffic.sent, lane->traffic.received)));
	describe(result, lane, "rx_flags", json_integer(rx_flags));
}

void
dump_count(json_t *result, enum side side, enum direction direction, uint64_t packets)
{
	CALLGRIND_DUMP_STATS;
	json_array_append_new(json_object_get(result, "dumps"),
			      json_pack("{si si sI}", "side", side, "direction", direction,
					"packets", (json_int_t)packets));
}

/* The sides take turns to go first, so that a drift in the machine's speed favours neither. */
void
time_pairs(json_t *result, const char *name, struct lane *lanes, unsigned int pairs,
	   block_function *time_block, step_function *step)
{
	json_t *series = json_array();

	for (unsigned int pair = 0; pair < pairs; pair++) {
		double ticks[SIDES][DIRECTIONS];

		for (unsigned int turn = 0; turn < SIDES; turn++) {
			const enum side side = (pair + turn) % SIDES;

			time_block(&lanes[side], step, ticks[side]);
		}
		json_array_append_new(series, json_pack("[[ff][ff]]", ticks[SIDE_STOCK][RX],
							ticks[SIDE_STOCK][TX], ticks[SIDE_OURS][RX],
							ticks[SIDE_OURS][TX]));
	}
	json_object_set_new(json_object_get(result, "series"), name, series);
}
