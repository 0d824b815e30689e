/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <ethdev_driver.h>
#include <rte_string_fns.h>

#include "adapter.h"
#include "memory/mr.h"

static LIST_HEAD(, mx_adapter) adapters;
static pthread_mutex_t adapters_lock = PTHREAD_MUTEX_INITIALIZER;

#ifdef RTE_ARCH_X86
#define RELAXED_ORDERING_IS_SLOW (__builtin_cpu_is("haswell") || __builtin_cpu_is("broadwell"))
#else
#define RELAXED_ORDERING_IS_SLOW false
#endif

/*
 * As in net_mlx5, writes of packet data may pass each other on PCIe. That is safe because a CQE's
 * write never passes them.
 */
static unsigned int
packet_access(const struct mx_adapter *adapter)
{
	return adapter->family->relaxed_ordering && !RELAXED_ORDERING_IS_SLOW
		       ? IBV_ACCESS_RELAXED_ORDERING
		       : 0;
}

static int
open_adapter(struct mx_adapter *adapter, struct ibv_device *device)
{
	const struct mx_device_ops *family = adapter->family;
	struct mlxring_heap_config config = {
		.register_segment = family->register_segment,
		.register_dmabuf = family->register_dmabuf,
		.deregister_segment = family->deregister_segment,
		.arg = adapter,
	};
	int ret;

	for (int kind = 0; kind < MLXRING_KINDS; kind++) {
		config.rules[kind].policy = adapter->policies[kind];
		if (adapter->policies[kind] == MLXRING_POLICY_DMABUF &&
		    family->register_dmabuf == NULL)
			return MX_FAIL(ENOTSUP,
				       "%s: this adapter cannot keep rings in a dma-buf; choose "
				       "another alloc= policy",
				       adapter->name);
	}
	ret = mx_context_open(adapter, device);
	if (ret < 0)
		return ret;
	adapter->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	/* This cannot fail, since ethdev has as many switch domains as ports. */
	rte_eth_switch_domain_alloc(&adapter->domain);
	/*
	 * Mempool callbacks run oldest first, so this one is registered before the MR table's. When
	 * a pool is freed, its packets that are still in Tx queues need the pool's keys to be sent.
	 */
	ret = rte_mempool_event_callback_register(adapter->on_pool_event, adapter);
	if (ret == 0)
		ret = mx_mr_table_create(adapter->pd, packet_access(adapter), adapter->domain,
					 &adapter->mrs);
	if (ret < 0)
		goto close_context;
	ret = mlxring_heap_create(&config, &adapter->heap);
	if (ret < 0)
		goto destroy_mrs;
	ret = family->adapter_init(adapter);
	if (ret < 0)
		goto destroy_heap;
	return 0;

destroy_heap:
	mlxring_heap_destroy(adapter->heap);
destroy_mrs:
	mx_mr_table_destroy(adapter->mrs);
close_context:
	rte_eth_switch_domain_free(adapter->domain);
	rte_mempool_event_callback_unregister(adapter->on_pool_event, adapter);
	mx_context_close(adapter);
	return ret;
}

static void
close_adapter(struct mx_adapter *adapter)
{
	rte_mempool_event_callback_unregister(adapter->on_pool_event, adapter);
	pthread_mutex_destroy(&adapter->lock);
	mx_esxi_close(&adapter->esxi);
	if (adapter->family->adapter_fini != NULL)
		adapter->family->adapter_fini(adapter);
	if (mlxring_heap_destroy(adapter->heap) < 0)
		MX_LOG(WARNING, "%s: keeping ring memory that the device did not give up",
		       adapter->name);
	mx_mr_table_destroy(adapter->mrs);
	rte_eth_switch_domain_free(adapter->domain);
	mx_context_close(adapter);
}

/*
 * The driver allocates nothing of kind MLXRING_OTHER, so that kind's environment variable is not
 * read.
 */
static int
resolve_policies(struct mx_adapter *adapter, const struct mx_devargs *args)
{
	int ret = 0;

	adapter->policies[MLXRING_OTHER] = MLXRING_POLICY_EAL;
	for (int kind = 0; ret == 0 && kind < MLXRING_OTHER; kind++) {
		adapter->policies[kind] = mx_devargs_policy(args, kind);
		ret = mlxring_policy_resolve(kind, &adapter->policies[kind]);
	}
	return ret;
}

/* The adapter's first port sets the policies. A later port may give none, or the same ones. */
static int
check_policies(const struct mx_adapter *adapter, const struct mx_devargs *args)
{
	for (int kind = 0; kind < MLXRING_OTHER; kind++) {
		enum mlxring_policy policy = mx_devargs_policy(args, kind);

		if (policy != MLXRING_POLICY_DEFAULT && policy != adapter->policies[kind])
			return MX_FAIL(EINVAL,
				       "%s: the ports of an adapter share its ring memory; give "
				       "the first port the same alloc= devargs",
				       adapter->name);
	}
	return 0;
}

static int
find_or_open(const struct mx_location *location, const struct mx_devargs *args,
	     rte_mempool_event_callback *on_pool_event, struct mx_adapter **found)
{
	struct mx_adapter *adapter;
	int ret;

	LIST_FOREACH(*found, &adapters, link)
		if (strcmp((*found)->name, location->device->name) == 0)
			return check_policies(*found, args);
	adapter = calloc(1, location->family->adapter_size);
	if (adapter == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	adapter->family = location->family;
	adapter->on_pool_event = on_pool_event;
	rte_strlcpy(adapter->name, location->device->name, sizeof(adapter->name));
	rte_strlcpy(adapter->pci, location->pci, sizeof(adapter->pci));
	ret = resolve_policies(adapter, args);
	if (ret == 0)
		ret = open_adapter(adapter, location->device);
	if (ret < 0) {
		free(adapter);
		return ret;
	}
	LIST_INSERT_HEAD(&adapters, adapter, link);
	*found = adapter;
	return 0;
}

int
mx_adapter_get(const struct mx_location *location, const struct mx_devargs *args,
	       rte_mempool_event_callback *on_pool_event, struct mx_adapter **adapter)
{
	int ret;

	pthread_mutex_lock(&adapters_lock);
	ret = find_or_open(location, args, on_pool_event, adapter);
	if (ret == 0)
		(*adapter)->ports++;
	pthread_mutex_unlock(&adapters_lock);
	return ret;
}

void
mx_adapter_put(struct mx_adapter *adapter)
{
	pthread_mutex_lock(&adapters_lock);
	if (--adapter->ports == 0) {
		LIST_REMOVE(adapter, link);
		close_adapter(adapter);
		free(adapter);
	}
	pthread_mutex_unlock(&adapters_lock);
}

void
mx_adapter_walk(void (*visit)(struct mx_adapter *adapter, void *arg), void *arg)
{
	struct mx_adapter *adapter;

	pthread_mutex_lock(&adapters_lock);
	LIST_FOREACH(adapter, &adapters, link)
		visit(adapter, arg);
	pthread_mutex_unlock(&adapters_lock);
}
