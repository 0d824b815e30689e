/* SPDX-License-Identifier: BSD-3-Clause */

/* Descriptors on which a program waits for events. */

#ifndef MLXSIM_PRELOAD_PROCESS_CHANNEL_H
#define MLXSIM_PRELOAD_PROCESS_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_EVENT_SIZE 128

/* A family numbers its own kinds from CHANNEL_FAMILY. */
enum {
	CHANNEL_COMPLETION,
	CHANNEL_ASYNC,
	CHANNEL_FAMILY,
};

/*
 * The model's reference to a channel, through which one source posts its events. The reference
 * stays valid after the program has closed its descriptor. A zeroed struct is detached.
 */
struct channel {
	struct reference *reference;
};

/* Returns a descriptor for the program, each read of which gives one event; or a negative errno. */
int channel_open(unsigned int kind);
/* Returns the kind with which the program's descriptor was opened, or a negative errno. */
int channel_attach(struct channel *channel, int fd);
void channel_detach(struct channel *channel);
/* Whether the channel is attached, and the program still has a descriptor for it. */
bool channel_is_read(const struct channel *channel);
/*
 * Returns false if the channel is detached, or if the program has left hundreds of events unread.
 */
bool channel_post(const struct channel *channel, const void *event, size_t size);
/* Takes back the unread events that equal this one, and returns their number. */
unsigned int channel_retract(const struct channel *channel, const void *event, size_t size);

#endif
