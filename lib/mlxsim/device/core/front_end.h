/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the device asks of the front end that presents it to software. These calls are the device's
 * only way up. The device holds the model's lock during each.
 *
 * There are two front ends: preload/ imitates the kernel, and pci/ is driven by a real one. The
 * device includes no uverbs header. On the way down, an mlx5 object is made by a mailbox that goes
 * to firmware_execute(); preload/ fills in only PDs, registrations and doorbell pages itself. The
 * mlx4 device has no firmware interface, so preload/mlx4/ fills in all of its objects.
 *
 * A new firmware command is a row in device/mlx5/firmware.c and a handler. A new family needs a
 * struct family in device/, a struct ib_family in preload/, and a row each in
 * preload/entry/lifecycle.c and setup/config.c.
 */

#ifndef MLXSIM_DEVICE_CORE_FRONT_END_H
#define MLXSIM_DEVICE_CORE_FRONT_END_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct nic;
struct object;
struct registration;

enum object_event {
	RAISED_COMPLETION, /* An armed CQ has a new completion. */
	RAISED_ERROR, /* A queue has gone to ERR without a CQE that says so. */
	RAISED_LAST_WQE, /* A queue in ERR will take no more WQEs from its shared ring. */
};

/* What the host's Ethernet driver has made of a port. */
struct port_state {
	bool up;
	bool link; /* Both ends of the cable are up. */
	size_t mtu;
};

/* "end" is an index into the table of all ports. An int result is 0 or a negative errno. */
struct front_end {
	/*
	 * A front end has one of these two. The first returns where the device can read and write a
	 * registration's bytes, from an offset on. The second does so for a range of bus addresses,
	 * in a shared mapping, and returns NULL unless the whole range is memory.
	 */
	uint8_t *(*dma_address)(const struct registration *memory, uint64_t offset);
	uint8_t *(*bus_memory)(uint64_t address, size_t length);
	/* Whether a CQ may send its events to this EQ. */
	bool (*has_event_queue)(const struct nic *nic, uint32_t number);
	/* Passes an event on to the software that waits for it. */
	void (*event)(struct object *object, enum object_event event);
	/* The object is being destroyed, so the front end frees what it keeps for the object. */
	void (*forget)(struct object *object);

	/* Lets the front end notice changes of link, and adapters that have been removed. */
	void (*poll)(void);
	int (*remove_adapter)(struct nic *nic);

	int (*set_plugged)(unsigned int end, bool plugged);
	struct port_state (*read_port)(unsigned int end);
	/* Reads the port's own MAC address. Returns false if the port has gone. */
	bool (*read_address)(unsigned int end, uint8_t *mac);
	/* Whether the host's Ethernet driver receives frames for this MAC address. */
	bool (*has_address)(unsigned int end, const uint8_t *mac);
	/* Whether that driver has told the adapter of this VLAN. Only pci/ has this one. */
	bool (*has_vlan)(unsigned int end, unsigned int id);
};

#endif
