/* SPDX-License-Identifier: BSD-3-Clause */

#include "bench.h"
#include "worker.h"

static const json_t *
member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (value == NULL)
		worker_refuse();
	return value;
}

struct bench_case
bench_case_parse(const char *text)
{
	/* The case points into the object, so the object is never freed. */
	const json_t *object = json_loads(text, 0, NULL);

	return (struct bench_case){
		.devargs = {json_string_value(member(object, "stock_devargs")),
			    json_string_value(member(object, "our_devargs"))},
		.length = json_integer_value(member(object, "length")),
		.mtu = json_integer_value(member(object, "mtu")),
		.burst = json_integer_value(member(object, "burst")),
		.queues = json_integer_value(member(object, "queues")),
		.pools = json_integer_value(member(object, "pools")),
		.descriptors = json_integer_value(member(object, "descriptors")),
		.places = json_integer_value(member(object, "places")),
		.timed = json_integer_value(member(object, "timed")),
		.timestamps = json_is_true(member(object, "timestamps")),
		.split = json_integer_value(member(object, "split")),
		.gpu = json_is_true(member(object, "gpu")),
		.external = json_is_true(member(object, "external")),
		.idle = json_is_true(member(object, "idle")),
		.ragged = json_is_true(member(object, "ragged")),
		.imix = json_is_true(member(object, "imix")),
		.random_bursts = json_is_true(member(object, "random_bursts")),
		.rx_only = json_is_true(member(object, "rx_only")),
		.tx_only = json_is_true(member(object, "tx_only")),
		.macswap = json_is_true(member(object, "macswap")),
		.pipeline = json_is_true(member(object, "pipeline")),
		.fast_free = json_is_true(member(object, "fast_free")),
		.scatter = json_is_true(member(object, "scatter")),
		.rx_checksums = json_is_true(member(object, "rx_checksums")),
		.checksums = json_is_true(member(object, "checksums")),
		.vlan = json_is_true(member(object, "vlan")),
		.tso = json_is_true(member(object, "tso")),
		.lro = json_is_true(member(object, "lro")),
		.shared = json_is_true(member(object, "shared")),
		.stock_private = json_is_true(member(object, "stock_private")),
		.no_rss = json_is_true(member(object, "no_rss")),
		.marks = json_is_true(member(object, "marks")),
		.mixed_types = json_is_true(member(object, "mixed_types")),
		.enhanced = json_is_true(member(object, "enhanced")),
	};
}
