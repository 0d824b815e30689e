/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that arm CQs and read events. */

#include "cx3.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "async.h"

#define CQ_DOORBELL 0x20

/* Later CQs use it. */
static void
create_channel(char **arguments)
{
	(void)arguments;
	rig.channel = ibv_create_comp_channel(rig.context);
	require(rig.channel != NULL && fcntl(rig.channel->fd, F_SETFL, O_NONBLOCK) == 0,
		"creating a channel");
}

static void
destroy_channel(char **arguments)
{
	(void)arguments;
	report("close_channel", ibv_destroy_comp_channel(rig.channel));
}

/* arm tx|rx SOLICITED_ONLY */
static void
arm(char **arguments)
{
	require(ibv_req_notify_cq(cq_named(arguments[0]), number(arguments[1]) != 0) == 0,
		"arming");
}

/* arm_record tx|rx WORD */
static void
write_record(char **arguments)
{
	*expose_cq(arguments[0]).arm_db = htobe32(number(arguments[1]));
}

/* arm_doorbell tx|rx WORD INDEX: the CQ's number is added to the word. */
static void
write_doorbell(char **arguments)
{
	const struct mlx4dv_cq cq = expose_cq(arguments[0]);

	*(volatile uint64_t *)((uint8_t *)cq.cq_uar + CQ_DOORBELL) =
		htobe64((number(arguments[1]) + cq.cqn) << 32 | number(arguments[2]));
}

/* Reads and acknowledges all that there are. */
static void
read_events(char **arguments)
{
	const int ready = poll(&(struct pollfd){rig.channel->fd, POLLIN, 0}, 1, 0);
	unsigned int count = 0;
	struct ibv_cq *cq;
	void *unused;

	(void)arguments;
	printf("{\"event\": \"events\", \"cqs\": \"");
	while (ibv_get_cq_event(rig.channel, &cq, &unused) == 0) {
		printf("%s%s", count++ > 0 ? " " : "", cq == rig.tx_cq ? "tx" : "rx");
		ibv_ack_cq_events(cq, 1);
	}
	require(errno == EAGAIN && ready == (count > 0), "agreement of poll() and read()");
	puts("\"}");
}

static unsigned int
slot_of_qp(const void *qp)
{
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (rig.qps[slot] == qp)
			return slot;
	give_up("finding the QP of an event");
}

/* async LIMIT */
static void
read_async_events(char **arguments)
{
	print_async_events(rig.context, number(arguments[0]), slot_of_qp);
}

static void
count_descriptors(char **arguments)
{
	DIR *folder = opendir("/proc/self/fd");
	unsigned int count = 0;

	(void)arguments;
	require(folder != NULL, "listing the descriptors");
	while (readdir(folder) != NULL)
		count++;
	closedir(folder);
	printf("{\"event\": \"descriptors\", \"count\": %u}\n", count);
}

const struct verb event_verbs[] = {
	{"channel", 0, create_channel},
	{"close_channel", 0, destroy_channel},
	{"arm", 2, arm},
	{"arm_record", 2, write_record},
	{"arm_doorbell", 3, write_doorbell},
	{"events", 0, read_events},
	{"async", 1, read_async_events},
	{"descriptors", 0, count_descriptors},
	{NULL, 0, NULL},
};
