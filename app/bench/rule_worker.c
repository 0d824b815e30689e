/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes the drivers through the life of many flow rules, or through adding VLAN ids, under
 * callgrind. Each step has a profile of its own, which leaves out the model behind ioctl().
 */

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#include <rte_flow.h>
#include <rte_random.h>
#include <valgrind/callgrind.h>

#include "lane.h"
#include "worker.h"

#define VLAN_SAMPLE 50
#define RUN_WORDS 4
#define PRIORITIES 21844 /* as many as net_mlx5 has above group 0 */

static _Thread_local bool counting;
static _Thread_local unsigned int ioctls;

/* The program's own definition comes before the model's, for every library. */
int
ioctl(int fd, unsigned long request, ...)
{
	static _Thread_local int (*next)(int, unsigned long, ...);
	va_list arguments;
	int ret;

	if (counting)
		CALLGRIND_TOGGLE_COLLECT;
	va_start(arguments, request);
	next = next != NULL ? next : dlsym(RTLD_NEXT, "ioctl");
	ret = next(fd, request, va_arg(arguments, void *));
	va_end(arguments);
	ioctls++;
	if (counting)
		CALLGRIND_TOGGLE_COLLECT;
	return ret;
}

static void
begin_step(void)
{
	ioctls = 0;
	counting = true;
	CALLGRIND_TOGGLE_COLLECT;
}

static void
end_step(json_t *steps, const char *name, unsigned int count)
{
	CALLGRIND_TOGGLE_COLLECT;
	counting = false;
	CALLGRIND_DUMP_STATS;
	json_array_append_new(
		steps, json_pack("{ss si si}", "name", name, "count", count, "ioctls", ioctls));
}

/* The rules differ only in their source addresses, like those of dpdk-test-flow-perf. */
struct rules {
	struct rte_flow_attr attr;
	struct rte_flow_item_ipv4 spec, mask;
	struct rte_flow_item pattern[3];
	struct rte_flow_action actions[3];
	bool ranked; /* each rule has a random priority too */
};

static void
describe_rules(struct rules *rules, const char *shape, uint32_t group)
{
	static const uint16_t queues[] = {0, 1};
	static const struct rte_flow_action_mark mark = {1};
	static const struct rte_flow_action_count count;
	static const struct rte_flow_action_rss rss = {
		.types = RTE_ETH_RSS_IP, .queue_num = RTE_DIM(queues), .queue = queues};

	*rules = (struct rules){
		.attr = {.group = group, .ingress = 1},
		.mask.hdr.src_addr = UINT32_MAX,
		.pattern = {{.type = RTE_FLOW_ITEM_TYPE_ETH},
			    {RTE_FLOW_ITEM_TYPE_IPV4, &rules->spec, NULL, &rules->mask}},
		.actions = {{RTE_FLOW_ACTION_TYPE_QUEUE, queues}},
		.ranked = strcmp(shape, "ranked") == 0};
	rte_srand(1);
	if (strcmp(shape, "mark-rss") == 0) {
		rules->actions[0] = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_MARK, &mark};
		rules->actions[1] = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_RSS, &rss};
	} else if (strcmp(shape, "count-drop") == 0) {
		rules->actions[0] = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_COUNT, &count};
		rules->actions[1] = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_DROP, NULL};
	}
}

/* Without an array for the handles, this only validates. */
static void
add_rules(const struct lane *lane, struct rules *rules, uint32_t first, uint32_t count,
	  struct rte_flow **flows)
{
	for (uint32_t i = 0; i < count; i++) {
		rules->spec.hdr.src_addr = rte_cpu_to_be_32(first + i);
		if (rules->ranked)
			rules->attr.priority = rte_rand_max(PRIORITIES);
		if (flows != NULL)
			flows[i] = rte_flow_create(lane->port, &rules->attr, rules->pattern,
						   rules->actions, NULL);
		if (flows != NULL ? flows[i] == NULL
				  : rte_flow_validate(lane->port, &rules->attr, rules->pattern,
						      rules->actions, NULL) < 0)
			lane_require(lane, "take a rule", -rte_errno);
	}
}

/* Half of the rules are destroyed one by one, and a flush takes the rest. */
static void
count_rules(const struct lane *lane, struct rules *rules, uint32_t count, json_t *steps)
{
	struct rte_flow **flows = calloc(count, sizeof(void *));

	if (flows == NULL)
		errx(EXIT_FAILURE, "out of memory");
	begin_step();
	add_rules(lane, rules, 0, count, flows);
	end_step(steps, "create", count);
	begin_step();
	add_rules(lane, rules, count, count, NULL);
	end_step(steps, "validate", count);
	/* net_mlx5 destroys its rules at a stop. */
	if (lane->side == SIDE_OURS) {
		begin_step();
		lane_require(lane, "stop", rte_eth_dev_stop(lane->port));
		lane_require(lane, "start", rte_eth_dev_start(lane->port));
		end_step(steps, "restart", count);
	}
	begin_step();
	for (uint32_t i = 0; i < count; i += 2)
		lane_require(lane, "destroy a rule", rte_flow_destroy(lane->port, flows[i], NULL));
	end_step(steps, "destroy", (count + 1) / 2);
	begin_step();
	lane_require(lane, "flush its rules", rte_flow_flush(lane->port, NULL));
	end_step(steps, "flush", count / 2);
	free(flows);
}

/* Counts the last few of this many ids. */
static void
count_vlans(const struct lane *lane, uint32_t count, json_t *steps)
{
	lane_require(lane, "leave promiscuous mode", rte_eth_promiscuous_disable(lane->port));
	lane_require(lane, "filter VLANs",
		     rte_eth_dev_set_vlan_offload(lane->port, RTE_ETH_VLAN_FILTER_OFFLOAD));
	for (uint32_t id = 1; id <= count; id++) {
		if (id + VLAN_SAMPLE == count + 1)
			begin_step();
		lane_require(lane, "add a VLAN id", rte_eth_dev_vlan_filter(lane->port, id, 1));
	}
	end_step(steps, "create", VLAN_SAMPLE);
}

/* The words are a side, a shape of rule or "vlan", a group and a count. */
static json_t *
run(const struct bench_case *bench_case, char *const words[RUN_WORDS])
{
	const uint32_t count = strtoul(words[3], NULL, 10);
	json_t *steps = json_array();
	struct rules rules;
	struct lane lane;

	lane_open(&lane, bench_case, strtoul(words[0], NULL, 10));
	lane_create_pools(&lane);
	lane_start(&lane);
	describe_rules(&rules, words[1], strtoul(words[2], NULL, 10));
	if (strcmp(words[1], "vlan") == 0)
		count_vlans(&lane, count, steps);
	else
		count_rules(&lane, &rules, count, steps);
	lane_close(&lane);
	return steps;
}

/* The arguments are a case, and then the words of each run. */
int
main(int argc, char **argv)
{
	char **arguments = worker_start(argc, argv, 1 + RUN_WORDS);
	const struct bench_case bench_case = bench_case_parse(arguments[0]);
	json_t *runs = json_array();

	CALLGRIND_START_INSTRUMENTATION;
	for (char **words = arguments + 1; words + RUN_WORDS <= argv + argc; words += RUN_WORDS)
		json_array_append_new(runs, run(&bench_case, words));
	CALLGRIND_STOP_INSTRUMENTATION;
	return worker_finish(runs);
}
