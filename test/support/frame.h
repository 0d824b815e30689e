/* SPDX-License-Identifier: BSD-3-Clause */

/* Test frames: every byte follows from a small description, so a receiver can rebuild them. */

#ifndef SUPPORT_FRAME_H
#define SUPPORT_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>
#include <rte_mbuf.h>

#define FRAME_MIN_LEN RTE_ETHER_HDR_LEN
#define FRAME_MAX_LEN RTE_MBUF_DEFAULT_DATAROOM

enum frame_kind {
	FRAME_NON_IP,
	FRAME_IPV4_UDP,
	FRAME_IPV4_TCP,
	FRAME_IPV4_FRAGMENT,
	FRAME_IPV4_OTHER,
	FRAME_IPV6_UDP,
	FRAME_IPV6_TCP,
	FRAME_IPV6_FRAGMENT,
	FRAME_IPV6_OTHER,
	FRAME_KINDS,
};

/* The source address holds sender and seq, so that even a bare Ethernet header carries them. */
struct frame {
	struct rte_ether_addr dst;
	uint16_t length; /* without FCS; from frame_min_length(kind) to FRAME_MAX_LEN */
	enum frame_kind kind;
	uint32_t flow; /* picks the IP addresses and ports */
	uint32_t seq;
	uint32_t seed; /* with sender and seq, picks the payload */
	uint8_t sender;
};

const char *frame_kind_name(enum frame_kind kind);
uint16_t frame_min_length(enum frame_kind kind);

/* Writes frame->length bytes, with valid checksums. */
void frame_build(const struct frame *frame, void *buffer);

/* The frame in one segment, or NULL if the pool is empty. */
struct rte_mbuf *frame_to_mbuf(const struct frame *frame, struct rte_mempool *pool);

/* The frame cut at random places into that many segments, or one per byte if it is shorter. */
struct rte_mbuf *frame_to_chain(const struct frame *frame, struct rte_mempool *pool,
				unsigned int segments, uint64_t *rng);

/* Reads sender and seq back. Returns false if the mbuf holds no test frame. */
bool frame_identify(const struct rte_mbuf *mbuf, uint8_t *sender, uint32_t *seq);

/* Returns the offset of the first wrong or missing byte, or -1. Extra bytes are not looked at. */
int frame_compare(const struct frame *frame, const struct rte_mbuf *mbuf);

/* The packet type that a ConnectX adapter reports. */
uint32_t frame_packet_type(const struct frame *frame);

/* The Toeplitz hash under these RTE_ETH_RSS_* types. Returns false if none covers the frame. */
bool frame_rss_hash(const struct frame *frame, uint64_t types, const uint8_t *key, uint32_t *hash);

#endif
