/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's fault injection. */

#include "puppet.h"

#define PUT(answer, counters, name) \
	json_object_set_new(answer, #name, json_integer((counters).name))

CALL(fault, model_get()->fault(get_text(request, "spec", "")))
CALL(clear_faults, (model_get()->clear_faults(), 0))

/* With the ordinary counters that it takes to account for every frame. */
COMMAND(fault_counters)
{
	const unsigned int nic = get_number(request, "nic", 0);
	struct mlxsim_fault_counters faults;
	struct mlxsim_counters counters;
	json_t *answer;

	if (model_get()->fault_counters(nic, &faults) < 0 ||
	    model_get()->counters(nic, &counters) < 0)
		return json_integer(-ENODEV);
	answer = json_object();
	PUT(answer, faults, commands);
	PUT(answer, faults, registrations);
	PUT(answer, faults, injected);
	PUT(answer, faults, failed_commands);
	PUT(answer, faults, error_completions);
	PUT(answer, faults, queue_errors);
	PUT(answer, faults, delays);
	PUT(answer, faults, reordered);
	PUT(answer, faults, corrupted);
	PUT(answer, faults, stalls);
	PUT(answer, faults, link_flaps);
	PUT(answer, faults, removals);
	PUT(answer, faults, rx_failed);
	PUT(answer, faults, rx_lost);
	PUT(answer, faults, tx_failed);
	PUT(answer, faults, tx_discarded);
	PUT(answer, counters, rx_frames);
	PUT(answer, counters, rx_no_buffer);
	PUT(answer, counters, rx_no_rule);
	PUT(answer, counters, rx_over_mtu);
	PUT(answer, counters, tx_frames);
	PUT(answer, counters, tx_link_down);
	return answer;
}
