/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow rules, counters, aging and the dump from several threads under traffic, for ThreadSanitizer.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_flow.h>

#include "rig.h"

#define WORKERS 3 /* each has a priority of the root, and the last is left for the first rule */
#define BURST 8
#define PAUSE_US 10000

#define ITEMS(...) ((const struct rte_flow_item[]){__VA_ARGS__, {0}})
#define ITEM(name, ...)                                        \
	{                                                      \
		.type = RTE_FLOW_ITEM_TYPE_##name, __VA_ARGS__ \
	}
#define ACTIONS(...) ((const struct rte_flow_action[]){__VA_ARGS__, {0}})
#define ACTION(name, ...)                                        \
	{                                                        \
		.type = RTE_FLOW_ACTION_TYPE_##name, __VA_ARGS__ \
	}
#define TO_THE_QUEUE ACTION(QUEUE, .conf = &(struct rte_flow_action_queue){0})

static uint16_t port;
/* Whichever rule delivers a frame counts it here. */
static struct rte_flow_action_handle *shared;
/* Relaxed, so that these give ThreadSanitizer no order that would hide a race of the driver. */
static unsigned int running, bursts, age_events;

static unsigned int
peek(const unsigned int *count)
{
	return __atomic_load_n(count, __ATOMIC_RELAXED);
}

static struct rte_flow *
create(uint32_t group, uint32_t priority, const struct rte_flow_item *pattern,
       const struct rte_flow_action *actions)
{
	const struct rte_flow_attr attr = {.ingress = 1, .group = group, .priority = priority};
	struct rte_flow *flow;

	CHECK_EQ(rte_flow_validate(port, &attr, pattern, actions, NULL), 0);
	flow = rte_flow_create(port, &attr, pattern, actions, NULL);
	CHECK(flow != NULL);
	return flow;
}

static uint64_t
shared_hits(bool reset)
{
	struct rte_flow_query_count answer = {0};

	/* The first answer may come from an older reading. */
	CHECK_EQ(rte_flow_action_handle_query(port, shared, &answer, NULL), 0);
	answer.reset = reset;
	CHECK_EQ(rte_flow_action_handle_query(port, shared, &answer, NULL), 0);
	return answer.hits;
}

static void
check_dump_has(const struct rte_flow *flow)
{
	char *text, name[32];
	size_t size;
	FILE *file = open_memstream(&text, &size);

	CHECK_EQ(rte_flow_dev_dump(port, NULL, file, NULL), 0);
	fclose(file);
	snprintf(name, sizeof(name), "rule %p,", (const void *)flow);
	CHECK(strstr(text, name) != NULL);
	free(text);
}

/* Leads the traffic through the worker's group for a while. A multicast rule moves the filters. */
static void
take_a_turn(uint32_t worker)
{
	const struct rte_flow_item_eth multicast = {.dst.addr_bytes = {0x01}};
	const struct rte_flow_action_jump jump = {.group = worker + 1};
	const struct rte_flow_action_mark mark = {.id = worker};
	struct rte_flow_query_count answer = {0};
	struct rte_flow *flows[3];

	flows[0] = create(jump.group, 0, ITEMS(ITEM(ETH)),
			  ACTIONS(ACTION(MARK, .conf = &mark), ACTION(INDIRECT, .conf = shared),
				  TO_THE_QUEUE));
	flows[1] = create(0, worker, ITEMS(ITEM(ETH), ITEM(IPV4), ITEM(UDP)),
			  ACTIONS(ACTION(COUNT), ACTION(JUMP, .conf = &jump)));
	flows[2] = create(0, worker, ITEMS(ITEM(ETH, .spec = &multicast, .mask = &multicast)),
			  ACTIONS(ACTION(COUNT), ACTION(DROP)));
	usleep(PAUSE_US);
	check_dump_has(flows[1]);
	/* Its counter may have served a rule of another thread, which had hits. */
	CHECK_EQ(rte_flow_query(port, flows[2], ACTIONS(ACTION(COUNT)), &answer, NULL), 0);
	CHECK_EQ(answer.hits, 0);
	shared_hits(false);
	for (size_t i = RTE_DIM(flows); i-- > 0;)
		CHECK_EQ(rte_flow_destroy(port, flows[i], NULL), 0);
}

/* Takes turns until the worker's idle rule has aged. */
static void *
work(void *arg)
{
	const uint32_t worker = (uintptr_t)arg;
	const struct rte_flow_action_age age = {.timeout = 1};
	struct rte_flow *idle = create(0, worker, ITEMS(ITEM(ETH), ITEM(IPV6)),
				       ACTIONS(ACTION(AGE, .conf = &age), ACTION(DROP)));
	struct rte_flow_query_age answer = {0};

	for (uint64_t turn = 0; turn < rig_scaled(10) || !answer.aged; turn++) {
		take_a_turn(worker);
		CHECK_EQ(rte_flow_query(port, idle, ACTIONS(ACTION(AGE)), &answer, NULL), 0);
		usleep(10 * PAUSE_US);
	}
	CHECK(rte_flow_get_aged_flows(port, NULL, 0, NULL) > 0);
	CHECK_EQ(rte_flow_destroy(port, idle, NULL), 0);
	__atomic_sub_fetch(&running, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* The port's first rule changes what its bursts do. */
static void *
add_the_first_rule(void *unused __rte_unused)
{
	while (peek(&bursts) == 0)
		usleep(PAUSE_US);
	create(0, WORKERS, ITEMS(ITEM(ETH)),
	       ACTIONS(ACTION(FLAG), ACTION(INDIRECT, .conf = shared), TO_THE_QUEUE));
	__atomic_sub_fetch(&running, 1, __ATOMIC_RELAXED);
	return NULL;
}

static int
on_age(uint16_t aged_port, enum rte_eth_event_type type __rte_unused, void *arg __rte_unused,
       void *result __rte_unused)
{
	void *contexts[WORKERS];

	CHECK(rte_flow_get_aged_flows(aged_port, contexts, WORKERS, NULL) >= 0);
	__atomic_add_fetch(&age_events, 1, __ATOMIC_RELAXED);
	return 0;
}

/* Passes frames for as long as that many threads run, and returns how many. None may be lost. */
static uint64_t
pass_frames_beside(void *(*function)(void *), unsigned int count)
{
	pthread_t threads[WORKERS];
	uint64_t frames = 0;

	running = count;
	for (uintptr_t i = 0; i < count; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, function, (void *)i), 0);
	for (bool is_last = false; !is_last; frames += BURST) {
		is_last = peek(&running) == 0;
		rig_pass(BURST);
		__atomic_add_fetch(&bursts, 1, __ATOMIC_RELAXED);
		usleep(PAUSE_US);
	}
	for (unsigned int i = 0; i < count; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	return frames;
}

CASE(rules_change_in_several_threads)
{
	const struct rte_flow_indir_action_conf ingress = {.ingress = 1};
	uint64_t frames;

	rig_init();
	rig_open();
	port = rig.ports[0].port;
	CHECK_EQ(rte_eth_dev_callback_register(port, RTE_ETH_EVENT_FLOW_AGED, on_age, NULL), 0);
	shared = rte_flow_action_handle_create(port, &ingress, ACTIONS(ACTION(COUNT)), NULL);
	CHECK(shared != NULL);
	pass_frames_beside(add_the_first_rule, 1);
	shared_hits(true);
	frames = pass_frames_beside(work, WORKERS);
	CHECK_EQ(shared_hits(false), frames);
	while (peek(&age_events) == 0 ||
	       rte_eth_dev_callback_unregister(port, RTE_ETH_EVENT_FLOW_AGED, on_age, NULL) != 0)
		usleep(PAUSE_US);
	rig_close();
}
