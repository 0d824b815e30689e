/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's extended statistics. Most are the kernel's ethtool counters under net_mlx5's names. */

#include <stdio.h>
#include <string.h>

#include <rte_string_fns.h>

#include "base/netdev.h"
#include "device/totals.h"
#include "stats.h"

/* clang-format off */
#define VPORT(way, cast) \
	{way "_" cast "_bytes", way "_vport_" cast "_bytes"}, \
	{way "_" cast "_packets", way "_vport_" cast "_packets"}
#define PRIORITY(n) \
	{"rx_prio" #n "_buf_discard_packets", "rx_prio" #n "_buf_discard"}, \
	{"rx_prio" #n "_cong_discard_packets", "rx_prio" #n "_cong_discard"}

/*
 * Each counter's name in net_mlx5, and in the kernel's mlx5 driver. Those without the latter do not
 * come from ethtool.
 */
static const struct {
	const char *name;
	const char *kernel_name;
} counters[] = {
	{"rx_out_of_buffer", NULL},
	VPORT("rx", "unicast"), VPORT("rx", "multicast"), VPORT("rx", "broadcast"),
	VPORT("tx", "unicast"), VPORT("tx", "multicast"), VPORT("tx", "broadcast"),
	{"rx_wqe_errors", "rx_wqe_err"},
	{"rx_phy_crc_errors", "rx_crc_errors_phy"},
	{"rx_phy_in_range_len_errors", "rx_in_range_len_errors_phy"},
	{"rx_phy_symbol_errors", "rx_symbol_err_phy"},
	{"tx_phy_errors", "tx_errors_phy"},
	{"tx_phy_packets", "tx_packets_phy"},
	{"rx_phy_packets", "rx_packets_phy"},
	{"tx_phy_discard_packets", "tx_discards_phy"},
	{"rx_phy_discard_packets", "rx_discards_phy"},
	{"tx_phy_bytes", "tx_bytes_phy"},
	{"rx_phy_bytes", "rx_bytes_phy"},
	PRIORITY(0), PRIORITY(1), PRIORITY(2), PRIORITY(3),
	PRIORITY(4), PRIORITY(5), PRIORITY(6), PRIORITY(7),
	{"rx_port_dropped_packets", "rx_dropped"}, /* mlx4_en's; net_mlx4 has none */
	/* In the order of enum mx_mistiming */
	{"tx_pp_timestamp_past_errors", NULL},
	{"tx_pp_timestamp_future_errors", NULL},
	{"tx_pp_timestamp_order_errors", NULL},
	{"rx_stop_dropped_packets", NULL},
};
/* clang-format on */

#define LAST (RTE_DIM(counters) - 1)
#define MISTIMED (LAST - MX_MISTIMINGS)

static_assert(MX_TOTALS + RTE_DIM(counters) <= MX_MAX_XSTATS, "every xstat has a place");

struct reading {
	uint64_t found;
	uint64_t values[RTE_DIM(counters)];
};

static void
pick(void *arg, const char *name, uint64_t value)
{
	struct reading *reading = arg;

	for (size_t i = 1; i < MISTIMED; i++) {
		if (strncmp(name, counters[i].kernel_name, ETH_GSTRING_LEN) == 0) {
			reading->found |= RTE_BIT64(i);
			reading->values[i] = value;
		}
	}
}

/* A counter that cannot be read, as after a removal, shows 0. */
static struct reading
read_counters(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	struct reading reading = {
		.found = (port->adapter->family->missed != NULL) | RTE_BIT64(LAST),
		.values = {mx_stats_missed(dev), [LAST] = MX_LOCKED(
							 dev, mx_rx_dropped_at_stop(
								      &mx_ethdev_of(dev)->rx))},
	};

	for (size_t i = 0; i < MX_MISTIMINGS; i++)
		reading.values[MISTIMED + i] =
			__atomic_load_n(&port->shared.mistimed[i], __ATOMIC_RELAXED);
	if ((port->limits.tx_offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0)
		reading.found |= RTE_LEN2MASK(MX_MISTIMINGS, uint64_t) << MISTIMED;
	mx_netdev_counters(port->ifindex, pick, &reading);
	return reading;
}

static uint64_t
restart_counters(struct rte_eth_dev *dev)
{
	const struct reading reading = read_counters(dev);

	memcpy(mx_ethdev_of(dev)->stats.xstats_origins, reading.values, sizeof(reading.values));
	return reading.found;
}

void
mx_xstats_init(struct rte_eth_dev *dev)
{
	mx_ethdev_of(dev)->stats.xstats_offered = restart_counters(dev);
}

int
mx_xstats_reset(struct rte_eth_dev *dev)
{
	restart_counters(dev);
	return mx_stats_reset(dev);
}

int
mx_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	struct mx_port *port = mx_port_of(dev);
	unsigned int n = mx_xstats_names(dev, NULL, 0);
	uint64_t totals[MX_TOTALS];
	struct reading reading;

	if (xstats == NULL || room < n)
		return n;
	mx_totals_read(port->adapter, totals);
	for (n = 0; n < MX_TOTALS; n++)
		xstats[n] = (struct rte_eth_xstat){n, totals[n]};
	reading = read_counters(dev);
	for (size_t i = 0; i < RTE_DIM(counters); i++) {
		uint64_t origin =
			RTE_MIN(mx_ethdev_of(dev)->stats.xstats_origins[i], reading.values[i]);

		if ((mx_ethdev_of(dev)->stats.xstats_offered & RTE_BIT64(i)) != 0) {
			xstats[n] = (struct rte_eth_xstat){n, reading.values[i] - origin};
			n++;
		}
	}
	return n;
}

int
mx_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room)
{
	const uint64_t offered = mx_ethdev_of(dev)->stats.xstats_offered;
	unsigned int n = MX_TOTALS + __builtin_popcountll(offered);

	if (names == NULL || room < n)
		return n;
	for (n = 0; n < MX_TOTALS; n++)
		snprintf(names[n].name, sizeof(names->name), "mlxring_%s", mx_total_names[n]);
	for (size_t i = 0; i < RTE_DIM(counters); i++)
		if ((offered & RTE_BIT64(i)) != 0)
			rte_strlcpy(names[n++].name, counters[i].name, sizeof(names->name));
	return n;
}
