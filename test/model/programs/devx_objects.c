/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs that create, change and destroy objects. Offsets count from the start of the mailbox. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "devx.h"

#define MAILBOX_SIZE 0x120
#define MATCH_SIZE 320
#define WQ 0x280
#define MAX_RULES 16

struct rig rig = {
	.parts[TX_CQ].name = "tx_cq",
	.parts[RX_CQ].name = "rx_cq",
	.parts[SQ0].name = "sq0",
	.parts[SQ1].name = "sq1",
	.parts[RQ0].name = "rq0",
	.parts[RQ1].name = "rq1",
	.parts[DOMAIN].name = "domain",
	.parts[TIS].name = "tis",
	.parts[COUNTER].name = "counter",
	.parts[RQT].name = "rqt",
	.parts[DIRECT_TIR].name = "direct",
	.parts[RSS_TIR].name = "rss",
	.parts[RMP].name = "rmp",
	.parts[DOMAIN1].name = "domain1",
	.parts[COUNTER1].name = "counter1",
	.parts[DIRECT_TIR1].name = "direct1",
};

static struct mlx5dv_flow_matcher *matchers[MAX_RULES];
static struct ibv_flow *flows[MAX_RULES];
static unsigned int rule_count;

struct part *
part_named(const char *name)
{
	struct part *part = rig.parts;

	while (strcmp(part->name, name) != 0)
		require(++part < rig.parts + PARTS, name);
	return part;
}

static void *
map(size_t length)
{
	void *memory =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	return memory;
}

static void
open_device(char **arguments)
{
	struct mlx5dv_context_attr attributes = {.flags = MLX5DV_CONTEXT_FLAGS_DEVX};
	struct ibv_device **devices = ibv_get_device_list(NULL);

	(void)arguments;
	require(devices != NULL && devices[0] != NULL, "finding the adapter");
	rig.context = mlx5dv_open_device(devices[0], &attributes);
	ibv_free_device_list(devices);
	require(rig.context != NULL, "opening the adapter");
	rig.pd = ibv_alloc_pd(rig.context);
	rig.uar = mlx5dv_devx_alloc_uar(rig.context, MLX5DV_UAR_ALLOC_TYPE_BF);
	require(rig.pd != NULL && rig.uar != NULL, "allocating a PD and a UAR");
}

static void
describe_cq(uint8_t *in, const struct part *cq)
{
	uint32_t eqn;

	require(mlx5dv_devx_query_eqn(rig.context, 0, &eqn) == 0, "finding an EQ");
	for (size_t at = 0; at < RING_SPACE; at += sizeof(struct mlx5_cqe64))
		((struct mlx5_cqe64 *)(cq->ring + at))->op_own = MLX5_CQE_INVALID << 4;
	put(in, 0, 16, 0x400);
	put(in, 0xa0, 32, rig.umem->umem_id);
	put(in, 0xe3, 5, 8);
	put(in, 0xe8, 24, rig.uar->page_id);
	put(in, 0x120, 32, eqn);
	put(in, 0x240, 64, (uint8_t *)cq->record - rig.rings);
	put(in, 0x280, 64, cq->ring - rig.rings);
	put(in, 0x2c0, 32, rig.umem->umem_id);
}

static void
describe_ring(uint8_t *in, const struct part *queue, bool send)
{
	struct mlx5dv_pd pd = {0};
	struct mlx5dv_obj query = {.pd = {rig.pd, &pd}};

	require(mlx5dv_init_obj(&query, MLX5DV_OBJ_PD) == 0, "reading the PD's number");
	put(in, WQ, 4, send || rig.sharing != LINKED); /* 1 is cyclic. */
	put(in, WQ + 0x48, 24, pd.pdn);
	put(in, WQ + 0x80, 64, (uint8_t *)queue->record - rig.rings);
	put(in, WQ + 0x10c, 4, send ? 6 : 5);
	put(in, WQ + 0x11b, 5, send ? 4 : RQ_LOG_SIZE);
	put(in, WQ + 0x140, 32, rig.umem->umem_id);
	put(in, WQ + 0x160, 32, rig.umem->umem_id);
	put(in, WQ + 0x180, 64, queue->ring - rig.rings);
}

static void
describe_queue(uint8_t *in, const struct part *queue, bool send)
{
	const bool member = !send && rig.sharing != PRIVATE;

	put(in, 0, 16, send ? 0x904 : 0x908);
	put(in, 0x103, 1, 1); /* SQ: flush in error. RQ: keep VLAN tags. */
	put(in, 0x128, 24, queue - rig.parts); /* user index */
	put(in, 0x148, 24, rig.parts[send ? TX_CQ : RX_CQ].number);
	if (send) {
		put(in, 0x200, 16, 1);
		put(in, 0x268, 24, rig.parts[TIS].number);
		put(in, WQ + 0x68, 24, rig.uar->page_id);
	} else {
		put(in, 0x10d, 1, 1); /* flush in error */
		put(in, 0x160, 8,
		    rig.parts[member && queue == &rig.parts[RQ1] ? COUNTER1 : COUNTER].number);
	}
	if (member) {
		put(in, 0x104, 4, 1); /* memory type */
		put(in, 0x188, 24, rig.parts[RMP].number);
	} else {
		describe_ring(in, queue, send);
	}
}

static void
describe(uint8_t *in, enum part_id id)
{
	if (id <= RX_CQ) {
		describe_cq(in, &rig.parts[id]);
	} else if (id < QUEUES) {
		describe_queue(in, &rig.parts[id], id <= SQ1);
	} else if (id == RMP) {
		put(in, 0, 16, 0x90c);
		put(in, 0x108, 4, 1); /* ready */
		put(in, 0x120, 1, rig.sharing == CYCLIC); /* WQEs without a header */
		describe_ring(in, &rig.parts[RQ0], false);
	} else if (id == DOMAIN || id == DOMAIN1) {
		put(in, 0, 16, 0x816);
	} else if (id == COUNTER || id == COUNTER1) {
		put(in, 0, 16, 0x771);
	} else if (id == RQT) {
		put(in, 0, 16, 0x916);
		put(in, 0x1b0, 16, 2);
		put(in, 0x1d0, 16, 2);
		put(in, 0x880, 32, rig.parts[RQ0].number);
		put(in, 0x8a0, 32, rig.parts[RQ1].number);
	} else {
		put(in, 0, 16, id == TIS ? 0x912 : 0x900);
		put(in, 0x228, 24, rig.parts[id == DIRECT_TIR1 ? DOMAIN1 : DOMAIN].number);
	}
	if (id == DIRECT_TIR || id == DIRECT_TIR1)
		put(in, 0x1e8, 24, rig.parts[id == DIRECT_TIR ? RQ0 : RQ1].number);
	if (id == RSS_TIR) {
		put(in, 0x120, 4, 1); /* indirect */
		put(in, 0x208, 24, rig.parts[RQT].number);
		put(in, 0x220, 4, 2); /* Toeplitz */
		unhex(rss_key, in + 0x240 / 8, 40);
		put(in, 0x382, 30, 0xf); /* addresses and ports, of TCP over IPv4 */
	}
	apply_patches(rig.parts[id].name, in);
}

/* A refusal ends the program. */
static void
create_part(enum part_id id)
{
	struct part *part = &rig.parts[id];
	uint8_t in[MAILBOX_SIZE] = {0}, out[16] = {0};

	describe(in, id);
	part->log_size = get(in, id <= RX_CQ ? 0xe3 : WQ + 0x11b, 5);
	part->object = mlx5dv_devx_obj_create(rig.context, in, sizeof(in), out, sizeof(out));
	part->number = get(out, 0x48, 24);
	if (part->object == NULL) {
		printf("{\"event\": \"refused\", \"part\": \"%s\", \"errno\": %d, \"status\": "
		       "%u}\n",
		       part->name, errno, out[0]);
		exit(EXIT_SUCCESS);
	}
}

/* remake PART: after "destroy". */
static void
remake(char **arguments)
{
	create_part(part_named(arguments[0]) - rig.parts);
}

/* share cyclic|list: before "create". */
static void
share(char **arguments)
{
	rig.sharing = strcmp(arguments[0], "list") == 0 ? LINKED : CYCLIC;
}

/* umem START PAGES PAGE_SIZES: for "create". START counts pages from a 2 MiB boundary. */
static void
place_umem(char **arguments)
{
	const size_t huge = 2 << 20;
	uint8_t *memory = map(3 * huge);
	struct mlx5dv_devx_umem_in in = {
		.addr = memory + -(uintptr_t)memory % huge + number(arguments[0]) * PAGE,
		.size = number(arguments[1]) * PAGE,
		.access = IBV_ACCESS_LOCAL_WRITE,
		.pgsz_bitmap = number(arguments[2]),
	};

	rig.rings = in.addr;
	rig.umem = mlx5dv_devx_umem_reg_ex(rig.context, &in);
	printf("{\"event\": \"register\", \"errno\": %d}\n", rig.umem != NULL ? 0 : errno);
}

/* Creates every part, with the queues in RST. */
static void
create(char **arguments)
{
	static const enum part_id order[] = {
		DOMAIN, DOMAIN1, TIS, COUNTER, COUNTER1, RMP,	     TX_CQ,	  RX_CQ,
		SQ0,	SQ1,	 RQ0, RQ1,     RQT,	 DIRECT_TIR, DIRECT_TIR1, RSS_TIR};

	rig.buffers = map(BUFFERS_SIZE);
	for (size_t i = 0; i < SEND_SPACE; i++)
		rig.buffers[i] = 2 * i % 251;
	if (rig.umem == NULL) {
		rig.rings = map(RINGS_SIZE);
		rig.umem = mlx5dv_devx_umem_reg(rig.context, rig.rings, RINGS_SIZE,
						number(arguments[0]));
	}
	rig.mr = ibv_reg_mr(rig.pd, rig.buffers, BUFFERS_SIZE, IBV_ACCESS_LOCAL_WRITE);
	require(rig.umem != NULL && rig.mr != NULL, "registering memory");
	for (size_t id = 0; id < QUEUES; id++) {
		rig.parts[id].ring = rig.rings + id * RING_SPACE;
		rig.parts[id].record =
			(__be32 *)(rig.rings + QUEUES * RING_SPACE + id * RECORD_SPACE);
	}
	rig.parts[RMP].ring = rig.parts[RQ0].ring;
	rig.parts[RMP].record = rig.parts[RQ0].record;
	for (size_t i = 0; i < PARTS; i++)
		if (order[i] < RMP || rig.sharing != PRIVATE)
			create_part(order[i]);
}

static void
send_modify(const struct part *part, uint8_t *in)
{
	uint8_t out[16] = {0};

	put(in, 0, 16, get(in, 0, 16) + 1); /* MODIFY follows CREATE. */
	put(in, 0x48, 24, part->number);
	apply_patches("modify", in);
	mlx5dv_devx_obj_modify(part->object, in, MAILBOX_SIZE, out, sizeof(out));
	printf("{\"event\": \"modify\", \"status\": %u}\n", out[0]);
}

/* state QUEUE FROM TO: a reset also clears the record of an RQ with its own ring. */
static void
change_state(char **arguments)
{
	struct part *queue = part_named(arguments[0]);
	uint8_t in[MAILBOX_SIZE] = {0};

	put(in, 0, 16, queue <= &rig.parts[SQ1] ? 0x904 : 0x908);
	put(in, 0x40, 4, number(arguments[1]));
	put(in, 0x108, 4, number(arguments[2]));
	send_modify(queue, in);
	if (number(arguments[2]) != 0)
		return;
	queue->index = 0;
	if (rig.sharing == PRIVATE)
		queue->record[MLX5_RCV_DBR] = 0;
}

/* modify rqt|rss MASK: sends the part's description again, under the present patches. */
static void
modify(char **arguments)
{
	const struct part *part = part_named(arguments[0]);
	uint8_t in[MAILBOX_SIZE] = {0};

	describe(in, part - rig.parts);
	put(in, 0x80, 64, number(arguments[1]));
	send_modify(part, in);
}

/* query QUEUE */
static void
query(char **arguments)
{
	const struct part *part = part_named(arguments[0]);
	const bool cq = part <= &rig.parts[RX_CQ];
	uint8_t in[16] = {0}, out[MAILBOX_SIZE] = {0};

	put(in, 0, 16, cq ? 0x402 : part <= &rig.parts[SQ1] ? 0x907 : 0x90b);
	if (part == &rig.parts[RMP])
		put(in, 0, 16, 0x90f);
	put(in, 0x48, 24, part->number);
	require(mlx5dv_devx_obj_query(part->object, in, sizeof(in), out, sizeof(out)) == 0,
		"query");
	printf("{\"event\": \"query\", \"state\": %d, \"position\": %d}\n",
	       (int)get(out, cq ? 0x80 : 0x108, 4),
	       (int)(cq ? get(out, 0x1e8, 24) : get(out, WQ + 0xc0, 32)));
}

/* drops COUNTER CLEAR */
static void
drops(char **arguments)
{
	const struct part *counter = part_named(arguments[0]);
	uint8_t in[32] = {0}, out[256] = {0};

	put(in, 0, 16, 0x773);
	put(in, 0xc0, 1, number(arguments[1]));
	put(in, 0xf8, 8, counter->number);
	require(mlx5dv_devx_obj_query(counter->object, in, sizeof(in), out, sizeof(out)) == 0,
		"reading the counter set");
	printf("{\"event\": \"drops\", \"count\": %d}\n", (int)get(out, 0x180, 32));
}

struct mlx5dv_flow_match_parameters *
match_parameters(const char *hex)
{
	struct mlx5dv_flow_match_parameters *parameters =
		calloc(1, sizeof(*parameters) + MATCH_SIZE);

	require(parameters != NULL, "calloc");
	parameters->match_sz = MATCH_SIZE;
	unhex(hex, (uint8_t *)parameters->match_buf, MATCH_SIZE);
	return parameters;
}

/* rule PRIORITY MASK VALUE direct|direct1|rss|drop TAG */
static void
rule(char **arguments)
{
	struct mlx5dv_flow_matcher_attr attributes = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.priority = number(arguments[0]),
		.match_criteria_enable = 7, /* outer, misc and inner */
		.match_mask = match_parameters(arguments[1]),
	};
	struct mlx5dv_flow_match_parameters *value = match_parameters(arguments[2]);
	struct mlx5dv_flow_action_attr actions[] = {
		{.type = MLX5DV_FLOW_ACTION_DROP},
		{.type = MLX5DV_FLOW_ACTION_TAG, .tag_value = number(arguments[4])},
	};
	const unsigned int at = rule_count++;

	require(at < MAX_RULES, "room for a rule");
	apply_patches("criteria", &attributes.match_criteria_enable);
	if (strcmp(arguments[3], "drop") != 0) {
		actions[0].type = MLX5DV_FLOW_ACTION_DEST_DEVX;
		actions[0].obj = part_named(arguments[3])->object;
	}
	matchers[at] = mlx5dv_create_flow_matcher(rig.context, &attributes);
	if (matchers[at] != NULL)
		flows[at] = mlx5dv_create_flow(matchers[at], value, 2, actions);
	printf("{\"event\": \"rule\", \"errno\": %d}\n", flows[at] != NULL ? 0 : errno);
	free(attributes.match_mask);
	free(value);
}

/* destroy PART|uar|flow|matcher|umem|mr|pd|context: flow and matcher are the first rule's. */
static void
destroy(char **arguments)
{
	const char *name = arguments[0];
	int error = 0;

	if (strcmp(name, "uar") == 0)
		mlx5dv_devx_free_uar(rig.uar);
	else if (strcmp(name, "flow") == 0)
		error = ibv_destroy_flow(flows[0]);
	else if (strcmp(name, "matcher") == 0)
		error = mlx5dv_destroy_flow_matcher(matchers[0]);
	else if (strcmp(name, "umem") == 0)
		error = mlx5dv_devx_umem_dereg(rig.umem);
	else if (strcmp(name, "mr") == 0)
		error = ibv_dereg_mr(rig.mr);
	else if (strcmp(name, "pd") == 0)
		error = ibv_dealloc_pd(rig.pd);
	else if (strcmp(name, "context") == 0)
		error = ibv_close_device(rig.context);
	else
		error = mlx5dv_devx_obj_destroy(part_named(name)->object);
	printf("{\"event\": \"destroy\", \"errno\": %d}\n", error);
}

/* rekey own|other ACCESS LENGTH: later WQEs use a new MR, in that PD. */
static void
rekey(char **arguments)
{
	struct ibv_pd *pd = strcmp(arguments[0], "own") == 0 ? rig.pd : ibv_alloc_pd(rig.context);
	const int access = number(arguments[1]);

	rig.mr = ibv_reg_mr(pd, rig.buffers, number(arguments[2]), access);
	require(rig.mr != NULL, "registering memory");
}

/* lose unmap|cover rings|buffers OFFSET: the process gives up one registered page. */
static void
lose(char **arguments)
{
	uint8_t *page = strcmp(arguments[1], "rings") == 0 ? rig.rings : rig.buffers;

	page += number(arguments[2]);
	if (strcmp(arguments[0], "unmap") == 0)
		require(munmap(page, PAGE) == 0, "munmap");
	else
		require(mmap(page, PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page,
			"mmap");
}

const struct verb object_verbs[] = {
	{"open", 0, open_device},   {"create", 1, create}, /* with the umem's access flags */
	{"state", 3, change_state}, {"modify", 2, modify},   {"query", 1, query},
	{"share", 1, share},	    {"remake", 1, remake},   {"drops", 2, drops},
	{"rule", 5, rule},	    {"destroy", 1, destroy}, {"rekey", 3, rekey},
	{"lose", 3, lose},	    {"umem", 3, place_umem}, {NULL, 0, NULL},
};
