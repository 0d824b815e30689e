/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapters, the contexts open on them, and the one lock that guards the whole model. */

#ifndef MLXSIM_DEVICE_H
#define MLXSIM_DEVICE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "fault/state.h"
#include "fds.h"
#include "mlxsim.h"
#include "setup/config.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct command;
struct context;
struct method;
struct nic;
struct object;
struct packet;
struct write_command;

/* What differs between generations of adapter. */
struct family {
	const struct method *methods; /* beyond those of verbs.c, or in their place */
	const struct write_command *commands; /* beyond those of verbs.c; may be NULL */
	/* These complete a common command, whose core reply is filled in already. */
	int (*get_context)(struct command *command);
	int (*query_device)(struct command *command);
	int (*alloc_pd)(struct command *command, uint32_t number);
	/* Optional. Undoes get_context, once the context has no objects left. */
	void (*put_context)(struct context *context);
	/* Optional. Any object is about to go. */
	void (*put_object)(struct object *object);
	/* Optional. The program has mapped a part of the device node. */
	void (*mapped)(struct context *context, void *addr, uint64_t offset);
	/* Executes the send work that is due. */
	void (*transmit)(struct nic *nic);
	void (*receive)(struct nic *nic, const struct packet *packet);
	/* Writes the completions that a pass has left outstanding. */
	void (*complete)(struct nic *nic);
	/* For faults. The last two take only what the first accepts. */
	bool (*is_queue)(const struct object *object, enum side side);
	bool (*is_ready)(const struct object *queue);
	void (*fail_queue)(struct object *queue);
};

extern const struct family mlx4_family, mlx5_family;

struct nic {
	unsigned int index;
	char name[16];
	const struct nic_config *config;
	const struct family *family;
	struct mlxsim_counters counters;
	LIST_HEAD(, object) objects; /* newest first */
	bool removed; /* and this process has noticed */
	bool hold_next; /* The next frame on a shared ring has its completion withheld... */
	unsigned int hold_round; /* ...until this changes. */
	struct fault_state faults;
	unsigned int bond_turn; /* how many QPs an mlx4 bond has given a port */
};

/* A source's hold on a channel.h descriptor. It outlasts the program's. Zeroed, it is detached. */
struct channel {
	struct hold *hold;
};

#define MAX_ASYNC_CHANNELS 16

/* One open device node. It lasts until the process has closed every descriptor for it. */
struct context {
	LIST_ENTRY(context) link;
	struct nic *nic;
	int fd; /* a memfd, so that any process that holds it can map the doorbell pages */
	struct file_id file;
	/* For asynchronous events: the opener's, then one for each ibv_import_device(). */
	struct channel events[MAX_ASYNC_CHANNELS];
	bool ready; /* GET_CONTEXT has run */
	bool devx;
	uint8_t cqe_version;
	bool raw; /* its creator had CAP_NET_RAW */
	uint32_t next_handle;
	void *family_state;
};

struct sim {
	struct config config;
	char root[PATH_MAX]; /* the launcher's folder */
	uint64_t user_namespace; /* the launcher's */
	bool trace;
	struct nic nics[MAX_NICS];
	LIST_HEAD(, context) contexts;
	unsigned int reaped;
};

extern struct sim sim;

static inline bool
nic_has_port(const struct nic *nic, uint64_t port)
{
	return port >= 1 && port <= nic->config->port_count;
}

static inline bool
nic_has_verbs_port(const struct nic *nic, uint64_t port)
{
	return port >= 1 && port <= nic_verbs_ports(nic->config);
}

/* Reads the configuration, once. Other libraries' constructors can call in before ours has run. */
void sim_init(void);
void sim_lock(void);
void sim_unlock(void);
bool sim_lock_is_wanted(void);
/* Whether a libc call may concern the model: a context is open, and the model is not the caller. */
bool sim_is_watching(void);

/* These take the lock themselves, and return the descriptor or 0, or a negative errno. */
int context_open(struct nic *nic, int flags);
int context_close(int fd);
struct context *context_find(int fd);
/* Sizes the device node and maps a part of it, both in pages. Returns NULL and sets errno if not.
 */
void *context_map(const struct context *context, size_t node_pages, size_t first, size_t count);

bool caller_is_capable(unsigned int capability);

#endif
