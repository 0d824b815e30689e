/* SPDX-License-Identifier: BSD-3-Clause */

#include "route.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void
route_begin(struct route_message *message, uint16_t type, uint16_t flags)
{
	*message = (struct route_message){
		.header.nlmsg_len = NLMSG_HDRLEN,
		.header.nlmsg_type = type,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags,
	};
}

void *
route_append(struct route_message *message, const void *data, size_t length)
{
	char *at = (char *)message + message->header.nlmsg_len;

	message->header.nlmsg_len += NLMSG_ALIGN(length);
	return memcpy(at, data, length);
}

struct rtattr *
route_open(struct route_message *message, uint16_t type)
{
	return route_append(message, &(struct rtattr){.rta_type = type}, sizeof(struct rtattr));
}

void
route_close(struct route_message *message, struct rtattr *attribute)
{
	attribute->rta_len = (char *)message + message->header.nlmsg_len - (char *)attribute;
}

void
route_add(struct route_message *message, uint16_t type, const void *data, size_t length)
{
	route_open(message, type)->rta_len = RTA_LENGTH(length);
	route_append(message, data, length);
}

int
route_send(const struct route_message *message)
{
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	struct {
		struct nlmsghdr header;
		struct nlmsgerr body;
	} answer = {0};

	if (fd < 0)
		return -errno;
	if (send(fd, message, message->header.nlmsg_len, 0) < 0 ||
	    recv(fd, &answer, sizeof(answer), 0) < 0)
		answer.body.error = -errno;
	close(fd);
	return answer.body.error;
}
