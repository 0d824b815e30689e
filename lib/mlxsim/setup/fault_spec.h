/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses the argument of --fault, for both the launcher and the library. */

#ifndef MLXSIM_SETUP_FAULT_SPEC_H
#define MLXSIM_SETUP_FAULT_SPEC_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_FAULTS 64
#define UNSET UINT64_MAX /* a key that was not given */
#define SEED_FORMAT "mlxsim: faults use --seed %" PRIu64 "\n"

struct config;

enum fault_kind {
	FAULT_COMMAND,
	FAULT_RX_ERROR,
	FAULT_TX_ERROR,
	FAULT_RX_QUEUE_ERROR,
	FAULT_TX_QUEUE_ERROR,
	FAULT_DELAY,
	FAULT_REORDER,
	FAULT_CORRUPT,
	FAULT_STALL,
	FAULT_LINK_FLAP,
	FAULT_REMOVE,
	FAULT_KINDS,
};

enum trigger {
	ON_PASS,
	ON_FRAME,
	ON_COMMAND,
};

enum command_class {
	COMMAND_REGISTRATION,
	COMMAND_CREATE,
	COMMAND_MODIFY,
	COMMAND_QUERY,
	COMMAND_DESTROY,
};

enum side {
	SIDE_RX,
	SIDE_TX,
};

enum cqe_part {
	PART_BYTES,
	PART_LENGTH,
	PART_COUNT,
	PART_INDEX,
	PART_OPCODE,
	PART_FORMAT,
	PART_OWNER,
	PART_QUEUE,
	PART_STRIDES,
	PART_ANY,
};

/* Every key is a number, so that one table can describe them all. */
struct fault_spec {
	enum fault_kind kind;
	uint64_t nic, at, count, every, rate, queue;
	uint64_t only, spare_destroys, error, status;
	uint64_t syndrome, compressed;
	uint64_t field, value, side;
	uint64_t on, passes, ms, port;
};

/* Both return NULL, or what is wrong with the text. */
const char *fault_parse(struct fault_spec *spec, const char *text, const struct config *config);
const char *seed_parse(uint64_t *seed, const char *text);
const char *fault_name(enum fault_kind kind);
const char *cqe_part_name(enum cqe_part part);
const char *command_class_name(enum command_class class);

#endif
