/* SPDX-License-Identifier: BSD-3-Clause */

/* Requests to the kernel's rtnetlink. */

#ifndef MLXSIM_SETUP_ROUTE_H
#define MLXSIM_SETUP_ROUTE_H

#include <linux/rtnetlink.h>
#include <stddef.h>
#include <stdint.h>

struct route_message {
	struct nlmsghdr header;
	char body[512];
};

void route_begin(struct route_message *message, uint16_t type, uint16_t flags);
void *route_append(struct route_message *message, const void *data, size_t length);
void route_add(struct route_message *message, uint16_t type, const void *data, size_t length);
/* Attributes that are added between these two calls are nested in the opened attribute. */
struct rtattr *route_open(struct route_message *message, uint16_t type);
void route_close(struct route_message *message, struct rtattr *attribute);
/* Returns the kernel's answer: 0 or a negative errno. */
int route_send(const struct route_message *message);

#endif
