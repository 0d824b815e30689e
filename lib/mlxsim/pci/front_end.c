/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's way up, when a real kernel drives it. */

#include "device/mlx5/queues.h"
#include "function.h"
#include "machine.h"
#include "setup/shared.h"

static bool
has_event_queue(const struct nic *nic, uint32_t number)
{
	return object_by_number(&nic->kernel, &eq_class, number) != NULL;
}

static void
post_event(struct object *object, enum object_event event)
{
	const struct nic *nic = object->nic;
	uint8_t eqe[EQE_SIZE] = {0};

	eqe_describe(eqe, object, event);
	if (event == RAISED_COMPLETION)
		eq_post(object_by_number(&nic->kernel, &eq_class, ((struct cq *)object)->eq), eqe);
	else
		eq_post(eq_for_type(nic, get(eqe, EQE_TYPE)), eqe);
}

static void
forget(struct object *object)
{
	(void)object;
}

/* From now on the function reads as all ones, which is how Linux finds out. */
static int
remove_adapter(struct nic *nic)
{
	shared->removed[nic->index] = true;
	nic->removed = true;
	ports_poll();
	return 0;
}

/* The shared state says which cables are pulled, and there is nothing more to a cable. */
static int
set_plugged(unsigned int end, bool plugged)
{
	(void)end;
	(void)plugged;
	return 0;
}

static bool
read_address(unsigned int end, uint8_t *mac)
{
	port_mac(sim.config.ports[end], mac);
	return true;
}

const struct front_end pci_front_end = {
	.bus_memory = machine_memory,
	.has_event_queue = has_event_queue,
	.event = post_event,
	.forget = forget,
	.poll = ports_poll,
	.remove_adapter = remove_adapter,
	.set_plugged = set_plugged,
	.read_port = port_read,
	.read_address = read_address,
	.has_address = vport_has_address,
	.has_vlan = vport_has_vlan,
};
