/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A channel is a datagram socket that is connected to itself, and whose name says its kind. So the
 * model keeps no state for a channel until a source attaches, and need not see the program close
 * it.
 */

#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "device/core/rules.h"
#include "fds.h"

#define NAME_PREFIX "mlxsim-channel-"

/*
 * All sources on one channel share one descriptor, since each counts against the program's limit.
 */
struct reference {
	LIST_ENTRY(reference) link;
	struct file_id file;
	int fd;
	unsigned int users;
};

static LIST_HEAD(, reference) references;

/* The name is abstract, and the socket's inode makes it unique. */
static int
connect_to_itself(int fd, unsigned int kind)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const int room = INT_MAX / 2; /* as much as the kernel allows */
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -errno;
	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, NAME_PREFIX "%u-%llu", kind,
		 (unsigned long long)status.st_ino);
	if (setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &room, sizeof(room)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -errno;
	return 0;
}

int
channel_open(unsigned int kind)
{
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const int ret = fd < 0 ? -errno : connect_to_itself(fd, kind);

	if (ret == 0)
		return fd;
	if (fd >= 0)
		close(fd);
	return refuse(-ret, "cannot make an event channel: %s", strerror(-ret));
}

/* Returns NULL and sets errno on failure. */
static struct reference *
reference_to(int fd)
{
	const struct file_id file = file_id_of(fd);
	struct reference *reference;

	LIST_FOREACH(reference, &references, link)
		if (file_id_equals(reference->file, file))
			return reference;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return NULL;
	reference = must_realloc(NULL, sizeof(*reference));
	*reference = (struct reference){.file = file, .fd = fd};
	LIST_INSERT_HEAD(&references, reference, link);
	return reference;
}

int
channel_attach(struct channel *channel, int fd)
{
	struct sockaddr_un address = {0};
	socklen_t size = sizeof(address) - 1;

	if (getsockname(fd, (struct sockaddr *)&address, &size) < 0 ||
	    strncmp(address.sun_path + 1, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
		return refuse(EBADF, "descriptor %d is no event channel", fd);
	channel->reference = reference_to(fd);
	if (channel->reference == NULL)
		return refuse(errno, "cannot hold an event channel");
	channel->reference->users++;
	return (int)strtol(address.sun_path + 1 + strlen(NAME_PREFIX), NULL, 10);
}

void
channel_detach(struct channel *channel)
{
	struct reference *reference = channel->reference;

	channel->reference = NULL;
	if (reference == NULL || --reference->users > 0)
		return;
	LIST_REMOVE(reference, link);
	close(reference->fd);
	free(reference);
}

bool
channel_is_read(const struct channel *channel)
{
	return channel->reference != NULL &&
	       file_find_fd(channel->reference->file, channel->reference->fd) >= 0;
}

bool
channel_post(const struct channel *channel, const void *event, size_t size)
{
	return channel->reference != NULL &&
	       send(channel->reference->fd, event, size, MSG_DONTWAIT) >= 0;
}

unsigned int
channel_retract(const struct channel *channel, const void *event, size_t size)
{
	struct unread {
		ssize_t size;
		uint8_t data[MAX_EVENT_SIZE];
	} *kept = NULL, next;
	unsigned int kept_count = 0, count = 0;

	while (channel->reference != NULL &&
	       (next.size = recv(channel->reference->fd, next.data, sizeof(next.data),
				 MSG_DONTWAIT)) >= 0) {
		if ((size_t)next.size == size && memcmp(next.data, event, size) == 0) {
			count++;
			continue;
		}
		kept = must_realloc(kept, (kept_count + 1) * sizeof(*kept));
		kept[kept_count++] = next;
	}
	for (unsigned int i = 0; i < kept_count; i++)
		channel_post(channel, kept[i].data, kept[i].size);
	free(kept);
	return count;
}
