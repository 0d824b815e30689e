/* SPDX-License-Identifier: BSD-3-Clause */

/* The interface of mlxsim.h. */

#include <errno.h>

#include "device/engine/effects.h"
#include "device/engine/engine.h"
#include "device/fault/fault.h"
#include "device/mlx5/clock.h"
#include "device/wire/wire.h"
#include "lifecycle.h"
#include "preload/process/dmabuf.h"
#include "preload/process/gpu.h"
#include "preload/process/pin.h"
#include "preload/uverbs/events.h"

static bool
is_stepped(void)
{
	return sim.config.stepped;
}

static unsigned int
step(void)
{
	unsigned int moved;

	sim_lock();
	moved = engine_pass();
	sim_unlock();
	return moved;
}

static int
queue_frame(unsigned int nic, unsigned int port, const void *frame, size_t length, bool bad_fcs)
{
	int ret;

	if (nic >= sim.config.nic_count || !nic_has_port(&sim.nics[nic], port))
		return -ENODEV;
	sim_lock();
	ret = wire_inject(&sim.nics[nic], port, frame, length, bad_fcs);
	sim_unlock();
	return ret;
}

static int
inject_port(unsigned int nic, unsigned int port, const void *frame, size_t length)
{
	return queue_frame(nic, port, frame, length, false);
}

static int
inject_bad_fcs(unsigned int nic, unsigned int port, const void *frame, size_t length)
{
	return queue_frame(nic, port, frame, length, true);
}

static int
inject(unsigned int nic, const void *frame, size_t length)
{
	return inject_port(nic, 1, frame, length);
}

static int
read_counters(unsigned int nic, struct mlxsim_counters *counters)
{
	if (nic >= sim.config.nic_count)
		return -ENODEV;
	sim_lock();
	*counters = sim.nics[nic].counters;
	sim_unlock();
	return 0;
}

static unsigned int
list_regions(struct mlxsim_region *regions, unsigned int max)
{
	const struct object *object;
	unsigned int total = 0;

	sim_lock();
	for (unsigned int nic = 0; nic < sim.config.nic_count; nic++) {
		LIST_FOREACH(object, &sim.nics[nic].objects, link) {
			struct mlxsim_region own[MAX_OBJECT_REGIONS];
			unsigned int count = 0;

			if (object->class->regions != NULL)
				count = object->class->regions(object, own);
			for (unsigned int i = 0; i < count; i++, total++) {
				if (total >= max)
					continue;
				regions[total] = own[i];
				regions[total].nic = nic;
				regions[total].addr = dmabuf_program_address(own[i].addr);
			}
		}
	}
	sim_unlock();
	return total;
}

static unsigned int
count_objects(void)
{
	const struct context *context;
	const struct object *object;
	unsigned int count;

	sim_lock();
	count = contexts_reaped();
	LIST_FOREACH(context, &sim.contexts, link)
		count++;
	for (unsigned int nic = 0; nic < sim.config.nic_count; nic++)
		LIST_FOREACH(object, &sim.nics[nic].objects, link)
			count++;
	sim_unlock();
	return count;
}

static int
hold(unsigned int nic, bool on)
{
	if (nic >= sim.config.nic_count)
		return -ENODEV;
	sim_lock();
	sim.nics[nic].hold_next = on;
	if (!on)
		sim.nics[nic].hold_round++;
	sim_unlock();
	return 0;
}

static int
set_cable(unsigned int nic, unsigned int port, bool plugged)
{
	int ret;

	if (nic >= sim.config.nic_count || !nic_has_port(&sim.nics[nic], port))
		return -ENODEV;
	sim_lock();
	ret = wire_set_cable(&sim.nics[nic], port, plugged);
	sim_unlock();
	return ret;
}

static int
remove_adapter(unsigned int nic)
{
	int ret;

	if (nic >= sim.config.nic_count)
		return -ENODEV;
	sim_lock();
	ret = events_remove_adapter(&sim.nics[nic]);
	sim_unlock();
	return ret;
}

static int
add_fault(const char *spec)
{
	int ret;

	sim_lock();
	ret = faults_add(spec);
	sim_unlock();
	return ret;
}

static void
clear_faults(void)
{
	sim_lock();
	faults_clear();
	sim_unlock();
}

static int
read_fault_counters(unsigned int nic, struct mlxsim_fault_counters *counters)
{
	if (nic >= sim.config.nic_count)
		return -ENODEV;
	sim_lock();
	*counters = sim.nics[nic].faults.counters;
	sim_unlock();
	return 0;
}

static void
set_seed(uint64_t seed)
{
	sim_lock();
	faults_set_seed(seed);
	sim_unlock();
}

static void
watch(mlxsim_watcher *watcher)
{
	sim_lock();
	sim.watcher = watcher;
	sim_unlock();
}

static void *
alloc_gpu_memory(size_t size, int *dmabuf)
{
	void *addr;

	sim_lock();
	addr = gpu_alloc(size, dmabuf);
	sim_unlock();
	return addr;
}

static void
free_gpu_memory(void *addr)
{
	struct span gone;

	sim_lock();
	gone = gpu_free(addr);
	memory_unmapped((void *)gone.start, gone.end - gone.start);
	sim_unlock();
}

static void *
view_gpu_memory(const void *addr)
{
	void *view;

	sim_lock();
	view = gpu_view(addr);
	sim_unlock();
	return view;
}

static void
advance_clock(uint64_t ns)
{
	sim_lock();
	clock_skip(ns);
	sim_unlock();
}

__attribute__((visibility("default"))) const struct mlxsim_control mlxsim_control = {
	.is_stepped = is_stepped,
	.step = step,
	.inject = inject,
	.counters = read_counters,
	.regions = list_regions,
	.objects = count_objects,
	.hold = hold,
	.inject_port = inject_port,
	.set_cable = set_cable,
	.remove_adapter = remove_adapter,
	.fault = add_fault,
	.clear_faults = clear_faults,
	.fault_counters = read_fault_counters,
	.set_seed = set_seed,
	.inject_bad_fcs = inject_bad_fcs,
	.watch = watch,
	.gpu_alloc = alloc_gpu_memory,
	.gpu_free = free_gpu_memory,
	.gpu_view = view_gpu_memory,
	.advance_clock = advance_clock,
};
