/* SPDX-License-Identifier: BSD-3-Clause */

/* An open verbs device, shared by every port on it. */

#ifndef MX_DEVICE_ADAPTER_H
#define MX_DEVICE_ADAPTER_H

#include <pthread.h>
#include <sys/queue.h>

#include <rte_dev.h>
#include <rte_mempool.h>

#include "base/devargs.h"
#include "base/log.h"
#include "esxi.h"
#include "ops.h"

#define MX_FIRMWARE_SIZE 64

/* The adapter port that the devargs have selected. */
struct mx_location {
	struct ibv_device *device; /* valid until the caller frees its list of verbs devices */
	const struct mx_device_ops *family;
	/* One of these two is empty. */
	char pci[PCI_PRI_STR_SIZE];
	char sub_function[RTE_DEV_NAME_MAX_LEN]; /* its name on the auxiliary bus */
	int numa_node;
	unsigned int port;
	char iface[IF_NAMESIZE];
	bool bonded; /* the card offloads a Linux bond of its ports */
};

static inline const char *
mx_function_name(const struct mx_location *location)
{
	return location->pci[0] != '\0' ? location->pci : location->sub_function;
}

/* This is the first member of each family's adapter struct. */
struct mx_adapter {
	LIST_ENTRY(mx_adapter) link;
	unsigned int ports;
	const struct mx_device_ops *family;
	char name[IBV_SYSFS_NAME_MAX];
	char pci[PCI_PRI_STR_SIZE];
	uint16_t pci_device_id;
	uint64_t card; /* the system image GUID, which all functions of a card share */
	char firmware[MX_FIRMWARE_SIZE];
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct mx_mr_table *mrs;
	rte_mempool_event_callback *on_pool_event;
	struct mlxring_heap *heap;
	enum mlxring_policy policies[MLXRING_KINDS]; /* resolved: never MLXRING_POLICY_DEFAULT */
	struct mx_limits limits;
	const void *clock; /* its register, or NULL */
	uint16_t domain; /* ethdev's switch domain; only ports of one domain can share queues */
	/* A virtual function whose e-switch passes only what the kernel's interface listens to. */
	bool filtered_vf;
	_Atomic bool failed; /* the verbs event descriptor has reported a fatal error, or hung up */
	/* Held during any change to a port, and to use the lists below or statistics. Recursive. */
	pthread_mutex_t lock;
	LIST_HEAD(, mx_port) probed; /* from the end of a port's probe to the start of its close */
	/* Only rx/ uses these three lists. */
	LIST_HEAD(, mx_rx) receivers;
	LIST_HEAD(, mx_rxq) sharers; /* the queues that are set up to use a shared ring */
	LIST_HEAD(, mx_rx_ring) rings;
	LIST_HEAD(, mx_hairpin) released_hairpins; /* whose objects it has refused to destroy */
	/* Only steering/ uses these three. */
	LIST_HEAD(, mx_vxlan_port) vxlan_ports;
	LIST_HEAD(, mx_steering) steerings; /* of the started ports */
	LIST_HEAD(, mx_leftover) leftovers; /* of closed ports; see steering/remains.h */
	struct mx_esxi esxi;
};

/*
 * Opens the adapter, or takes another reference to it. on_pool_event is a mempool callback that
 * gets the adapter as its argument, and runs before a pool that is being freed is deregistered.
 */
int mx_adapter_get(const struct mx_location *location, const struct mx_devargs *args,
		   rte_mempool_event_callback *on_pool_event, struct mx_adapter **adapter);
void mx_adapter_put(struct mx_adapter *adapter);
/* Visits each open adapter, newest first. None opens or closes meanwhile. */
void mx_adapter_walk(void (*visit)(struct mx_adapter *adapter, void *arg), void *arg);

/* context.c */
/* Gives the adapter its context, its identity and its protection domain. */
int mx_context_open(struct mx_adapter *adapter, struct ibv_device *device);
void mx_context_close(struct mx_adapter *adapter);
/* Whether the kernel has taken the device away, and with it every object. */
bool mx_adapter_is_gone(const struct mx_adapter *adapter);
/*
 * Takes the errno of a verbs call that destroys an object, and returns 0 or a logged negative
 * errno. The objects of an adapter that has been removed count as destroyed.
 */
int mx_destroyed(const struct mx_adapter *adapter, int error, const char *what);

/* Destroys a verbs object and clears its handle. A failure keeps the handle, for another try. */
#define MX_DESTROY(port, verb, handle, what)                                                      \
	__extension__({                                                                           \
		const int destroyed =                                                             \
			(handle) != NULL ? mx_destroyed((port)->adapter, verb(handle), what) : 0; \
                                                                                                  \
		if (destroyed == 0)                                                               \
			(handle) = NULL;                                                          \
		destroyed;                                                                        \
	})

#endif
