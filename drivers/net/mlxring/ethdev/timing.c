/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdatomic.h>

#include "device/clock.h"
#include "queues.h"
#include "timing.h"

static void
warn_if_unused(const struct mx_port *port, const char *key, int64_t value, bool usable)
{
	if (value != 0 && !usable)
		MX_LOG(WARNING, "%s: the adapter has no use for devarg %s; leave it out",
		       port->data->name, key);
}

int
mx_timing_open(const struct mx_port *port)
{
	const struct mx_limits *limits = &port->limits;
	const struct mx_devargs *args = &port->args;
	const bool waits = (limits->tx_offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0;

	/*
	 * With tx_pp, net_mlx5 builds a clock queue, by which it both schedules and reads the time.
	 */
	if (args->tx_pp != 0 && !(waits && port->adapter->clock != NULL))
		return MX_FAIL(
			ENOTSUP,
			"%s: devarg tx_pp needs a clock queue, since %s; leave it out, or use "
			"the stock driver",
			port->data->name,
			waits ? "the kernel hides the adapter's clock"
			      : "the adapter cannot wait on time");
	warn_if_unused(port, "tx_skew", args->tx_skew, waits);
	warn_if_unused(port, "tx_burst_bound", args->tx_burst_bound, limits->bounds_bursts);
	warn_if_unused(port, "tx_typical_pkt_sz", args->tx_typical_pkt_sz,
		       limits->takes_typical_size);
	mx_clocks[port->data->port_id] = port->adapter->clock;
	return 0;
}

int
mx_read_clock(struct rte_eth_dev *dev, uint64_t *clock)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;
	const struct mx_port *port = mx_port_of(dev);

	if (mx_clocks[dev->data->port_id] != NULL) {
		*clock = mx_clock_read(port);
		/* Linux puts a page of zeros in place of a removed adapter's, before it says so. */
		return *clock == 0 || port->shared.removed ? -EIO : 0;
	}
	/* Log once, as applications may ask in a loop. */
	if ((port->limits.rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0 &&
	    !atomic_flag_test_and_set(&told))
		MX_LOG(ERR,
		       "%s: the kernel hides the adapter's clock, as it does with pages above "
		       "4 KiB; compare timestamps only with each other, or boot with pages of 4 "
		       "KiB",
		       dev->data->name);
	return -ENOTSUP;
}

/* ethdev does not check the queue's index against those that are configured. */
static int
find_queue(struct rte_eth_dev *dev, uint16_t index, struct mx_txq **txq)
{
	if (mx_port_of(dev)->limits.most_mbps == 0)
		return MX_FAIL(ENOTSUP,
			       "%s: the adapter has no packet pacing; limit the rate in software",
			       dev->data->name);
	*txq = index < dev->data->nb_tx_queues ? dev->data->tx_queues[index] : NULL;
	if (*txq == NULL)
		return MX_FAIL(EINVAL,
			       "%s: Tx queue %u is not set up; call rte_eth_tx_queue_setup()",
			       dev->data->name, index);
	if ((*txq)->hairpin != NULL)
		return MX_FAIL(EINVAL,
			       "%s: Tx queue %u is a hairpin queue; limit only ordinary ones",
			       dev->data->name, index);
	return 0;
}

/* A queue without device objects only notes the rate, and gets it at its start. */
static int
change_rate(struct mx_txq *txq, uint32_t mbps)
{
	const int ret = txq->created && !txq->lingers && mbps != txq->mbps
				? mx_tx_ops(txq)->set_rate(txq->port, txq, mbps)
				: 0;

	if (ret == 0)
		txq->mbps = mbps;
	return ret;
}

int
mx_rate_set(struct rte_eth_dev *dev, uint16_t queue, uint32_t mbps)
{
	const struct mx_limits *limits = &mx_port_of(dev)->limits;
	struct mx_txq *txq = NULL;
	const int ret = find_queue(dev, queue, &txq);

	if (ret < 0)
		return ret;
	if (mbps != 0 && (mbps < limits->least_mbps || mbps > limits->most_mbps))
		return MX_FAIL(
			ERANGE,
			"%s: the adapter has no rate of %u Mb/s; give one from %u to %u Mb/s, "
			"or 0 for no limit",
			dev->data->name, mbps, limits->least_mbps, limits->most_mbps);
	return MX_LOCKED(dev, change_rate(txq, mbps));
}

int
mx_rate_get(struct rte_eth_dev *dev, uint16_t queue, uint32_t *mbps)
{
	const struct mx_txq *txq = dev->data->tx_queues[queue];

	if (txq == NULL)
		return -EINVAL;
	*mbps = txq->mbps;
	return 0;
}
