/* SPDX-License-Identifier: BSD-3-Clause */

/* The secondary process: this program again, which runs an errand for each byte on its stdin. */

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_memzone.h>

#include "support/cases.h"
#include "walk.h"

static pid_t pid;
static int channel;

CASE(serve)
{
	const struct rte_memzone *zone = rte_memzone_lookup(ERRAND_ZONE);
	char byte = 0;

	CHECK(zone != NULL);
	errand = zone->addr;
	history_start(strtoull(case_argument, NULL, 0));
	while (write(STDIN_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1)
		errand_run();
	history_finish();
}

static void
await_secondary(void)
{
	char byte;

	EXPECT(read(channel, &byte, 1) == 1, "the secondary has died");
}

void
errand_do(enum process process)
{
	if (process == PRIMARY) {
		errand_run();
		return;
	}
	CHECK_EQ(write(channel, "", 1), 1);
	await_secondary();
}

enum process
any_process(void)
{
	return walk.has_secondary && one_in(2) ? SECONDARY : PRIMARY;
}

static void
join(void)
{
	char shell[] = "sh", option[] = "-c";
	char *command[] = {shell, option, getenv("MLXRING_SECONDARY"), NULL};
	posix_spawn_file_actions_t actions;
	int ends[2];

	EXPECT(command[2] != NULL, "set MLXRING_SECONDARY to the command of the secondary process");
	note("a secondary attaches");
	CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	CHECK_EQ(posix_spawn_file_actions_init(&actions), 0);
	CHECK_EQ(posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO), 0);
	CHECK_EQ(posix_spawnp(&pid, command[0], &actions, NULL, command, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	channel = ends[0];
	await_secondary();
	walk.has_secondary = true;
	tally("secondaries");
}

/* Nobody else could run the callbacks of its external buffers, so their queues stop first. */
void
secondary_leave(void)
{
	int status;

	FOR_EACH_PORT(port)
		for (uint16_t i = 0; i < QUEUES; i++)
			if (port->txqs[i].running && port->txqs[i].user == SECONDARY)
				txq_stop(port, i, NO_COMMAND);
	for (unsigned int round = 0;
	     __atomic_load_n(&errand->external_buffers[SECONDARY], __ATOMIC_ACQUIRE) != 0; round++)
		be_patient(round, "the secondary to free its external buffers");
	note("the secondary leaves");
	close(channel);
	CHECK_EQ(waitpid(pid, &status, 0), pid);
	expect_equal(status, 0, "the secondary's wait status");
	walk.has_secondary = false;
}

void
step_secondary(struct port *port __rte_unused)
{
	if (walk.has_secondary)
		secondary_leave();
	else
		join();
}

void
step_look(struct port *port)
{
	struct rte_eth_stats stats;

	if (!walk.has_secondary)
		return;
	note("the secondary looks at %c", port->name);
	errand->kind = LOOK;
	errand->port = port->id;
	errand_do(SECONDARY);
	CHECK_EQ(rte_eth_stats_get(port->id, &stats), 0);
	EXPECT(memcmp(&stats, &errand->stats, sizeof(stats)) == 0,
	       "the secondary has read other statistics");
}
