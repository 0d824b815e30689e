/* SPDX-License-Identifier: BSD-3-Clause */

/* The BAR: the initialisation segment, the MSI-X table, and the doorbell pages. */

#include <stdalign.h>
#include <string.h>

#include "device/engine/engine.h"
#include "device/mlx5/clock.h"
#include "device/mlx5/queues.h"
#include "function.h"

enum {
	FIRMWARE_MINOR = BYTES(0x00, 2),
	FIRMWARE_MAJOR = BYTES(0x02, 2),
	COMMAND_INTERFACE = BYTES(0x04, 2),
	FIRMWARE_SUBMINOR = BYTES(0x06, 2),
	QUEUE_LOG_SIZE = FIELD(0x17 * 8, 4),
	QUEUE_LOG_STRIDE = FIELD(0x17 * 8 + 4, 4),
	COMMAND_QUEUE = 0x10,
	COMMAND_DOORBELL = 0x18,
	INTERFACE_REVISION = 5,

	CLOCK_PAGE = 0x1000,
	HEALTH_COUNTER = BYTES(0x11, 3),
	REGISTERS_SIZE = 0x20, /* on the first page */

	EQ_ARM = 0x40,
	EQ_UPDATE = 0x48,
};

static bool
lies_in(uint32_t at, unsigned int size, uint32_t start, size_t length)
{
	return at >= start && at - start + size <= length;
}

uint64_t
bar_read(const struct function *function, uint32_t at, unsigned int size)
{
	const uint16_t *version = function->nic->config->model->firmware;
	alignas(uint64_t) uint8_t registers[CLOCK_PAGE_USED] = {0};

	if (function->nic->removed)
		return UINT64_MAX;
	if (lies_in(at, size, 0, REGISTERS_SIZE)) {
		set(registers, FIRMWARE_MAJOR, version[0]);
		set(registers, FIRMWARE_MINOR, version[1]);
		set(registers, FIRMWARE_SUBMINOR, version[2]);
		set(registers, COMMAND_INTERFACE, INTERFACE_REVISION);
		set(registers, QUEUE_LOG_SIZE, 5);
		set(registers, QUEUE_LOG_STRIDE, 6);
		return little_endian(registers + at, size);
	}
	if (lies_in(at, size, CLOCK_PAGE, CLOCK_PAGE_USED)) {
		const uint64_t now = clock_now();

		clock_show(registers, function->nic->config, now);
		/* Linux takes a counter that stands still for dead firmware. */
		set(registers, HEALTH_COUNTER, now / NS_PER_MS);
		return little_endian(registers + (at - CLOCK_PAGE), size);
	}
	if (lies_in(at, size, MSIX_TABLE, sizeof(function->msix_table)))
		return little_endian(function->msix_table + (at - MSIX_TABLE), size);
	return at == MSIX_PENDING ? function->pending : 0;
}

static void
write_doorbell(struct function *function, uint32_t page, unsigned int at, const uint8_t *bytes,
	       unsigned int size)
{
	struct uar *uar = object_by_number(&function->nic->kernel, &uar_class, page);
	uint32_t halves[2] = {function->half_doorbell};
	uint64_t word;

	if (uar == NULL || size % sizeof(uint32_t) != 0 || at % size != 0) {
		rule_broken_by(RULE_BAD_DOORBELL, function->nic,
			       "a write of %u bytes at %#x in page %#x, which is %s", size, at,
			       page, uar == NULL ? "no UAR" : "not a whole word");
		return;
	}
	if (at == EQ_ARM || at == EQ_UPDATE) {
		eq_doorbell(&uar->base, bytes, at == EQ_ARM);
		return;
	}
	/* A processor of 32 bits writes a doorbell in two halves, under a lock. */
	memcpy((uint8_t *)halves + at % sizeof(word), bytes, size);
	function->half_doorbell = halves[0];
	if ((at + size) % sizeof(word) != 0)
		return;
	memcpy(&word, halves, sizeof(word));
	if (uar_write(uar, at - at % sizeof(word), word))
		engine_pass();
}

void
bar_write(struct function *function, uint32_t at, uint64_t value, unsigned int size)
{
	const uint64_t word = htole64(value);
	const uint8_t *bytes = (const uint8_t *)&word;

	if (function->nic->removed)
		return;
	if (at / ADAPTER_PAGE >= FIRST_UAR)
		write_doorbell(function, at / ADAPTER_PAGE, at % ADAPTER_PAGE, bytes, size);
	else if (lies_in(at, size, COMMAND_QUEUE, sizeof(function->command_queue)))
		memcpy(function->command_queue + (at - COMMAND_QUEUE), bytes, size);
	else if (at == COMMAND_DOORBELL && size == sizeof(uint32_t))
		command_queue_ring(function, get(bytes, BYTES(0, 4)));
	else if (lies_in(at, size, MSIX_TABLE, sizeof(function->msix_table)))
		memcpy(function->msix_table + (at - MSIX_TABLE), bytes, size);
}
