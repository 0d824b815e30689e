/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts. Each ring's descriptor becomes readable at the first packet after arming. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include <rte_interrupts.h>

#include "queues.h"

/* EAL refuses to listen to a queue with this vector. */
#define NO_VECTOR (RTE_INTR_VEC_RXTX_OFFSET + RTE_MAX_RXTX_INTR_VEC_ID)

int
mx_interrupts_open(struct rte_eth_dev *dev)
{
	const uint16_t queues = dev->data->nb_rx_queues;
	struct rte_intr_handle *handle;

	if (!dev->data->dev_conf.intr_conf.rxq || queues == 0)
		return 0;
	if (queues > RTE_MAX_RXTX_INTR_VEC_ID)
		return MX_FAIL(ENOTSUP, "%s: EAL has interrupts for %u Rx queues; use no more",
			       dev->data->name, RTE_MAX_RXTX_INTR_VEC_ID);
	handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	dev->intr_handle = handle;
	if (handle == NULL || rte_intr_vec_list_alloc(handle, NULL, queues) < 0)
		return MX_FAIL(ENOMEM, "out of memory");
	/* With this type EAL leaves the events for the driver to read. */
	rte_intr_type_set(handle, RTE_INTR_HANDLE_EXT);
	for (uint16_t i = 0, count = 0; i < queues; i++) {
		const struct mx_rxq *rxq = mx_rxq_of(dev, i);
		int fd;

		if (rxq->hairpin != NULL) {
			rte_intr_vec_list_index_set(handle, i, NO_VECTOR);
			continue;
		}
		/*
		 * The members of a group have one descriptor, and an epoll set takes it only once.
		 * So each queue gets a duplicate.
		 */
		fd = fcntl(rxq->ring->event_fd, F_DUPFD_CLOEXEC, 0);
		if (fd < 0)
			return mx_verbs_failed(dev->data->name, "duplicate a queue's descriptor");
		rte_intr_nb_efd_set(handle, count + 1);

		fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
		rte_intr_vec_list_index_set(handle, i, RTE_INTR_VEC_RXTX_OFFSET + count);
		rte_intr_efds_index_set(handle, count++, fd);
	}
	return 0;
}

void
mx_interrupts_close(struct rte_eth_dev *dev)
{
	struct rte_intr_handle **handle = &dev->intr_handle;

	if (*handle == NULL)
		return;
	rte_intr_free_epoll_fd(*handle);
	for (int i = 0; i < rte_intr_nb_efd_get(*handle); i++)
		close(rte_intr_efds_index_get(*handle, i));
	rte_intr_vec_list_free(*handle);
	rte_intr_instance_free(*handle);
	*handle = NULL;
}

int
mx_rx_interrupt_off(struct rte_eth_dev *dev, uint16_t queue)
{
	const struct mx_port *port = mx_port_of(dev);

	if (dev->intr_handle == NULL)
		return MX_FAIL(EINVAL, "%s: no Rx interrupts; set intr_conf.rxq and start the port",
			       dev->data->name);
	if (mx_rxq_of(dev, queue)->hairpin != NULL)
		return MX_FAIL(EINVAL, "%s: hairpin queue %u has no interrupts; leave it out",
			       dev->data->name, queue);
	mx_rx_families[port->family]->disarm(mx_rxq_of(dev, queue)->ring);
	return 0;
}

int
mx_rx_interrupt_on(struct rte_eth_dev *dev, uint16_t queue)
{
	struct mx_port *port = mx_port_of(dev);
	/* Arming needs the number of events so far, so read the pending ones first. */
	int ret = mx_rx_interrupt_off(dev, queue);
	struct mx_rxq *rxq;

	if (ret < 0)
		return ret;
	rxq = mx_rxq_of(dev, queue);
	/* A failed queue raises no event, so the poll that would restart it might never come. */
	if (mx_ring_has_failed(rxq->ring))
		mx_rxq_recover(rxq);
	mx_rx_families[port->family]->arm(port, rxq->ring);
	return 0;
}
