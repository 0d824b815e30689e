/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs for a DevX event channel. */

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "devx.h"

#define MAX_TYPES 32

static struct mlx5dv_devx_event_channel *channel;

/* channel FLAGS */
static void
open_channel(char **arguments)
{
	channel = mlx5dv_devx_create_event_channel(rig.context, number(arguments[0]));
	require(channel != NULL && fcntl(channel->fd, F_SETFL, O_NONBLOCK) == 0,
		"making a channel");
}

/* subscribe PART TYPE,...: the cookie is the part's index. "none" stands for no object. */
static void
subscribe(char **arguments)
{
	const struct part *part =
		strcmp(arguments[0], "none") != 0 ? part_named(arguments[0]) : NULL;
	uint16_t types[MAX_TYPES];
	unsigned int count = 0;

	while (arguments[1] != NULL) {
		require(count < MAX_TYPES, "room for a type");
		types[count++] = number(strsep(&arguments[1], ","));
	}
	printf("{\"event\": \"subscribe\", \"errno\": %d}\n",
	       mlx5dv_devx_subscribe_devx_event(channel, part != NULL ? part->object : NULL,
						count * sizeof(types[0]), types,
						part != NULL ? part - rig.parts : 0));
}

/* arm CQ SEQUENCE SOLICITED: patches for "arm" change the doorbell, for "request" the record. */
static void
arm(char **arguments)
{
	const struct part *cq = part_named(arguments[0]);
	const uint32_t request = number(arguments[1]) << 28 | cq->index |
				 (number(arguments[2]) ? MLX5_CQ_DB_REQ_NOT_SOL : 0);
	uint64_t doorbell = htobe64((uint64_t)request << 32 | cq->number);
	__be32 word = htobe32(request);

	apply_patches("arm", (uint8_t *)&doorbell);
	apply_patches("request", (uint8_t *)&word);
	cq->record[1] = word;
	__atomic_store_n((uint64_t *)((uint8_t *)rig.uar->base_addr + MLX5_CQ_DOORBELL), doorbell,
			 __ATOMIC_RELEASE);
}

/*
 * Prints one line with the parts and sizes of all unread events. With data, each must name its part
 * there too, and a queue's also shows its type and the queue's.
 */
static void
events(char **arguments)
{
	uint64_t event[16];
	ssize_t size;

	(void)arguments;
	printf("{\"event\": \"events\", \"parts\": \"");
	while ((size = mlx5dv_devx_get_event(channel, (void *)event, sizeof(event))) > 0) {
		const struct part *part = &rig.parts[event[0] % PARTS];
		const uint8_t *eqe = (const uint8_t *)&event[1];

		require(size == sizeof(event[0]) || get(eqe, 56 * 8, 32) == part->number, "an EQE");
		printf("%s:%zd", part->name, size);
		if (size > (ssize_t)sizeof(event[0]) && eqe[1] != 0)
			printf(":%#x:%u", eqe[1], eqe[52]);
		putchar(' ');
	}
	require(errno == EAGAIN, "reading events");
	puts("\"}");
}

const struct verb event_verbs[] = {
	{"channel", 1, open_channel},
	{"subscribe", 2, subscribe},
	{"arm", 3, arm},
	{"events", 0, events},
	{NULL, 0, NULL},
};
