/* SPDX-License-Identifier: BSD-3-Clause */

/* The flow rules of ibv_create_flow(), as Linux's RDMA core hands them to any family. */

#ifndef MLXSIM_FLOWSPEC_H
#define MLXSIM_FLOWSPEC_H

#include "frame/packet.h"
#include "uverbs.h"

enum {
	SPEC_ETH = 0x20,
	SPEC_IPV4 = 0x30,
	SPEC_TCP = 0x40,
	SPEC_UDP = 0x41,
};

/* The numbers of the verbs interface. */
enum flowspec_type {
	FLOWSPEC_NORMAL,
	FLOWSPEC_ALL_DEFAULT,
	FLOWSPEC_MC_DEFAULT,
	FLOWSPEC_SNIFFER,
};

/* In network byte order. */
struct flowspec_fields {
	struct ib_uverbs_flow_eth_filter eth;
	struct ib_uverbs_flow_ipv4_filter ipv4;
	struct ib_uverbs_flow_tcp_udp_filter ports;
};

struct flowspec {
	struct object *qp;
	enum flowspec_type type;
	unsigned int priority;
	unsigned int port;
	bool has_eth;
	bool has_ipv4;
	uint8_t l4_protocol; /* IPPROTO_TCP, IPPROTO_UDP or 0 */
	uint8_t unmasked_mac[6]; /* the destination as it was given, which Linux looks at */
	struct flowspec_fields value; /* zero outside the mask */
	struct flowspec_fields mask;
};

/* Decodes a CREATE_FLOW. A spec of another kind gets EINVAL. Returns 0 or a negative errno. */
int flowspec_read(const struct command *command, struct flowspec *spec);
void flowspec_reply(const struct command *command, const struct object *flow);

/* Compares headers alone. Of an IPv4 header, only addresses and protocol can match. */
bool flowspec_matches(const struct flowspec *spec, const struct packet *packet);
/* Whether two rules differ in nothing but their QPs. */
bool flowspec_equal(const struct flowspec *a, const struct flowspec *b);

#endif
