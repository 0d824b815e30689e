/* SPDX-License-Identifier: BSD-3-Clause */

/* All the queues of a port at once. */

#ifndef MX_QUEUES_H
#define MX_QUEUES_H

#include <sys/types.h>

#include <ethdev_driver.h>

#include "rx/rxq.h"
#include "tx/txq.h"

struct mx_family;

struct mx_queues {
	/* Where a started port's send doorbell lies in the verbs device's file */
	off_t doorbell_page;
	size_t doorbell_offset;
	bool follows_flows;
	/* Some have device objects. Otherwise ethdev may move their arrays, without the lock. */
	bool in_use;
	/*
	 * Queues that ethdev has released. They are those of a running port, until their successors
	 * are set up, and those that the adapter would not destroy.
	 */
	LIST_HEAD(, mx_rxq) released;
	LIST_HEAD(, mx_txq) released_tx;
	struct mx_class_fields classes[MX_CLASSES];
};

/* Allocates a queue of this size, and tail_size more bytes at mx_queue_tail(). */
void *mx_queue_alloc(const struct mx_port *port, size_t size, size_t tail_size, int socket);

static inline void *
mx_queue_tail(void *queue, size_t size)
{
	return RTE_PTR_ADD(queue, RTE_CACHE_LINE_ROUNDUP(size));
}

/* Creates the queues, and the steering to them. The caller holds the adapter's lock for both. */
int mx_queues_start(struct mx_port *port);
/* After a failure all have stopped, and a later start, stop or close tries again. */
int mx_queues_stop(struct mx_port *port);
int mx_queues_close(struct rte_eth_dev *dev);
/* After a port has started that may attach frames to mbufs, which fast free would not detach. */
void mx_queues_end_fast_free(void);
/* For an event: finds the queues that have failed without a completion. */
int mx_queues_check(struct mx_adapter *adapter);
/* A mempool callback; arg is the adapter. */
void mx_queues_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg);
int mx_queues_check_mtu(const struct mx_port *port, uint16_t mtu);

/* An Rx queue of a started port. It has its device objects even while it is stopped. */
struct mx_rxq *mx_port_rxq(const struct mx_port *port, uint16_t index);

/*
 * With true, Rx reads each packet's flow tag, and flags a hash wherever the adapter gives one,
 * instead of going by the port's RSS types. That costs a little. Works in any state of the port.
 */
void mx_queues_follow_flows(struct mx_port *port, bool follow);

/* limits.c, dispatch.c and rx/ptype.c. These read only what every process shares. */
void mx_queues_info(const struct mx_port *port, struct rte_eth_dev_info *info);
/* Sets the fast-path functions of a started port; with a NULL family, those of a stopped one. */
void mx_queues_install(struct rte_eth_dev *dev, const struct mx_family *family);
int mx_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode);
int mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode);
extern const uint32_t mx_packet_types[];

/* For a family's txq_create(). page is the offset at which the doorbell's page was mapped. */
void mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page);

/* rx/interrupts.c. After a failure too, the caller closes. */
int mx_interrupts_open(struct mx_port *port);
void mx_interrupts_close(struct mx_port *port);
int mx_rx_interrupt_on(struct rte_eth_dev *dev, uint16_t queue);
int mx_rx_interrupt_off(struct rte_eth_dev *dev, uint16_t queue);

/* rx/pool_budget.c */
unsigned int mx_mbufs_needed(const struct mx_port *port, const struct rte_mempool *pool);
/* After the rings are filled: warns of a pool that could run dry for good, or refuses it. */
int mx_check_pools(const struct mx_port *port);

/* rx/vlan.c */
int mx_vlan_offload_set(struct rte_eth_dev *dev, int changed);
void mx_vlan_strip_queue(struct rte_eth_dev *dev, uint16_t queue, int on);

#endif
