/* SPDX-License-Identifier: BSD-3-Clause */

/* An open verbs device, shared by every port on it. */

#ifndef MX_ADAPTER_H
#define MX_ADAPTER_H

#include <pthread.h>
#include <sys/queue.h>

#include <mlxring.h>

#include "caps.h"
#include "discover.h"

#define MX_FIRMWARE_SIZE 64

/* A family's own adapter starts with this. */
struct mx_adapter {
	LIST_ENTRY(mx_adapter) link;
	unsigned int ports;
	const struct mx_family *family;
	char name[IBV_SYSFS_NAME_MAX];
	char pci[PCI_PRI_STR_SIZE];
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct mx_mr_table *mrs;
	struct mlxring_heap *heap;
	enum mlxring_policy policies[MLXRING_KINDS]; /* in force, so never the default */
	struct mx_limits limits;
	uint16_t domain; /* tells applications which ports can share queues */
	char firmware[MX_FIRMWARE_SIZE];
	bool filtered_vf; /* the e-switch passes only what the kernel's interface listens to */
	_Atomic bool failed; /* its event queue has told of a fatal error, or has hung up */
	/* Held while a port starts or stops, and around the lists and statistics. Recursive. */
	pthread_mutex_t lock;
	LIST_HEAD(, mx_rxq) members;
	LIST_HEAD(, mx_rxq) groups;
	LIST_HEAD(, mx_port) probed; /* from the end of a port's probe to the start of its close */
};

int mx_adapter_get(const struct mx_location *location, const struct mx_devargs *args,
		   struct mx_adapter **adapter);
void mx_adapter_put(struct mx_adapter *adapter);

/* Whether the kernel has taken the device away, and with it every object and all DMA. */
bool mx_adapter_is_gone(const struct mx_adapter *adapter);

/* Visits each open adapter, newest first. None opens or closes meanwhile. */
void mx_adapter_walk(void (*visit)(struct mx_adapter *adapter, void *arg), void *arg);

#endif
