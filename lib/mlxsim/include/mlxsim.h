/* SPDX-License-Identifier: BSD-3-Clause */

/* How a test or a benchmark steps and observes the model that it runs on. */

#ifndef MLXSIM_H
#define MLXSIM_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Totals for one adapter since the process started. */
struct mlxsim_counters {
	uint64_t tx_frames;
	uint64_t tx_bytes;
	uint64_t tx_inlined; /* frames with at least one byte inside the WQE */
	uint64_t tx_send_wqes;
	uint64_t tx_empw_wqes;
	uint64_t tx_errors; /* error completions */
	uint64_t rx_frames;
	uint64_t rx_bytes;
	uint64_t rx_compressed; /* frames reported by a mini CQE */
	uint64_t rx_errors; /* error completions */
	uint64_t rx_no_buffer; /* dropped: the receive ring was empty */
	uint64_t rx_no_rule; /* dropped: no rule led to a ready queue */
	uint64_t doorbells;
	uint64_t dma_reads;
	uint64_t dma_read_bytes;
	uint64_t dma_writes;
	uint64_t dma_write_bytes;
	uint64_t tx_link_down; /* dropped: a netdev at either end of the cable was down */
	uint64_t rx_over_mtu; /* dropped: longer than the netdev's MTU allows */
	uint64_t rx_blocks; /* compressed blocks */
	uint64_t rx_reordered; /* completions that overtook an older WQE of a shared ring */
	uint64_t tx_no_rule; /* dropped: in switchdev mode, no rule led from the SQ to the cable */
	uint64_t rx_bad_fcs; /* dropped: the FCS was wrong */
	uint64_t tx_waits; /* WAIT WQEs whose time has come */
};

/*
 * Totals for one adapter since the process started. Together with struct mlxsim_counters, they
 * account for every frame:
 *   offered = rx_frames + rx_no_buffer + rx_no_rule + rx_over_mtu + rx_bad_fcs
 *             + rx_failed + rx_lost
 *   posted  = tx_frames + tx_link_down + tx_no_rule + tx_failed + tx_discarded
 * The sums hold once no completion or send is waiting. A frame that several rules deliver counts
 * once for each. A large send counts as one in tx_failed and tx_discarded, and as its segments
 * otherwise. rx_frames includes frames whose completions the program then threw away.
 */
struct mlxsim_fault_counters {
	uint64_t commands; /* all uverbs calls, failed or not, whether or not a fault is set */
	uint64_t registrations; /* the commands that register memory */
	uint64_t injected; /* the sum of the next nine */
	uint64_t failed_commands;
	uint64_t error_completions; /* without the flushes that follow */
	uint64_t queue_errors;
	uint64_t delays;
	uint64_t reordered;
	uint64_t corrupted;
	uint64_t stalls;
	uint64_t link_flaps;
	uint64_t removals;
	uint64_t rx_failed; /* dropped: the frame took a WQE, and got an error completion */
	/* dropped: the adapter was stalled, or about to lose its link or be removed. */
	uint64_t rx_lost;
	uint64_t tx_failed; /* dropped: the frame's WQE failed, or was flushed */
	/* dropped: the frame was unsent when its queue was reset or destroyed. */
	uint64_t tx_discarded;
};

enum mlxsim_region_kind {
	MLXSIM_CQ,
	MLXSIM_SQ,
	MLXSIM_RQ,
	MLXSIM_DOORBELL_RECORD,
	MLXSIM_UMEM,
	MLXSIM_MR,
	MLXSIM_SRQ,
};

/* Process memory that the device can reach. */
struct mlxsim_region {
	enum mlxsim_region_kind kind;
	unsigned int nic;
	void *addr; /* NULL for a part of a dma-buf that the program has not mapped */
	size_t length;
};

/* Learns of a CQE, or of a part of a frame, that the device has just written. */
typedef void mlxsim_watcher(void *address, size_t length, bool completion);

struct mlxsim_control {
	/* Whether the device works only inside step(). */
	bool (*is_stepped)(void);
	/*
	 * Does all the work that is due, on every adapter. Returns the number of frames moved. Do
	 * not call it while another thread is posting sends.
	 */
	unsigned int (*step)(void);
	/*
	 * Queues a frame of 14 to 16,384 bytes, without FCS, as if from the cable. Returns 0 or a
	 * negative errno.
	 */
	int (*inject)(unsigned int nic, const void *frame, size_t length);
	/* Returns 0, or -ENODEV past the last adapter. */
	int (*counters)(unsigned int nic, struct mlxsim_counters *counters);
	/* Fills in at most max regions, and returns how many there are. */
	unsigned int (*regions)(struct mlxsim_region *regions, unsigned int max);
	/* Live contexts and objects, plus objects that were left for a closing context to reap. */
	unsigned int (*objects)(void);
	/*
	 * With true, the next frame that takes a WQE of a shared ring is written, but its
	 * completion is withheld while later completions go on. With false, the next pass writes
	 * every withheld completion. Each call with true withholds one more. Resetting or
	 * destroying a queue writes that queue's withheld completions at once. Returns 0, or
	 * -ENODEV past the last adapter.
	 */
	int (*hold)(unsigned int nic, bool hold);
	/* Like inject(), which uses port 1. Returns -ENODEV for a port that the adapter lacks. */
	int (*inject_port)(unsigned int nic, unsigned int port, const void *frame, size_t length);
	/*
	 * These two act for every process under this mlxsim, and need CAP_NET_ADMIN. They return 0
	 * or a negative errno: -ENODEV for a port or an adapter that is not there.
	 */
	int (*set_cable)(unsigned int nic, unsigned int port, bool plugged);
	int (*remove_adapter)(unsigned int nic);
	/*
	 * Adds a fault for this process, in the syntax of --fault. The fault counts its chances
	 * from now. Returns 0, or -EINVAL after printing what is wrong.
	 */
	int (*fault)(const char *spec);
	/*
	 * Removes every fault, and ends stalls, delays and flaps. Completions that a fault has
	 * withheld come at the next pass. Queues in error stay so.
	 */
	void (*clear_faults)(void);
	/* Returns 0, or -ENODEV past the last adapter. */
	int (*fault_counters)(unsigned int nic, struct mlxsim_fault_counters *counters);
	/* Replaces --seed, for the faults that are added from now on. */
	void (*set_seed)(uint64_t seed);
	/* inject_port() for a frame whose FCS is wrong. Only a port with rx-all passes it on. */
	int (*inject_bad_fcs)(unsigned int nic, unsigned int port, const void *frame,
			      size_t length);
	/* Sets the one watcher of all adapters, or none with NULL. It must not call the model. */
	void (*watch)(mlxsim_watcher *watcher);
	/*
	 * Allocates memory that only devices can reach, as on a GPU, or returns NULL. size is a
	 * multiple of 64 KiB. An access by the CPU breaks the rule cpu-access. If dmabuf is NULL,
	 * ibv_reg_mr() takes the memory by its address, as it takes peer memory. Otherwise only
	 * the dma-buf can be registered, whose descriptor goes there and is the caller's to close.
	 */
	void *(*gpu_alloc)(size_t size, int *dmabuf);
	/* A registration of peer memory goes stale. One of a dma-buf keeps the memory. */
	void (*gpu_free)(void *addr);
	/* Where a program that plays the GPU can reach that byte. Other addresses do not change. */
	void *(*gpu_view)(const void *addr);
	/*
	 * Moves the clocks of all mlx5 adapters on by ns nanoseconds. From the first call on, they
	 * move only so, and timestamps, scheduled sends and rate limits are exact.
	 */
	void (*advance_clock)(uint64_t ns);
};

/* Returns NULL when the process does not run under mlxsim. */
static inline const struct mlxsim_control *
mlxsim_attach(void)
{
	return (const struct mlxsim_control *)dlsym(RTLD_DEFAULT, "mlxsim_control");
}

#endif
