/* SPDX-License-Identifier: BSD-3-Clause */

#include "lifecycle.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/engine/engine.h"
#include "device/fault/fault.h"
#include "device/mlx4/family.h"
#include "device/mlx5/family.h"
#include "device/wire/wire.h"
#include "front_end.h"
#include "preload/mlx4/family.h"
#include "preload/mlx5/family.h"
#include "preload/netdev/netdev.h"
#include "preload/process/caller.h"
#include "preload/sysfs/sysfs.h"
#include "preload/uverbs/events.h"
#include "setup/shared.h"

static const struct {
	const struct family *device;
	const struct ib_family *kernel;
} families[] = {
	[FAMILY_MLX4] = {&mlx4_family, &mlx4_ib},
	[FAMILY_MLX5] = {&mlx5_family, &mlx5_ib},
};

static unsigned int reaped;

/*
 * Orders the start and the end of the device thread, during which the model's lock must be free.
 * Take this mutex before the model's lock.
 */
static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;

/* With no context left, the model holds none of the process's descriptors. */
static void
close_descriptors(void)
{
	wire_close();
	events_stop();
	netdev_close();
}

static void
before_fork(void)
{
	pthread_mutex_lock(&lifecycle);
	sim_lock();
}

static void
after_fork(void)
{
	sim_unlock();
	pthread_mutex_unlock(&lifecycle);
}

/* The parent keeps its contexts and objects. The child starts with none, and may open its own. */
static void
after_fork_in_child(void)
{
	struct context *context;

	LIST_FOREACH(context, &sim.contexts, link)
		events_close(context);
	LIST_INIT(&sim.contexts);
	for (unsigned int i = 0; i < MAX_NICS; i++) {
		objects_abandon(&sim.nics[i]);
		sim.nics[i].faults.delayed_count = 0;
	}
	context_count = 0;
	sim_forget_waiters();
	close_descriptors();
	after_fork();
}

static void
init_once(void)
{
	const char *error = config_from_environment(&sim.config);
	const char *root = getenv(ENV_ROOT);
	const char *user_namespace = getenv(ENV_USER_NAMESPACE);

	sim.front_end = &preload_front_end;
	if (error == NULL && root == NULL)
		error = ENV_ROOT " is missing from the environment";
	if (error == NULL) {
		sysfs_attach(root);
		/*
		 * The mapping fails for a program of another user, which then keeps a private copy
		 * of the state.
		 */
		shared_map(root, false);
		error = faults_init();
	}
	if (error != NULL) {
		dprintf(STDERR_FILENO, "mlxsim: no adapters: %s; start the program with mlxsim\n",
			error);
		sim.config.nic_count = 0;
	}
	if (user_namespace != NULL)
		caller_set_initial_namespace(strtoull(user_namespace, NULL, 10));
	sim.trace = trace_is_wanted();
	for (unsigned int i = 0; i < sim.config.nic_count; i++)
		nic_init(i, families[sim.config.nics[i].model->family].device);
	engine_init();
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

__attribute__((constructor)) void
sim_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_once);
}

int
context_open(struct nic *nic, int flags)
{
	struct node *node = calloc(1, sizeof(*node));
	int fd, ret;

	if (node == NULL)
		return -ENOMEM;
	fd = memfd_create("mlxsim-uverbs", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd < 0) {
		ret = -errno;
		goto free_node;
	}
	node->context.nic = nic;
	node->ib = families[nic->config->model->family].kernel;
	node->fd = fd;
	node->file = file_id_of(fd);

	pthread_mutex_lock(&lifecycle);
	ret = context_count == 0 ? engine_start() : 0;
	if (ret == 0) {
		sim_lock();
		LIST_INSERT_HEAD(&sim.contexts, &node->context, link);
		context_count++;
		sim_unlock();
	}
	pthread_mutex_unlock(&lifecycle);
	if (ret == 0)
		return fd;

	close(fd);
free_node:
	free(node);
	return ret;
}

int
context_close(int fd)
{
	struct context *context;
	int ret;

	pthread_mutex_lock(&lifecycle);
	sim_lock();
	context = context_find(fd);
	ret = close(fd) < 0 ? -errno : 0;
	if (context != NULL && node_of(context)->fd == fd)
		node_of(context)->fd = file_find_fd(node_of(context)->file, fd);
	if (context != NULL && node_of(context)->fd >= 0)
		context = NULL; /* A duplicate of the descriptor keeps the node open. */
	if (context != NULL) {
		reaped += objects_reap(context);
		if (context->ready)
			ib_of(context)->put_context(context);
		events_close(context);
		LIST_REMOVE(context, link);
		if (--context_count == 0)
			close_descriptors();
	}
	sim_unlock();
	if (context != NULL && context_count == 0)
		engine_stop();
	pthread_mutex_unlock(&lifecycle);
	free(node_of(context));
	return ret;
}

unsigned int
contexts_reaped(void)
{
	return reaped;
}
