/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapters, their users, and the lock that guards the whole model.
 *
 * The lock is held during a pass, a uverbs call, a control call, an unmapping, a trapped doorbell
 * and fork(). Only preload/entry/, the device thread and mlx4's doorbell trap take it. The state
 * that processes share (setup/shared.h) is atomic, so ethtool calls need no lock. A program writes
 * rings and doorbells without one, as it would on an adapter.
 */

#ifndef MLXSIM_DEVICE_CORE_SIM_H
#define MLXSIM_DEVICE_CORE_SIM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/index.h"
#include "fault_state.h"
#include "front_end.h"
#include "mlxsim.h"
#include "setup/config.h"

#define COMPLETION_VECTORS 8

struct nic;
struct object;
struct packet;

/* What differs between the devices of the two families. */
struct family {
	/* Executes the send work that is due. */
	void (*transmit)(struct nic *nic);
	void (*receive)(struct nic *nic, const struct packet *packet);
	/* Optional. Takes a finished frame, with its WQE's metadata, in place of wire_send(). */
	void (*steer_sent)(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length,
			   uint32_t metadata);
	/* Writes the completions that a pass has left outstanding. */
	void (*complete)(struct nic *nic);
	/* For faults. is_ready() and fail_queue() take only an object that is_queue() accepts. */
	bool (*is_queue)(const struct object *object, enum side side);
	bool (*is_ready)(const struct object *queue);
	void (*fail_queue)(struct object *queue);
};

/*
 * One user of an adapter: the kernel, or a program that has opened the adapter. To firmware, a
 * context is a uid. A context owns objects, and object_by_number() says which ones it may name.
 */
struct context {
	LIST_ENTRY(context) link;
	struct nic *nic;
	bool ready; /* The front end has finished setting up the context and its family_state. */
	bool raw; /* The context may send raw frames, as its creator had CAP_NET_RAW. */
	uint32_t next_handle;
	LIST_HEAD(, object) objects; /* newest first */
	struct index handles;
	void *family_state; /* mlx4: its struct uar; mlx5: the page that shows the clock */
};

struct nic {
	unsigned int index;
	char name[16];
	const struct nic_config *config;
	const struct family *family;
	struct mlxsim_counters counters;
	LIST_HEAD(, object) objects; /* newest first */
	unsigned int object_count;
	struct context kernel; /* uid 0, which is not among sim.contexts */
	bool removed; /* The adapter has been removed, and this process has noticed. */
	bool hold_next; /* Withhold the completion of the next frame on a shared ring. */
	/* A change of this number releases the completions that hold_next withheld. */
	unsigned int hold_round;
	struct fault_state faults;
	unsigned int bond_turn; /* counts the QPs of an mlx4 bond, which get its ports in turn */
	unsigned int loopback_users; /* While it has some, the kernel keeps local loopback on. */
	const struct object *sender; /* the mlx5 SQ whose WQEs are being run, or NULL */
};

struct sim {
	struct config config;
	const struct front_end *front_end;
	bool trace;
	struct nic nics[MAX_NICS];
	LIST_HEAD(, context) contexts;
	mlxsim_watcher *watcher;
};

extern struct sim sim;

static inline bool
nic_has_port(const struct nic *nic, uint64_t port)
{
	return port >= 1 && port <= nic->config->port_count;
}

static inline bool
context_is_kernel(const struct context *context)
{
	return context == &context->nic->kernel;
}

/* Whether the environment asks for a report of each refusal. */
bool trace_is_wanted(void);
/* Sets up an adapter of sim.config. */
void nic_init(unsigned int index, const struct family *family);

void sim_lock(void);
void sim_unlock(void);
/* Whether another thread waits for the lock. */
bool sim_lock_is_wanted(void);
/* Whether the calling thread holds the lock. */
bool sim_lock_is_held(void);
/* For the child of a fork(), which has none of the threads that were waiting. */
void sim_forget_waiters(void);

#endif
