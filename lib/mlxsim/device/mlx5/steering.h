/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * From a frame to an RQ: a rule picks a TIR, whose hash picks an entry of an RQT.
 *
 * A rule drops, or leads to a direct or indirect TIR, and may set a tag. MODIFY_RQT replaces a
 * table's entries, and MODIFY_TIR a TIR's table and hash.
 *
 * In the outer and inner headers, a mask may cover MAC addresses, EtherType, the first VLAN tag, IP
 * version, addresses, protocol, DSCP, ECN, TTL, the fragment flag, ports, TCP flags and the IPv6
 * flow label. It may also cover the VXLAN VNI, and GRE's flags, protocol and key. Any other mask
 * gets EOPNOTSUPP, and one in a section that the criteria leave out gets EINVAL. Rules from
 * ibv_create_flow() take Ethernet, IPv4, TCP and UDP specs.
 *
 * The order is that of Linux:
 * 1. Each priority from 0 to 15 is a table, and the lowest number is searched first.
 * 2. Rules for multicast MAC or IPv4 addresses share one table after those, whatever their
 *    priority. The default rules of verbs come last.
 * 3. In a table, rules of one mask form a group, and a new group takes the first gap. Once there
 *    are six groups, each further value gets a group of its own.
 * 4. Equal rules share an entry, and each of their TIRs gets a copy. If one drops and the other
 *    does not, or the second asks for another tag, the second gets EEXIST.
 */

#ifndef MLXSIM_DEVICE_MLX5_STEERING_H
#define MLXSIM_DEVICE_MLX5_STEERING_H

#include "match.h"
#include "queues.h"

struct rqt {
	struct object base;
	unsigned int max_size;
	unsigned int size;
	struct rq **entries;
};

struct tir;

struct flow {
	struct object base;
	union match mask;
	union match value;
	unsigned int priority; /* Each priority has a table of its own. */
	unsigned int group; /* The table is searched group by group. */
	struct tir *tir; /* NULL to drop */
	uint32_t tag;
};

extern struct object_class flow_class, tir_class, rqt_class;

bool rqt_create(struct mailbox *mailbox);
bool rqt_modify(struct mailbox *mailbox);
bool tir_create(struct mailbox *mailbox);
bool tir_modify(struct mailbox *mailbox);
void tir_receive(const struct tir *tir, const struct packet *packet, uint32_t flow_tag);

/* Whether two rules have the same priority and mask. */
bool flows_share_mask(const struct flow *a, const struct flow *b);
/* Whether two rules also have the same value, and so are one entry of the table. */
bool flows_share_entry(const struct flow *a, const struct flow *b);
void flow_receive(struct nic *nic, const struct packet *packet);

#endif
