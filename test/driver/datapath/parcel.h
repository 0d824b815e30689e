/* SPDX-License-Identifier: BSD-3-Clause */

/* Packets of every kind for Tx, each with the frames that it must become on the wire. */

#ifndef DATAPATH_PARCEL_H
#define DATAPATH_PARCEL_H

#include "support/fixture.h"

/* Where a packet's data lies. Each of the first three has a key of its own. */
enum place {
	FIRST_POOL,
	SECOND_POOL,
	THIRD_POOL,
	ANY_POOL, /* one of those, at random */
	CLONED,
	SHARED, /* the packet has a second owner */
	EXTERNAL, /* a buffer in EAL's heap */
	UNREGISTERED, /* the packet must be dropped */
};

/* What stands between the Ethernet addresses and the IP header. */
enum link {
	UNTAGGED,
	ONE_TAG,
	TWO_TAGS,
	PPPOE, /* as long as two tags, but no adapter steps over it */
};

struct parcel {
	uint16_t shortest, longest; /* without tags; 0 for 64 bytes */
	uint8_t segments; /* 0 for one */
	enum place place;
	enum link link;
	bool tcp;
	bool sums;
	bool gets_tag;
	bool tso;
	bool torn; /* its segments do not add up, so it must be dropped */
};

struct post {
	struct fixture fixture;
	uint64_t rng;
	uint32_t seq;
	struct rte_mempool *pools[ANY_POOL];
	struct rte_eth_stats due; /* what the port must have counted */
};

/* Starts a port with those of the offloads that it has, and registers every place. */
void post_open(struct post *post, uint64_t offloads);
/* Sends one burst, which the port takes as far as it can. Returns how many it took. */
unsigned int post_send(struct post *post, const struct parcel *const *parcels, unsigned int n);
/* Checks that exactly the frames that are due arrive, in order, and that they were counted. */
void post_check(struct post *post);
/* Checks that every mbuf and external buffer has come back once. */
void post_close(struct post *post);

#endif
