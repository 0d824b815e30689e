/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 family's control path: ConnectX-4 and later, through DevX. */

#ifndef MX5_MLX5_H
#define MX5_MLX5_H

#include "cmd.h"
#include "family.h"
#include "rx.h"
#include "rx/ops.h"
#include "rx/rxq.h"
#include "steering/lookup.h"
#include "tx.h"
#include "tx/ops.h"

/* What the flow tables of one direction can be. */
struct mx5_table_caps {
	uint8_t levels;
	uint8_t log_max_size;
	bool decaps;
	bool reformats;
};

struct mx5_lro_caps {
	uint32_t timeouts[4]; /* in microseconds, the shortest first */
	bool counts_from_l2; /* a TIR's size covers all headers, and not only TCP's */
	bool in_tunnels;
};

struct mx5_caps {
	struct mx5_lro_caps lro;
	struct mx5_table_caps tables[2]; /* for ingress and egress */
	uint16_t function; /* the vhca id, by which a hairpin queue names its peer's adapter */
	uint8_t log_hairpin_packets; /* the most that a hairpin queue can hold */
	bool rmp;
	bool cyclic_rmp;
	bool enhanced_mpw;
	bool wqe_vlan_insert;
	bool software_parser;
	uint8_t cq_entry_size; /* as a CQ's context has it */
	uint8_t vport_inline_mode;
	uint8_t inline_size; /* header bytes that must be inside each send WQE */
	uint8_t wqe_segs; /* the longest send WQE */
	/* An adapter with a real-time clock may refuse the other timestamp format. */
	bool sq_real_time;
	bool rq_real_time;
};

struct mx5_adapter {
	struct mx_adapter base;
	struct mx5_caps caps;
	uint32_t pdn;
	uint32_t eqn;
	struct mlx5dv_devx_uar *uar; /* for all CQs, and for SQs whose port has none of its own */
	bool uar_is_uncached;
};

struct mx5_port {
	struct mx_port base;
	struct mx5_object transport_domain;
	struct mx5_object tis;
	struct mlx5dv_devx_uar *uncached_uar; /* for its SQs with sq_db_nc=1, or NULL */
	uint8_t min_inline; /* bytes of each packet that go inside its send WQE */
	struct mx5_object counters; /* optional */
	struct mlx5dv_devx_event_channel *errors; /* error events of the port's SQs and members */
	bool unwatched; /* a subscription to that channel has failed, and been logged */
	struct {
		struct ibv_cq *cq;
		struct ibv_qp *qp;
	} loopback;
	/* What the port's rules share; see steering.h. */
	struct mx_lookup root_matchers;
	struct mx_lookup tables;
	struct mx_lookup matchers;
	struct mx5_flow *catch_all; /* for the filters that have gates; see steering.c */
	unsigned int catch_all_users;
	struct mx5_counted {
		struct mlx5dv_dr_domain *domain;
		struct mlx5dv_dr_table *root;
		bool is_tried;
	} counted[2]; /* for ingress and egress; see counted.c */
};

/* A device object and the memory it works in. */
struct mx5_ring {
	struct mlxring_ring memory;
	struct mx5_object object;
};

/* An RQ, or in a shared ring the RMP. */
struct mx5_rq {
	struct mx5_ring ring; /* a member's RQ has no memory of its own */
	bool strips_vlan; /* as the RQ was last told */
};

struct mx5_rx_objects {
	struct mx5_rx_ring ring;
	struct mx5_ring cq;
	struct mx5_rq rq;
	uint32_t last_user_index;
	struct mlx5dv_devx_event_channel *channel;
	uint32_t events; /* completion events read so far, which arming needs */
};

struct mx5_member {
	struct mx_member base;
	struct mx5_rq rq;
};

struct mx5_txq_objects {
	struct mx5_txq queue;
	struct mx5_ring cq;
	struct mx5_ring sq;
	struct mlx5dv_pp *rate; /* NULL without a limit */
	bool has_had_rate; /* the SQ may still name an entry of the table of rates */
};

static inline struct mx5_port *
mx5_port(struct mx_port *port)
{
	return (struct mx5_port *)port;
}

static inline const struct mx5_adapter *
mx5_adapter_of(const struct mx_port *port)
{
	return (const struct mx5_adapter *)port->adapter;
}

/* The RQ of a member, or without one that of a private ring. */
static inline struct mx5_rq *
mx5_rq_of(struct mx_rx_ring *ring, struct mx_member *member)
{
	return member != NULL ? &((struct mx5_member *)member)->rq
			      : &((struct mx5_rx_objects *)ring)->rq;
}

/*
 * A queue's ts_format. As in net_mlx5, the choice is left to firmware, unless the queue uses its
 * clock. Then, as in Linux's mlx5e, the queue names the one that the port reads.
 */
static inline unsigned int
mx5_ts_format(bool has_real_time, bool uses_clock)
{
	if (!has_real_time)
		return MX5_TS_FREE_RUNNING;
	return uses_clock ? MX5_TS_REAL_TIME : MX5_TS_DEFAULT;
}

/* caps.c */
int mx5_read_caps(struct mx5_adapter *adapter);

/* rule_caps.c. The pages are those of the general, Ethernet and flow table capabilities. */
void mx5_read_rule_caps(struct mx5_adapter *adapter, const rte_be32_t *general,
			const rte_be32_t *ethernet, const rte_be32_t *tables);
void mx5_choose_crc_or_decap(struct mx_port *port);

/* loopback.c */
int mx5_loop_back(struct mx_port *port, bool on);

/* lro.c */
void mx5_read_lro_caps(struct mx5_adapter *adapter, const rte_be32_t *ethernet);
uint32_t mx5_lro_timeout(const struct mx_port *port);

/* counted.c */
void mx5_counted_close(struct mx5_port *port);

/* counters.c */
void mx5_counters_alloc(struct mx5_port *port);
int mx5_missed(struct mx_port *port, uint32_t *count);

/* umem.c */
int mx5_register_segment(void *adapter, void *addr, size_t size, void **cookie);
int mx5_register_dmabuf(void *adapter, int fd, size_t size, void **cookie);
int mx5_deregister_segment(void *adapter, void *cookie);

/* objects.c */
/* rx is NULL for the CQ of a send queue. */
int mx5_cq_create(const struct mx5_adapter *adapter, uint32_t slots,
		  const struct mx_rx_settings *rx, const struct mx_placement *placement,
		  struct mx5_ring *cq, struct mx_cq *view);
/* Completes a command for an object with a work queue, and sends it. */
int mx5_wq_create(const struct mx5_adapter *adapter, const char *action, rte_be32_t *in,
		  const struct mlxring_geometry *geometry, const struct mx_placement *placement,
		  struct mx5_ring *wq);
int mx5_ring_destroy(const struct mx_adapter *adapter, struct mx5_ring *ring);
int mx5_queue_destroy(const struct mx_adapter *adapter, struct mx5_ring *wq, struct mx5_ring *cq);

/* rq.c, sq.c */
int mx5_rx_create(struct mx_port *port, struct mx_rx_ring *ring, bool strip);
int mx5_rx_destroy(struct mx_port *port, struct mx_rx_ring *ring);
int mx5_rx_set_ready(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		     bool ready);
int mx5_rx_strip_vlan(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		      bool strip);
int mx5_rx_produced(struct mx_port *port, struct mx_rx_ring *ring);
int mx5_member_create(struct mx_port *port, struct mx_member *member, bool strip, uint32_t *id);
int mx5_member_destroy(struct mx_port *port, struct mx_member *member);
int mx5_member_is_in_error(struct mx_port *port, struct mx_member *member);
int mx5_txq_create(struct mx_port *port, struct mx_txq *txq);
int mx5_txq_set_ready(struct mx_port *port, struct mx_txq *txq, bool ready);
int mx5_txq_destroy(struct mx_port *port, struct mx_txq *txq);
int mx5_txq_is_in_error(struct mx_port *port, struct mx_txq *txq);
void mx5_txq_halt(struct mx_port *port, struct mx_txq *txq);
uint32_t mx5_tx_read_wqe(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost);

/* rate.c */
/* Takes an entry of the table of rates. For a rate of 0 that is NULL. */
int mx5_rate_alloc(const struct mx_port *port, uint32_t mbps, struct mlx5dv_pp **entry);
void mx5_rate_free(const struct mx_port *port, struct mlx5dv_pp **entry);
/* Adds the entry to a command that makes or keeps an SQ ready. */
void mx5_name_rate(rte_be32_t *in, const struct mlx5dv_pp *entry);
int mx5_txq_set_rate(struct mx_port *port, struct mx_txq *txq, uint32_t mbps);

/* events.c */
int mx5_events_open(struct mx_port *port, struct mx5_rx_objects *objects);
void mx5_events_close(struct mx5_rx_objects *objects);
void mx5_watch_queue(struct mx5_port *port, const struct mx5_object *queue);
void mx5_rx_disarm(struct mx_rx_ring *ring);
void mx5_rx_arm(struct mx_port *port, struct mx_rx_ring *ring);

/* ptype.c */
struct mx_headers mx5_headers(unsigned int code);

#endif
