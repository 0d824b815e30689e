/* SPDX-License-Identifier: BSD-3-Clause */

/* Usage: sequence FIRST_SEED SEEDS STEPS. Each seed has a process of its own. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sequence.h"

static int
destroy_object(const struct thing *thing)
{
	switch (thing->kind) {
	case PD:
		return ibv_dealloc_pd(thing->object);
	case MR:
		return ibv_dereg_mr(thing->object);
	case CHANNEL:
		return ibv_destroy_comp_channel(thing->object);
	case CQ:
		return ibv_destroy_cq(thing->object);
	case SRQ:
		return ibv_destroy_srq(thing->object);
	case WQ:
		return ibv_destroy_wq(thing->object);
	case TABLE:
		return ibv_destroy_rwq_ind_table(thing->object);
	case QP:
	case RSS_QP:
		return ibv_destroy_qp(thing->object);
	case FLOW:
		return ibv_destroy_flow(thing->object);
	case MATCHER:
		return mlx5dv_destroy_flow_matcher(thing->object);
	case FLOW_ACTION:
		return ibv_destroy_flow_action(thing->object);
	case UMEM:
		return mlx5dv_devx_umem_dereg(thing->object);
	case UAR:
		mlx5dv_devx_free_uar(thing->object);
		return 0;
	case EVENTS:
		mlx5dv_devx_destroy_event_channel(thing->object);
		return 0;
	default:
		return mlx5dv_devx_obj_destroy(thing->object);
	}
}

static void
destroy(void)
{
	struct thing *thing = need(below(KIND_COUNT));
	const int error = destroy_object(thing);

	outcome(error);
	if (error == 0)
		thing->object = NULL;
}

static const struct call own_calls[] = {{"destroy", 24, destroy}, {0}};
static const struct call *const tables[] = {own_calls,	caller_calls, memory_calls, queue_calls,
					    devx_calls, flow_calls,   table_calls};

/* The first steps make what most other calls need. */
static const char *const opening[] = {
	"alloc_pd",	  "create_cq",	 "create_wq",  "create_table", "create_qp",
	"create_matcher", "umem_reg",	 "alloc_uar",  "devx_domain",  "devx_tis",
	"devx_counter",	  "devx_cq",	 "devx_sq",    "devx_rq",      "devx_rqt",
	"devx_tir",	  "devx_events", "devx_table", "devx_group",   "flow_counter",
	"create_rewrite"};

static const struct call *
choose_call(unsigned int step)
{
	const struct call *chosen = NULL;
	unsigned int total = 0;

	for (size_t i = 0; i < COUNT(tables); i++) {
		for (const struct call *call = tables[i]; call->name != NULL; call++) {
			if (step < COUNT(opening) && strcmp(call->name, opening[step]) == 0)
				return call;
			total += call->weight;
			if (below(total) < call->weight)
				chosen = call;
		}
	}
	return chosen;
}

static struct ibv_context *
open_adapter(struct ibv_device *device)
{
	struct mlx5dv_context_attr attributes = {.flags = MLX5DV_CONTEXT_FLAGS_DEVX};
	struct ibv_context *opened = mlx5dv_open_device(device, &attributes);

	if (opened == NULL) {
		perror("sequence: cannot open the adapter");
		exit(EXIT_FAILURE);
	}
	return opened;
}

/* Half of the processes leave their objects to the kernel by ending, and half by closing. */
static void
run_sequence(struct ibv_device *device, uint64_t seed, unsigned int steps)
{
	struct ibv_context *const contexts[] = {open_adapter(device), open_adapter(device)};

	for (unsigned int step = 0; step < steps; step++) {
		const struct call *call;
		bool second;

		begin_step(seed, step, step < COUNT(opening));
		second = below(10) == 0;
		context = contexts[second];
		call = choose_call(step);
		printf("%" PRIu64 " %u: %s%s", seed, step, call->name, second ? " (second)" : "");
		attempt(call);
		putchar('\n');
	}
	fflush(stdout);
	for (size_t i = 0; i < COUNT(contexts) && seed % 2 == 0; i++)
		ibv_close_device(contexts[i]);
}

int
main(int argc, char **argv)
{
	struct ibv_device **device = ibv_get_device_list(NULL);
	uint64_t first;

	while (device != NULL && *device != NULL && strcmp((*device)->name, "mlx5_0") != 0)
		device++;
	if (argc != 4 || device == NULL || *device == NULL) {
		fputs("Usage: mlxsim -- sequence FIRST_SEED SEEDS STEPS\n", stderr);
		return EXIT_FAILURE;
	}
	first = strtoull(argv[1], NULL, 0);
	for (uint64_t seed = first; seed - first < strtoull(argv[2], NULL, 0); seed++) {
		int status;

		if (fork() == 0) {
			run_sequence(*device, seed, strtoul(argv[3], NULL, 0));
			return EXIT_SUCCESS;
		}
		if (wait(&status) < 0 || status != 0) {
			fprintf(stderr, "sequence: seed %" PRIu64 " has crashed\n", seed);
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
