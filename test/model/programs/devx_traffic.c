/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs that post, ring and poll, with libmlx5's own descriptor definitions. */

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "devx.h"

#define SEGMENT 16
#define OPCODE_EMPW 0x29
#define CQE_FORMAT_COMPRESSED 3
#define WQE_SPACE 1024

static uint8_t *
entry(const struct part *queue, uint32_t index, size_t stride)
{
	return queue->ring + index % (1U << queue->log_size) * stride;
}

static uint8_t *
receive_buffer(const struct part *rq, uint32_t index)
{
	const size_t first = (rq == &rig.parts[RQ1]) << RQ_LOG_SIZE;

	return rig.buffers + SEND_SPACE + (first + index % (1 << RQ_LOG_SIZE)) * BUFFER_SIZE;
}

/*
 * post RQ|rmp COUNT FIRST SECOND: the lengths of two segments, half a buffer apart. 0 ends the
 * list.
 */
static void
post(char **arguments)
{
	struct part *rq = part_named(arguments[0]);
	const uint32_t second = number(arguments[3]);

	for (uint64_t count = number(arguments[1]); count > 0; count--, rq->index++) {
		struct mlx5_wqe_data_seg *wqe = (void *)entry(rq, rq->index, RQ_SEGMENTS * SEGMENT);
		const uintptr_t buffer = (uintptr_t)receive_buffer(rq, rq->index);

		mlx5dv_set_data_seg(&wqe[0], number(arguments[2]), rig.mr->lkey, buffer);
		mlx5dv_set_data_seg(&wqe[1], second, second > 0 ? rig.mr->lkey : MLX5_INVALID_LKEY,
				    buffer + BUFFER_SIZE / 2);
		apply_patches("post", (uint8_t *)wqe);
	}
	__atomic_store_n(&rq->record[MLX5_RCV_DBR], htobe32(rq->index), __ATOMIC_RELEASE);
}

/* strides RQ COUNT LENGTH: posts striding WQEs, which all name the first receive buffer. */
static void
post_striding(char **arguments)
{
	struct part *rq = part_named(arguments[0]);

	for (uint64_t count = number(arguments[1]); count > 0; count--) {
		struct mlx5_mprq_wqe *wqe = (void *)entry(rq, rq->index++, sizeof(*wqe));

		mlx5dv_set_data_seg(&wqe->dseg, number(arguments[2]), rig.mr->lkey,
				    (uintptr_t)receive_buffer(rq, 0));
		apply_patches("post", (uint8_t *)&wqe->dseg);
	}
	__atomic_store_n(&rq->record[MLX5_RCV_DBR], htobe32(rq->index), __ATOMIC_RELEASE);
}

/* peek OFFSET LENGTH: prints bytes of rq0's receive buffers. */
static void
peek(char **arguments)
{
	printf("{\"event\": \"peek\", \"data\": \"");
	print_hex(receive_buffer(&rig.parts[RQ0], 0) + number(arguments[0]), number(arguments[1]));
	puts("\"}");
}

/* link INDEX NEXT: posts one WQE of the RMP, with a header. */
static void
post_linked(char **arguments)
{
	struct part *rmp = &rig.parts[RMP];
	const uint32_t index = number(arguments[0]);
	struct mlx5_wqe_srq_next_seg *header = (void *)entry(rmp, index, RQ_SEGMENTS * SEGMENT);

	header->next_wqe_index = htobe16(number(arguments[1]));
	mlx5dv_set_data_seg((void *)(header + 1), BUFFER_SIZE / 2, rig.mr->lkey,
			    (uintptr_t)receive_buffer(rmp, index));
	__atomic_store_n(&rmp->record[MLX5_RCV_DBR], htobe32(++rmp->index), __ATOMIC_RELEASE);
}

static size_t
whole_segments(size_t size)
{
	return (size + SEGMENT - 1) / SEGMENT * SEGMENT;
}

/* Appends a segment for bytes of the send buffer, and returns the WQE's new size. */
static size_t
append(uint8_t *wqe, size_t size, size_t start, size_t length, bool inlined)
{
	if (length == 0)
		return size;
	if (!inlined) {
		mlx5dv_set_data_seg((void *)(wqe + size), length, rig.mr->lkey,
				    (uintptr_t)rig.buffers + start);
		return size + SEGMENT;
	}
	((struct mlx5_wqe_inl_data_seg *)(wqe + size))->byte_count =
		htobe32(MLX5_INLINE_SEG | length);
	size += sizeof(struct mlx5_wqe_inl_data_seg);
	memcpy(wqe + size, rig.buffers + start, length);
	return whole_segments(size + length);
}

static void
enqueue(struct part *sq, uint8_t *wqe, size_t size, uint8_t opcode)
{
	mlx5dv_set_ctrl_seg((void *)wqe, sq->index, opcode, 0, sq->number, MLX5_WQE_CTRL_CQ_UPDATE,
			    size / SEGMENT, 0, 0);
	apply_patches("send", wqe);
	memcpy(&sq->doorbell, wqe, sizeof(sq->doorbell));
	for (size_t at = 0; at < size; at += MLX5_SEND_WQE_BB)
		memcpy(entry(sq, sq->index++, MLX5_SEND_WQE_BB), wqe + at, MLX5_SEND_WQE_BB);
	__atomic_store_n(&sq->record[MLX5_SND_DBR], htobe32(sq->index), __ATOMIC_RELEASE);
}

/* send SQ HEADER INLINE POINTER: a frame of three parts with these lengths. It does not ring. */
static void
send_frame(char **arguments)
{
	const size_t header = number(arguments[1]);
	const size_t inlined = number(arguments[2]);
	const size_t start = SEGMENT + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start);
	_Alignas(SEGMENT) uint8_t wqe[WQE_SPACE] = {0};
	size_t size = whole_segments(start + header);

	((struct mlx5_wqe_eth_seg *)(wqe + SEGMENT))->inline_hdr_sz = htobe16(header);
	memcpy(wqe + start, rig.buffers, header);
	size = append(wqe, size, header, inlined, true);
	size = append(wqe, size, header + inlined, number(arguments[3]), false);
	enqueue(part_named(arguments[0]), wqe, size, MLX5_OPCODE_SEND);
}

/* empw SQ POINTER INLINE: two frames with these lengths. */
static void
send_empw(char **arguments)
{
	_Alignas(SEGMENT) uint8_t wqe[WQE_SPACE] = {0};
	size_t size = 2 * SEGMENT;

	size = append(wqe, size, 0, number(arguments[1]), false);
	size = append(wqe, size, 0, number(arguments[2]), true);
	enqueue(part_named(arguments[0]), wqe, size, OPCODE_EMPW);
}

/* load FRAME: puts it at the start of the send buffer. */
static void
load(char **arguments)
{
	unhex(arguments[0], rig.buffers, SEND_SPACE);
}

/* ring SQ */
static void
ring(char **arguments)
{
	__atomic_store_n((uint64_t *)rig.uar->reg_addr, part_named(arguments[0])->doorbell,
			 __ATOMIC_RELEASE);
}

/* record QUEUE WORD VALUE */
static void
record(char **arguments)
{
	part_named(arguments[0])->record[number(arguments[1])] = htobe32(number(arguments[2]));
}

/* inject COUNT FRAME */
static void
inject(char **arguments)
{
	uint8_t frame[BUFFER_SIZE];
	const size_t length = unhex(arguments[1], frame, sizeof(frame));

	for (uint64_t count = number(arguments[0]); count > 0; count--)
		require(rig.model->inject(0, frame, length) == 0, "inject");
}

static void
step(char **arguments)
{
	(void)arguments;
	printf("{\"event\": \"step\", \"moved\": %u}\n", rig.model->step());
}

static void
read_clock(char **arguments)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
	struct ibv_device_attr_ex device;

	(void)arguments;
	require(ibv_query_rt_values_ex(rig.context, &values) == 0 &&
			ibv_query_device_ex(rig.context, NULL, &device) == 0,
		"reading the clock");
	printf("{\"event\": \"clock\", \"time\": %ld, \"khz\": %" PRIu64 "}\n",
	       values.raw_clock.tv_nsec, device.hca_core_clock);
}

/* hold 1|0 */
static void
hold(char **arguments)
{
	require(rig.model->hold(0, number(arguments[0])) == 0, "hold");
}

static struct mlx5_cqe64 *
ready_cqe(const struct part *cq)
{
	struct mlx5_cqe64 *cqe = (void *)entry(cq, cq->index, sizeof(*cqe));
	const uint8_t op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	if (op_own >> 4 == MLX5_CQE_INVALID || (op_own & 1) != (cq->index >> cq->log_size & 1))
		return NULL;
	return cqe;
}

/* await CQ: spins, as a poll-mode driver would. */
static void
await(char **arguments)
{
	const struct part *cq = part_named(arguments[0]);

	while (ready_cqe(cq) == NULL)
		continue;
}

static void
print_frame(const struct mlx5_cqe64 *cqe)
{
	const struct part *rq = &rig.parts[rig.sharing == PRIVATE ? be32toh(cqe->srqn_uidx) : RMP];
	const uint16_t index = be16toh(cqe->wqe_counter);
	const struct mlx5_wqe_data_seg *wqe = (void *)entry(rq, index, RQ_SEGMENTS * SEGMENT);
	const uint32_t length = be32toh(cqe->byte_cnt);
	const uint32_t room = be32toh(wqe[wqe->lkey == 0].byte_count); /* A header has no key. */
	const uint8_t *bytes = (const uint8_t *)cqe;

	/*
	 * mlx5dv.h leaves the hash out. Linux's mlx5_cqe64 has it at byte 12, and its type at 16.
	 */
	printf(", \"hash\": %u, \"hash_type\": %u", (uint32_t)get(bytes, 12 * 8, 32), bytes[16]);
	printf(", \"checksum\": %u", (unsigned int)get(bytes, 20 * 8, 16));
	printf(", \"tunnel\": %u, \"tci\": %u", bytes[0], be16toh(cqe->vlan_info));
	printf(", \"metadata\": %u", be32toh(cqe->imm_inval_pkey));
	printf(", \"ok\": %u, \"types\": %u, \"data\": \"", cqe->hds_ip_ext, cqe->l4_hdr_type_etc);
	print_hex(receive_buffer(rq, index), length < room ? length : room);
	print_hex(receive_buffer(rq, index) + BUFFER_SIZE / 2, length < room ? 0 : length - room);
	putchar('"');
}

/* poll CQ: prints and consumes all that is ready. A compressed block is one line. */
static void
poll_cq(char **arguments)
{
	struct part *cq = part_named(arguments[0]);
	struct mlx5_cqe64 *cqe;

	while ((cqe = ready_cqe(cq)) != NULL) {
		const bool compressed = mlx5dv_get_cqe_format(cqe) == CQE_FORMAT_COMPRESSED;
		const uint32_t count = compressed ? be32toh(cqe->byte_cnt) : 1;
		const struct part *queue = &rig.parts[be32toh(cqe->srqn_uidx) % PARTS];
		const bool failed = mlx5dv_get_cqe_opcode(cqe) >= MLX5_CQE_REQ_ERR;
		const uint32_t low = be32toh(cqe->sop_drop_qpn) & 0xffffff;

		printf("{\"event\": \"%s\", \"queue\": \"%s\", \"opcode\": %u, \"syndrome\": %u, "
		       "\"wqe\": %u, \"count\": %u, \"tag\": %u, \"names_queue\": %d",
		       cq->name, queue->name, mlx5dv_get_cqe_opcode(cqe),
		       failed ? ((struct mlx5_err_cqe *)cqe)->syndrome : 0,
		       be16toh(cqe->wqe_counter), count, low, low == queue->number);
		printf(", \"user_index\": %u", be32toh(cqe->srqn_uidx));
		printf(", \"wqe_id\": %u, \"byte_count\": %u", be16toh(cqe->wqe_id),
		       be32toh(cqe->byte_cnt));
		printf(", \"time\": %" PRIu64, be64toh(cqe->timestamp));
		if (mlx5dv_get_cqe_opcode(cqe) == MLX5_CQE_RESP_SEND && !compressed &&
		    be32toh(cqe->byte_cnt) <= UINT16_MAX)
			print_frame(cqe);
		puts("}");
		for (uint32_t i = 0; i < count; i++)
			((struct mlx5_cqe64 *)entry(cq, cq->index++, sizeof(*cqe)))->op_own =
				MLX5_CQE_INVALID << 4;
	}
	__atomic_store_n(cq->record, htobe32(cq->index), __ATOMIC_RELEASE);
}

const struct verb traffic_verbs[] = {
	{"post", 4, post},	  {"send", 4, send_frame},	 {"empw", 3, send_empw},
	{"ring", 1, ring},	  {"record", 3, record},	 {"inject", 2, inject},
	{"step", 0, step},	  {"await", 1, await},		 {"link", 2, post_linked},
	{"hold", 1, hold},	  {"poll", 1, poll_cq},		 {"load", 1, load},
	{"clock", 0, read_clock}, {"strides", 3, post_striding}, {"peek", 2, peek},
	{NULL, 0, NULL},
};
