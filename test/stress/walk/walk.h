/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The oracle: what the manual says the ports must be like after the calls that have succeeded.
 * Nothing here is read from the driver but the capabilities that rte_eth_dev_info_get() gives.
 */

#ifndef WALK_H
#define WALK_H

#include "errand.h"
#include "history.h"
#include "support/check.h"
#include "support/model.h"
#include "support/port.h"

#define PORTS 2
#define QUEUES 4
#define ADDRESSES 4 /* that each port may have */
#define GROUPS 3
#define VLANS 3
#define PRIORITIES 4
#define MAX_TABLE 512
#define BACKLOG 512u /* more than any queue holds */
#define LOG_STRIDES 4
#define LOG_STRIDE_SIZE 11
#define MAX_MTU 9000

#define FOR_EACH_PORT(each) \
	for (struct port * (each) = walk.ports; (each) < walk.ports + PORTS; (each)++)

enum pool {
	POOL_PLAIN,
	POOL_JUMBO,
	POOL_PINNED,
	POOL_MAPPED, /* pinned, in the memory that is given to rte_dev_dma_map() */
	POOL_SMALL,
	POOL_TX, /* No queue receives into it. */
	POOL_GPU, /* pinned, in device memory, for payloads; an ordinary pool unless has_gpu is set
		   */
	POOLS,
};

struct rss {
	uint64_t types;
	uint8_t key[PORT_RSS_KEY_LEN] __rte_aligned(4);
	uint16_t size;
	uint16_t table[MAX_TABLE];
};

struct rule {
	struct rte_flow *handle; /* NULL if the port has no rule of this priority */
	unsigned int address;
	int16_t vlan; /* NO_VLAN takes any frame, as 0 does in the next two */
	unsigned int ip_version;
	unsigned int protocol;
	uint32_t mark; /* 0 for none */
	struct rss target; /* An empty table drops. */
};

/* A frame that has reached a ring. */
struct arrival {
	struct packet packet;
	struct port *port; /* NULL once that is closed */
	uint16_t queue;
	uint16_t slots;
	bool failed; /* It got an error completion. */
	bool orphaned; /* Its port has stopped, and the share group goes on. */
	bool needs_attaching; /* It lies in strides, and no mbuf could take a copy. */
	bool at_risk; /* Its queue may have been restarted. */
	bool stripped;
	bool may_merge; /* Every queue of its RSS table has LRO. */
	bool hashed;
	bool hash_is_stale; /* RSS has changed since it arrived. */
	uint32_t hash;
	uint32_t mark;
};

/* The ring of one queue of a started port, or of a share group. */
struct ring {
	unsigned int users;
	bool shared;
	bool strides;
	bool has_lent; /* The walk has kept some of its packets, so strides may run short. */
	unsigned int room; /* for one frame, in bytes */
	unsigned int descs_per_frame;
	unsigned int sure_slots; /* It has at least these, whenever the driver refills. */
	unsigned int used_slots;
	unsigned int head, tail;
	struct arrival arrivals[BACKLOG];
};

struct rxq_setup {
	enum pool pool;
	uint16_t descs;
	uint16_t split; /* if not 0, so many bytes go to an mbuf of POOL_SMALL first */
	bool discards; /* the bytes after those go nowhere */
	bool in_group;
	bool deferred;
	uint64_t offloads;
};

struct rxq {
	bool set_up;
	bool running;
	bool suspect; /* A fault may have stopped it, and no frame has got through since. */
	enum {
		STRIP_AS_PORT,
		STRIP_ON,
		STRIP_OFF,
	} strip;
	bool has_been_changed; /* Its port has got other settings since the set-up. */
	struct rxq_setup setup;
	struct ring *ring;
};

/* A packet that a Tx queue has taken, and that has not been seen to leave. */
struct departure {
	struct packet packet;
	uint64_t time; /* before which it must not leave, or 0 */
	bool may_leave;
	bool may_be_dropped;
	unsigned int frames_seen;
};

struct losses {
	uint64_t packets, frames, bytes;
};

struct txq {
	bool set_up;
	bool running;
	bool deferred;
	bool suspect; /* as in struct rxq */
	uint16_t descs;
	enum process user; /* It may hold mbufs that only this process can free. */
	enum pool sole_pool; /* with fast free; POOLS before the first packet */
	struct losses unnoticed; /* The driver has until the queue works again to count these. */
	unsigned int head, tail;
	struct departure departures[BACKLOG];
};

enum counter {
	IPACKETS,
	IBYTES,
	IMISSED,
	IERRORS,
	OPACKETS,
	OBYTES,
	OERRORS,
	STOP_DROPPED,
	QUEUE_IPACKETS,
	COUNTERS = QUEUE_IPACKETS + QUEUES,
};

struct devargs {
	bool list, strides, vectors, inlines, multi_packet;
	uint8_t compression; /* the value of rxq_cqe_comp_en */
};

struct config {
	uint16_t rx_queues, tx_queues;
	uint16_t mtu;
	uint16_t max_lro;
	uint64_t rx_offloads, tx_offloads;
	bool interrupts;
	bool loopback; /* It must not change the way of any frame for the far end. */
	bool has_hairpin; /* one more queue of each direction */
};

struct hairpin {
	struct port *peer; /* of both queues */
	uint16_t peer_rx, peer_tx;
	bool is_manual;
	bool is_bound; /* The Tx queue sends the frames of its peer. */
};

struct port {
	bool probed, configured, started;
	char name; /* A or B, whatever its id */
	uint16_t id;
	struct rte_eth_dev_info info;
	struct devargs devargs;
	struct config config;
	struct rxq rxqs[QUEUES];
	struct txq txqs[QUEUES];
	struct hairpin hairpin;
	bool has_mapped;
	bool may_lack_imissed;

	bool promiscuous, all_multicast, isolated;
	unsigned int own_address;
	unsigned int more_addresses, groups, vlans; /* a bit for each */
	struct rss rss;
	struct rule rules[PRIORITIES];

	uint64_t counts[COUNTERS];
	uint64_t cleared[COUNTERS]; /* what resets have taken off the driver's counters */
	uint64_t failed_at_stop; /* These may count in IERRORS or in STOP_DROPPED. */
};

extern struct walk {
	bool mlx4, can_share, can_stride;
	bool can_wait; /* Only then does the walk give packets times, and queues rates. */
	bool has_cmis_module;
	bool stalled, tx_fault_is_set;
	bool has_secondary;
	bool has_gpu;
	bool inlines_l2; /* the adapter needs each frame's first bytes in its WQE */
	uint16_t interface_mtu;
	uint64_t foreign_frames; /* on the cable, which no Tx burst has sent */
	struct port ports[PORTS];
	struct rte_mempool *pools[POOLS];
} walk;

static inline struct port *
neighbour(const struct port *port)
{
	return &walk.ports[port == walk.ports];
}

static inline bool
has(uint64_t bits, uint64_t wanted)
{
	return (bits & wanted) != 0;
}

/* Each step_*() gets a port in the state that the table in main.c asks for. */

/* route.c: where a frame goes */
struct route {
	const struct port *turns; /* the port whose hairpin queue takes the frame, or NULL */
	unsigned int copies;
	struct arrival arrivals[PORTS];
};

extern const int16_t vlan_ids[VLANS];
struct rte_ether_addr unicast_address(const struct port *port, unsigned int index);
struct rte_ether_addr group_address(unsigned int index);
/* Returns false if the manual leaves open which port gets the frame. */
bool route_find(const struct packet *packet, struct route *route);
bool rxq_strips(const struct port *port, const struct rxq *rxq);

/* ring.c: the size of rings, and what waits in them */
uint64_t rxq_offloads(const struct port *port, const struct rxq_setup *setup);
bool ring_is_possible(const struct port *port, uint16_t queue, const struct rxq_setup *setup);
bool ring_holds(const struct port *port, const struct rxq *rxq, uint16_t mtu);
void ring_join(struct port *port, uint16_t queue);
void ring_leave(struct port *port, uint16_t queue);
void ring_drop_waiting(struct ring *ring);
void ring_risk_waiting(struct ring *ring);
/* Fills in what the arrival takes of its ring, and returns whether there is surely room. */
bool ring_measure(struct arrival *arrival);
void ring_add(const struct arrival *arrival);
bool ring_may_skip(const struct ring *ring, const struct arrival *arrival);
void ring_skip_first(struct ring *ring);
struct arrival ring_take_first(struct ring *ring);
void rings_forget(const struct port *port);
void rings_outdate_hashes(const struct port *port);
/* The waiting frames that the driver may or may not have counted as dropped by now. */
unsigned int rings_undecided(const struct port *port);

/* inject.c: frames from the cable */
void step_inject(struct port *port);
void step_flood(struct port *port);
void step_rx_error(struct port *port);

/* stream.c: TCP segments from the cable, for LRO */
void step_stream(struct port *port);

/* receive.c: polls */
enum process rxq_poller(const struct rxq *rxq);
void rxq_drain(struct port *port, uint16_t queue);
void step_poll(struct port *port);

/* kept.c: received packets that the walk holds on to */
void keep_or_free(struct rte_mbuf *mbuf, const struct arrival *arrival, struct ring *ring);
/* Returns false if there is none. Checks that its bytes are still right. */
bool kept_take(struct order *order);
void kept_free_all(void);

/* send.c: bursts of packets */
void send_some(struct port *port, uint16_t queue);
void txq_revive(struct port *port, uint16_t queue);
void step_send(struct port *port);
void step_forward(struct port *port);
void step_tx_error(struct port *port);

/* cable.c: what leaves */
void cable_open(void);
void cable_read_mtu(void);
/* Checks the frames that have left since the last look. */
void cable_watch(void);
/* Lets the adapter work, after which no packet may be left waiting. */
void cable_step(void);
uint8_t txq_sender(const struct port *port, uint16_t queue);
void txq_started(struct txq *txq);
void txq_stopped(struct port *port, struct txq *txq);

/* pacing.c: times and rates */
/* Moves the clock on until no queue is held back. */
void pacing_let_time_pass(void);
void pacing_choose_time(const struct port *port, struct order *order);
/* For a packet that has been seen to leave. */
void pacing_check(const struct port *port, const struct departure *departure);
void step_set_rate(struct port *port);

/* ledger.c: counters */
void ledger_count_received(const struct arrival *arrival, uint32_t length);
void ledger_check(struct port *port, bool with_xstats);
/* Around a call that may clear counters. */
void ledger_before_clearing(struct port *port);
void ledger_after_clearing(struct port *port);
void step_reset_stats(struct port *port);

/* getters.c */
void getters_check(struct port *port);
void step_query_queues(struct port *port);
void step_clean_up(struct port *port);

/* life.c: ports from probe to close */
void port_halt(struct port *port, enum hazard hazard);
void step_probe(struct port *port);
void step_start(struct port *port);
void step_stop(struct port *port);
void step_stop_stalled(struct port *port);
void step_reset(struct port *port);
void step_close(struct port *port);

/* physical.c */
void step_change_fec(struct port *port);
void step_read_module(struct port *port);

/* configure.c */
void step_configure(struct port *port);
void step_set_mtu(struct port *port);

/* queues.c: calls on one queue */
void rxq_set_up(struct port *port, uint16_t queue);
void txq_set_up(struct port *port, uint16_t queue);
void txq_stop(struct port *port, uint16_t queue, enum hazard hazard);
void step_set_up_queue(struct port *port);
void step_switch_rx_queue(struct port *port);
void step_switch_tx_queue(struct port *port);

/* hairpin.c */
/* Does nothing unless the port's configuration has room for hairpin queues. */
void hairpin_set_up(struct port *port);
void hairpin_started(struct port *port);
void hairpin_stopped(struct port *port);
/* Whether a rule's table names only the port's hairpin queue. */
bool hairpin_takes(const struct port *port, const struct rss *target);
/* For a frame that such a rule takes. */
void hairpin_inject(const struct port *port, const struct packet *packet);
void step_bind_or_unbind(struct port *port);

/* filters.c */
void step_change_mode(struct port *port);
void step_change_addresses(struct port *port);
void step_change_vlans(struct port *port);

/* rules.c: RSS and rte_flow */
void rss_randomize(struct rss *rss);
void step_change_rss(struct port *port);
void step_change_rules(struct port *port);

/* pools.c */
void pools_open(void);
/* Checks that each mbuf is back, once and clean. */
void pools_close(void);
enum pool pool_of(const struct rte_mbuf *mbuf);
/* Whether packets can be taken from the pool without starving a ring. */
bool pool_can_spare(enum pool pool);
bool pool_is_pinned(enum pool pool);
void area_prepare_for_stop(const struct port *port);
void step_renew_pool(struct port *port);
void step_map_or_unmap(struct port *port);

/* secondary.c */
void errand_do(enum process process);
enum process any_process(void);
void secondary_leave(void);
void step_secondary(struct port *port);
void step_look(struct port *port);

#endif
