/* SPDX-License-Identifier: BSD-3-Clause */

#include "channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define HEADER_SIZE offsetof(struct message, bytes)

bool
write_all(int fd, const void *bytes, size_t length)
{
	while (length > 0) {
		const ssize_t written = write(fd, bytes, length);

		if (written >= 0) {
			bytes = (const char *)bytes + written;
			length -= written;
		} else if (errno == EAGAIN) {
			/* Another program has made a shared terminal or pipe non-blocking. */
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

static bool
read_all(int fd, void *bytes, size_t length)
{
	while (length > 0) {
		const ssize_t got = read(fd, bytes, length);

		if (got > 0) {
			bytes = (char *)bytes + got;
			length -= got;
		} else if (got == 0 || errno != EINTR) {
			return false;
		}
	}
	return true;
}

bool
channel_send(int fd, enum message_kind kind, int value, const void *bytes, size_t length)
{
	struct message message;

	message.kind = kind;
	message.value = value;
	message.length = length;
	if (length > 0)
		memcpy(message.bytes, bytes, length);
	return write_all(fd, &message, HEADER_SIZE + length);
}

bool
channel_receive(int fd, struct message *message)
{
	return read_all(fd, message, HEADER_SIZE) && message->length <= sizeof(message->bytes) &&
	       read_all(fd, message->bytes, message->length);
}
