/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that post and poll: through libmlx4's own code, or straight into its rings. */

#include "cx3.h"

#include <endian.h>
#include <string.h>

#define BLOCK 64
#define SEGMENT 16
#define GAP 8 /* between the parts of a buffer, so that the device must follow the list */

/* A request's wr_id is the number of its buffer, which counts from 0. */
static unsigned int buffers_taken;
static struct {
	unsigned int parts;
	unsigned int part_size;
} layouts[BUFFERS];

/* Blocks that "write" has filled. */
static uint32_t written[SLOTS];

static uint8_t *
part_of(uint64_t id, unsigned int part)
{
	return rig.buffers + id % BUFFERS * BUFFER_SIZE +
	       part * (layouts[id % BUFFERS].part_size + GAP);
}

/* Describes a new buffer in as many parts as are set. The last may be short. */
static uint64_t
take_buffer(struct ibv_sge *list, size_t length, const uint8_t *data)
{
	const uint64_t id = buffers_taken++;
	const size_t size = (length + settings.parts - 1) / settings.parts;

	require(settings.parts <= MAX_SEGMENTS && settings.parts * (size + GAP) <= BUFFER_SIZE,
		"room for the parts");
	layouts[id % BUFFERS].parts = settings.parts;
	layouts[id % BUFFERS].part_size = size;
	for (size_t i = 0, at = 0; i < settings.parts; at += list[i++].length) {
		list[i] = (struct ibv_sge){(uintptr_t)part_of(id, i) + settings.address_delta,
					   size < length - at ? size : length - at,
					   rig.mr->lkey + settings.key_delta};
		if (data != NULL)
			memcpy(part_of(id, i), data + at, list[i].length);
	}
	return id;
}

/* post QP|WQ|srq COUNT LENGTH */
static void
post(char **arguments)
{
	const char *name = arguments[0];

	for (uint64_t left = number(arguments[1]); left > 0; left--) {
		struct ibv_sge list[MAX_SEGMENTS];
		struct ibv_recv_wr wr = {.sg_list = list, .num_sge = settings.parts}, *bad;
		int ret;

		wr.wr_id = take_buffer(list, number(arguments[2]), NULL);
		if (name[0] == 's')
			ret = ibv_post_srq_recv(rig.srq, &wr, &bad);
		else if (name[0] == 'w')
			ret = ibv_post_wq_recv(rig.wqs[slot_of(name)], &wr, &bad);
		else
			ret = ibv_post_recv(rig.qps[slot_of(name)], &wr, &bad);
		require(ret == 0, "posting a receive");
	}
}

/* send QP HEX */
static void
post_send(char **arguments)
{
	struct ibv_sge list[MAX_SEGMENTS];
	uint8_t frame[BUFFER_SIZE];
	struct ibv_send_wr *bad, wr = {
					 .sg_list = list,
					 .num_sge = settings.parts,
					 .opcode = IBV_WR_SEND,
					 .send_flags = settings.send_flags |
						       (settings.signal ? IBV_SEND_SIGNALED : 0) |
						       (settings.send_inline ? IBV_SEND_INLINE : 0),
				 };

	wr.wr_id = take_buffer(list, unhex(arguments[1], frame, sizeof(frame)), frame);
	require(ibv_post_send(rig.qps[slot_of(arguments[0])], &wr, &bad) == 0, "posting a send");
}

static void
print_queue(uint32_t qp_number)
{
	for (unsigned int i = 0; i < SLOTS; i++) {
		if (rig.qps[i] != NULL && rig.qps[i]->qp_num == qp_number)
			printf(", \"queue\": \"q%u\"", i);
		if (rig.wqs[i] != NULL && rig.wqs[i]->wq_num == qp_number)
			printf(", \"queue\": \"w%u\"", i);
	}
}

static void
print_completion(const char *event, const struct ibv_wc *wc)
{
	const size_t size = layouts[wc->wr_id % BUFFERS].part_size;
	size_t left = wc->status == IBV_WC_SUCCESS && wc->opcode == IBV_WC_RECV ? wc->byte_len : 0;

	printf("{\"event\": \"%s\", \"id\": %u, \"status\": %d", event, (unsigned int)wc->wr_id,
	       wc->status);
	print_queue(wc->qp_num);
	if (wc->status == IBV_WC_SUCCESS)
		printf(", \"checksums_ok\": %d", !!(wc->wc_flags & IBV_WC_IP_CSUM_OK));
	printf(", \"data\": \"");
	for (unsigned int i = 0; i < layouts[wc->wr_id % BUFFERS].parts; i++) {
		const size_t part = left < size ? left : size;

		print_hex(part_of(wc->wr_id, i), part);
		left -= part;
	}
	puts("\"}");
}

struct ibv_cq *
cq_named(const char *name)
{
	return strcmp(name, "tx") == 0 ? rig.tx_cq : rig.rx_cq;
}

struct mlx4dv_cq
expose_cq(const char *name)
{
	struct mlx4dv_cq cq = {.comp_mask = MLX4DV_CQ_MASK_UAR};
	struct mlx4dv_obj object = {.cq = {cq_named(name), &cq}};

	require(mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ) == 0, "exposing the CQ");
	return cq;
}

/* poll tx|rx */
static void
poll_cq(char **arguments)
{
	struct ibv_wc wc;
	int ret;

	while ((ret = ibv_poll_cq(cq_named(arguments[0]), 1, &wc)) == 1)
		print_completion(arguments[0], &wc);
	require(ret == 0, "polling");
}

/* peek tx|rx INDEX: reads an entry through the structure of mlx4dv.h. */
static void
peek(char **arguments)
{
	const struct mlx4dv_cq cq = expose_cq(arguments[0]);
	const struct mlx4_cqe *cqe;

	cqe = (struct mlx4_cqe *)((uint8_t *)cq.buf.buf +
				  (number(arguments[1]) + 1) * cq.cqe_size) -
	      1;
	printf("{\"event\": \"cqe\", \"size\": %d, \"last\": %u, \"status\": %u, \"hash\": %u, "
	       "\"index\": %u, \"syndrome\": %u",
	       cq.cqe_size, cqe->owner_sr_opcode, be32toh(cqe->status),
	       be32toh(cqe->immed_rss_invalid), be16toh(cqe->wqe_index),
	       ((const struct mlx4_err_cqe *)cqe)->syndrome);
	printf(", \"tunnel\": %u", be32toh(cqe->vlan_my_qpn) & ~MLX4_CQE_QPN_MASK);
	print_queue(be32toh(cqe->vlan_my_qpn) & MLX4_CQE_QPN_MASK);
	puts("}");
}

static struct mlx4dv_qp
expose_qp(const char *name)
{
	struct mlx4dv_qp qp = {0};
	struct mlx4dv_obj object = {.qp = {rig.qps[slot_of(name)], &qp}};

	require(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP) == 0, "exposing the QP");
	return qp;
}

static uint32_t
sq_blocks(const struct mlx4dv_qp *qp)
{
	return (qp->sq.wqe_cnt << qp->sq.wqe_shift) / BLOCK;
}

static __be32 *
sq_word(const struct mlx4dv_qp *qp, uint32_t block, size_t offset)
{
	return (__be32 *)((uint8_t *)qp->buf.buf + qp->sq.offset +
			  (block * BLOCK + offset) % (sq_blocks(qp) * BLOCK));
}

/* Returns the size of the segment. */
static size_t
write_lso_segment(const struct mlx4dv_qp *qp, uint32_t block, const uint8_t *headers)
{
	const size_t start = sizeof(struct mlx4_wqe_ctrl_seg);

	*sq_word(qp, block, start) = htobe32(settings.mss << 16 | settings.header_size);
	for (size_t i = 0; i < settings.header_size; i++)
		*(uint8_t *)sq_word(qp, block, start + sizeof(__be32) + i) = headers[i];
	return (sizeof(__be32) + settings.header_size + SEGMENT - 1) / SEGMENT * SEGMENT;
}

/*
 * write QP HEX: a WQE of packed blocks, as net_mlx4 writes them; for LSO if a header size is set.
 * It rings no doorbell.
 */
static void
write_wqe(char **arguments)
{
	const struct mlx4dv_qp qp = expose_qp(arguments[0]);
	uint32_t *block = &written[slot_of(arguments[0])];
	struct ibv_sge list[MAX_SEGMENTS];
	uint8_t frame[BUFFER_SIZE];
	const size_t length = unhex(arguments[1], frame, sizeof(frame));
	const bool lso = settings.header_size > 0;
	const size_t start = SEGMENT + (lso ? write_lso_segment(&qp, *block, frame) : 0);
	const struct mlx4_wqe_ctrl_seg control = {
		.owner_opcode =
			htobe32((lso ? MLX4_OPCODE_LSO : MLX4_OPCODE_SEND) | settings.owner_bits |
				(*block & sq_blocks(&qp) ? 1U << 31 : 0)),
		.fence_size = start / SEGMENT + settings.parts,
		.srcrb_flags = htobe32(MLX4_WQE_CTRL_SOLICIT | settings.control_bits |
				       (settings.signal ? MLX4_WQE_CTRL_CQ_UPDATE : 0)),
	};

	take_buffer(list, length - settings.header_size, frame + settings.header_size);
	for (unsigned int i = 0; i < settings.parts; i++) {
		const struct mlx4_wqe_data_seg segment = {
			htobe32(list[i].length), htobe32(list[i].lkey), htobe64(list[i].addr)};

		memcpy(sq_word(&qp, *block, start + i * SEGMENT), &segment, sizeof(segment));
	}
	memcpy(sq_word(&qp, *block, 0), &control, sizeof(control));
	*block += (control.fence_size + 3) / 4;
}

/* poke QP OFFSET WORD: at an offset in the send ring. */
static void
poke(char **arguments)
{
	const struct mlx4dv_qp qp = expose_qp(arguments[0]);

	*sq_word(&qp, 0, number(arguments[1])) = htobe32(number(arguments[2]));
}

/* stamp QP: makes every block invalid for the pass in which it will next be written. */
static void
stamp(char **arguments)
{
	const struct mlx4dv_qp qp = expose_qp(arguments[0]);
	const uint32_t first = written[slot_of(arguments[0])];

	for (uint32_t block = first; block < first + sq_blocks(&qp); block++)
		*sq_word(&qp, block, 0) = htobe32(block & sq_blocks(&qp) ? 0x7fffffff : 0xffffffff);
}

/* ring QP DELTA: a doorbell with the QP's number plus the delta. */
static void
ring(char **arguments)
{
	const struct mlx4dv_qp qp = expose_qp(arguments[0]);

	*(volatile uint32_t *)qp.sdb =
		htobe32(be32toh(qp.doorbell_qpn) + (number(arguments[1]) << 8));
}

/* record QP|srq COUNT */
static void
record(char **arguments)
{
	struct mlx4dv_srq srq = {0};
	struct mlx4dv_obj object = {.srq = {rig.srq, &srq}};
	const bool shared = arguments[0][0] == 's';

	require(!shared || mlx4dv_init_obj(&object, MLX4DV_OBJ_SRQ) == 0, "exposing the SRQ");
	*(shared ? srq.db : expose_qp(arguments[0]).rdb) = htobe32(number(arguments[1]));
}

/* link INDEX NEXT: in the SRQ. */
static void
link_wqe(char **arguments)
{
	struct mlx4dv_srq srq = {0};
	struct mlx4dv_obj object = {.srq = {rig.srq, &srq}};
	struct mlx4_wqe_srq_next_seg *link;

	require(mlx4dv_init_obj(&object, MLX4DV_OBJ_SRQ) == 0, "exposing the SRQ");
	link = (void *)((uint8_t *)srq.buf.buf + (number(arguments[0]) << srq.wqe_shift));
	link->next_wqe_index = htobe16(number(arguments[1]));
}

const struct verb traffic_verbs[] = {
	{"post", 3, post},	 {"send", 2, post_send}, {"poll", 1, poll_cq}, {"peek", 2, peek},
	{"write", 2, write_wqe}, {"poke", 3, poke},	 {"stamp", 1, stamp},  {"ring", 2, ring},
	{"record", 2, record},	 {"link", 2, link_wqe},	 {NULL, 0, NULL},
};
