/* SPDX-License-Identifier: BSD-3-Clause */

/* The control path beside the data path, for ThreadSanitizer. */

/* The names without 64 are the ones that libibverbs calls. */
#undef _FILE_OFFSET_BITS

#include <pthread.h>
#include <sys/stat.h>

#include "rig.h"

static _Atomic bool finished;

/* ThreadSanitizer's versions of these go straight to libc, past the model. */
int
stat(const char *path, struct stat *status)
{
	return ((__typeof__(&stat))dlsym(RTLD_NEXT, "stat"))(path, status);
}

int
fstat(int fd, struct stat *status)
{
	return ((__typeof__(&fstat))dlsym(RTLD_NEXT, "fstat"))(fd, status);
}

/* Reads the first port's statistics, while another port on its adapter comes and goes. */
static void *
control(void *arg)
{
	const struct fixture *other = arg;
	const uint16_t port = rig.ports[0].port;
	struct rte_eth_xstat xstats[256];
	struct rte_eth_link link;

	for (uint64_t round = rig_scaled(100); round > 0; round--) {
		fixture_run(other);
		for (int i = 0; i < 10; i++) {
			CHECK_EQ(stats_of(&rig.ports[0]).ierrors, 0);
			CHECK(rte_eth_xstats_get(port, xstats, RTE_DIM(xstats)) > 0);
			CHECK_EQ(rte_eth_link_get_nowait(port, &link), 0);
			CHECK_EQ(rte_eth_stats_reset(port), 0);
		}
		CHECK_EQ(port_stop(other->port), 0);
	}
	finished = true;
	return NULL;
}

static void *
remove_adapter(void *unused __rte_unused)
{
	CHECK_EQ(model_get()->remove_adapter(rig.nic), 0);
	while (!rte_eth_dev_is_removed(rig.ports[0].port))
		continue;
	finished = true;
	return NULL;
}

CASE(control_calls_run_beside_the_data_path)
{
	struct fixture other;
	pthread_t thread;

	rig_init();
	rig_open();
	other = fixture_probe(0, "mac=02:00:00:00:02:00", rig.rx_pool);
	other.config = rig.ports[0].config;
	CHECK_EQ(pthread_create(&thread, NULL, control, &other), 0);
	do
		rig_pass(8);
	while (!finished);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	CHECK_EQ(port_remove(other.port), 0);
	finished = false;
	CHECK_EQ(pthread_create(&thread, NULL, remove_adapter, NULL), 0);
	do {
		rig_send(8);
		rig_drain();
	} while (!finished);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	rig_close();
}
