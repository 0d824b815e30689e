/* SPDX-License-Identifier: BSD-3-Clause */

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include <jansson.h>

#include "report.h"
#include "summary.h"

static json_t *
number(double value)
{
	return isfinite(value) ? json_real(round(value * 1e4) / 1e4) : json_null();
}

static json_t *
columns(const double values[COLUMNS])
{
	return json_pack("{so so so}", "rx", number(values[RX]), "tx", number(values[TX]), "total",
			 number(values[TOTAL]));
}

static json_t *
quartiles(const double values[2])
{
	return json_pack("[oo]", number(values[0]), number(values[1]));
}

static json_t *
met(const struct cost *cost)
{
	return isnan(cost->ratio[TOTAL]) ? json_null() : json_boolean(cost->met);
}

static json_t *
side_json(const struct result *result, const struct summary *summary, enum side side)
{
	const struct conduct *conduct = &result->timing.sides[side];
	const struct device_work *device = &conduct->device;
	json_t *object =
		json_pack("{ss ss ss sI sI}", "driver", conduct->driver, "rx_mode",
			  conduct->burst_modes[RX], "tx_mode", conduct->burst_modes[TX], "packets",
			  (json_int_t)conduct->packets, "rx_flags", (json_int_t)conduct->rx_flags);

	json_object_set_new(object, "instructions", columns(summary->instructions.sides[side]));
	json_object_set_new(object, "ticks", columns(summary->ticks[SAME_CORE].sides[side]));
	json_object_set_new(object, "other_core_ticks",
			    columns(summary->ticks[OTHER_CORE].sides[side]));
	json_object_set_new(object, "dma_reads", number(device->dma_reads));
	json_object_set_new(object, "dma_read_bytes", number(device->dma_read_bytes));
	json_object_set_new(object, "dma_write_bytes", number(device->dma_write_bytes));
	json_object_set_new(object, "doorbells", number(device->doorbells));
	json_object_set_new(object, "compressed", number(device->compressed));
	json_object_set_new(object, "inlined", number(device->inlined));
	return object;
}

static json_t *
case_json(const struct result *result)
{
	const struct summary summary = summarise(result);
	const struct cost *same = &summary.ticks[SAME_CORE], *other = &summary.ticks[OTHER_CORE];
	json_t *object = json_pack("{ss ss si}", "name", result->bench_case.name, "summary",
				   result->bench_case.summary, "pairs", result->pairs);

	for (enum side side = 0; side < SIDES; side++)
		json_object_set_new(object, side_names[side], side_json(result, &summary, side));
	json_object_set_new(
		object, "ratio",
		json_pack("{so so so so so}", "instructions", columns(summary.instructions.ratio),
			  "ticks", columns(same->ratio), "tick_quartiles",
			  quartiles(same->quartiles), "other_core_ticks", columns(other->ratio),
			  "other_core_tick_quartiles", quartiles(other->quartiles)));
	json_object_set_new(object, "target", number(summary.instructions.target));
	json_object_set_new(object, "meets_target", met(&summary.instructions));
	json_object_set_new(object, "tick_target", number(same->target));
	json_object_set_new(object, "meets_tick_target", met(same));
	json_object_set_new(object, "other_core_tick_target", number(other->target));
	json_object_set_new(object, "meets_other_core_tick_target", met(other));
	json_object_set_new(object, "meets_device_target",
			    json_boolean(summary.device_excess == NULL));
	json_object_set_new(object, "comparable", json_boolean(summary.difference == NULL));
	return object;
}

static json_t *
footprint_json(const struct footprint *footprint)
{
	json_t *groups = json_object();

	for (unsigned int i = 0; i < footprint->count; i++) {
		const struct measure *measure = &footprint->measures[i];

		if (json_object_get(groups, measure->group) == NULL)
			json_object_set_new(groups, measure->group, json_object());
		json_object_set_new(
			json_object_get(groups, measure->group), measure->key,
			json_pack("{so so so so so}", side_names[SIDE_STOCK],
				  number(measure->sides[SIDE_STOCK]), side_names[SIDE_OURS],
				  number(measure->sides[SIDE_OURS]), "at_least",
				  number(measure->at_least), "at_most", number(measure->at_most),
				  "meets_target",
				  measure_is_judged(measure) ? json_boolean(measure_is_met(measure))
							     : json_null()));
	}
	return groups;
}

void
print_json(const struct report *report)
{
	json_t *cases = json_array();
	json_t *root = json_pack("{ss so}", "note", CAVEAT, "cases", cases);

	for (unsigned int i = 0; root != NULL && i < report->count; i++)
		json_array_append_new(cases, case_json(&report->results[i]));
	if (report->footprint.count > 0)
		json_object_set_new(root, "footprint", footprint_json(&report->footprint));
	if (json_dumpf(root, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(12)) != 0)
		errx(EXIT_FAILURE, "cannot write the JSON");
	putchar('\n');
	json_decref(root);
}
