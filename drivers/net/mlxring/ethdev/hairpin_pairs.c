/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Binds and unbinds pairs of hairpin queues, in the order of net_mlx5 and Linux: the Tx queue is
 * made ready first, and reset last.
 *
 * The queues of a pair can belong to two adapters, so neither adapter's lock would do. pairs_lock
 * guards all that this file changes, and keeps an open port's hairpin queues from going away.
 */

#include <errno.h>

#include "hairpin.h"

enum {
	RX,
	TX
};

/* ethdev leaves this struct to each driver. */
struct rte_hairpin_peer_info {
	struct mx_hairpin_end end;
};

static pthread_mutex_t pairs_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* By id, the ports whose hairpin queues have device objects. */
static struct rte_eth_dev *open_ports[RTE_MAX_ETHPORTS];

/* Yields the value of a call, which is made under pairs_lock. */
#define LOCKED(call)                               \
	__extension__({                            \
		int locked_result;                 \
                                                   \
		pthread_mutex_lock(&pairs_lock);   \
		locked_result = (call);            \
		pthread_mutex_unlock(&pairs_lock); \
		locked_result;                     \
	})

int
mx_hairpin_check_peer(const struct rte_eth_dev *dev, uint16_t port_id)
{
	if (rte_eth_dev_is_valid_port(port_id) && mx_is_ours(&rte_eth_devices[port_id]))
		return 0;
	return MX_FAIL(
		ENODEV,
		"%s: its hairpin peer, port %u, is not a port of this driver; let this driver "
		"serve both",
		dev->data->name, port_id);
}

static bool
is_same(struct rte_eth_hairpin_peer a, struct rte_eth_hairpin_peer b)
{
	return a.port == b.port && a.queue == b.queue;
}

/* Returns NULL, or what keeps two queues from being a pair. */
static const char *
misfit(const struct mx_hairpin_end *a, const struct mx_hairpin_end *b)
{
	if (!is_same(a->peer, b->self) || !is_same(b->peer, a->self))
		return "they do not name each other; give each the other as its peer";
	if (a->card != b->card)
		return "they are on different cards; use ports of one card";
	if (a->is_manual != b->is_manual || a->is_explicit != b->is_explicit)
		return "they differ in manual_bind or tx_explicit; set them up alike";
	if (a->log_bytes != b->log_bytes)
		return "their buffers differ in size; give both ports the same hp_buf_log_sz";
	return NULL;
}

/* NULL unless that is a hairpin queue of an open port. */
static struct mx_hairpin *
find(struct rte_eth_hairpin_peer place, bool sends)
{
	const struct rte_eth_dev *dev = open_ports[place.port];

	return dev != NULL ? mx_hairpin_of(dev->data, sends, place.queue) : NULL;
}

static struct mx_hairpin *
find_own(const struct rte_eth_dev *dev, uint16_t index, bool sends)
{
	return find((struct rte_eth_hairpin_peer){dev->data->port_id, index}, sends);
}

static struct mx_hairpin *
partner_of(const struct mx_hairpin *queue)
{
	struct mx_hairpin *partner = find(queue->end.peer, !queue->sends);

	return partner != NULL && is_same(partner->end.peer, queue->end.self) ? partner : NULL;
}

static void
set_bound(struct mx_hairpin *queue, bool is_bound)
{
	struct mx_hairpin *partner = partner_of(queue);

	queue->is_bound = is_bound;
	if (partner != NULL)
		partner->is_bound = is_bound;
}

/* Describes a queue to the queue that wants to be its peer, if the two fit. */
static int
describe(const struct rte_eth_dev *dev, uint16_t index, bool sends,
	 const struct mx_hairpin_end *asker, struct mx_hairpin_end *answer)
{
	const struct mx_hairpin *queue = find_own(dev, index, sends);
	const bool is_open = open_ports[dev->data->port_id] != NULL;
	const char *why = "that is no hairpin queue; set it up as one";

	if (queue != NULL && mx_adapter_is_gone(queue->port->adapter))
		why = "that port's adapter has been removed; close the port";
	else if (queue != NULL)
		why = misfit(asker, &queue->end);
	else if (!is_open)
		why = "that port is stopped; start both ports first";
	if (why != NULL)
		return MX_FAIL(is_open ? EINVAL : EBUSY,
			       "port %u %cxq %u cannot be bound to port %u %cxq %u: %s",
			       asker->self.port, sends ? 'r' : 't', asker->self.queue,
			       dev->data->port_id, sends ? 't' : 'r', index, why);
	*answer = queue->end;
	return 0;
}

/* net_mlx5 does not say who asks, and its struct for the answer is another. */
int
mx_hairpin_peer_update(struct rte_eth_dev *dev, uint16_t index, struct rte_hairpin_peer_info *asker,
		       struct rte_hairpin_peer_info *answer, uint32_t asker_sends)
{
	if (asker == NULL)
		return MX_FAIL(ENODEV,
			       "%s: another driver's port cannot be its hairpin peer; let this "
			       "driver serve both",
			       dev->data->name);
	return LOCKED(describe(dev, index, !asker_sends, &asker->end, &answer->end));
}

static int
make_ready(struct mx_hairpin *queue, const struct mx_hairpin_end *peer)
{
	const int ret =
		queue != NULL ? mx_hairpin_ops_of(queue->port)->make_ready(queue, peer) : -EINVAL;

	if (ret == 0)
		queue->is_ready = true;
	return ret;
}

int
mx_hairpin_peer_bind(struct rte_eth_dev *dev, uint16_t index, struct rte_hairpin_peer_info *peer,
		     uint32_t sends)
{
	return LOCKED(make_ready(find_own(dev, index, sends), &peer->end));
}

/* Accepts NULL. The queue of an adapter that has been removed counts as reset. */
static int
reset(struct mx_hairpin *queue)
{
	int ret;

	if (queue == NULL || !queue->is_ready)
		return 0;
	ret = mx_hairpin_ops_of(queue->port)->reset(queue);
	if (ret < 0 && !mx_adapter_is_gone(queue->port->adapter))
		return ret;
	queue->is_ready = false;
	set_bound(queue, false);
	return 0;
}

int
mx_hairpin_peer_unbind(struct rte_eth_dev *dev, uint16_t index, uint32_t sends)
{
	return LOCKED(reset(find_own(dev, index, sends)));
}

static int
unbind_pair(struct mx_hairpin *tx)
{
	const int ret = reset(partner_of(tx));

	return ret < 0 ? ret : reset(tx);
}

static int
bind_pair(struct rte_eth_dev *dev, struct mx_hairpin *tx)
{
	const struct rte_eth_hairpin_peer place = tx->end.peer;
	struct rte_hairpin_peer_info own = {tx->end}, other;
	struct rte_eth_dev *peer = &rte_eth_devices[place.port];
	int ret = mx_hairpin_check_peer(dev, place.port);

	if (ret == 0)
		ret = mx_hairpin_peer_update(peer, place.queue, &own, &other, TX);
	/* A queue whose reset has failed is still ready for its former peer. */
	if (ret == 0)
		ret = unbind_pair(tx);
	if (ret < 0)
		return ret;
	ret = make_ready(tx, &other.end);
	if (ret == 0)
		ret = mx_hairpin_peer_bind(peer, place.queue, &own, RX);
	if (ret == 0)
		set_bound(tx, true);
	else
		reset(tx);
	return ret;
}

static bool
leads_from(const struct mx_hairpin *tx, uint16_t rx_port)
{
	return rx_port == RTE_MAX_ETHPORTS || rx_port == tx->end.peer.port;
}

/* Binds all of the pairs that are not yet bound, or none. */
static int
bind_port(struct rte_eth_dev *dev, uint16_t rx_port)
{
	bool is_new[RTE_MAX_QUEUES_PER_PORT] = {0};
	struct mx_hairpin *tx;
	int ret = 0;

	MX_HAIRPIN_FOREACH(tx, dev->data, TX) {
		if (ret < 0 || tx->is_bound || !leads_from(tx, rx_port))
			continue;
		ret = bind_pair(dev, tx);
		is_new[tx->end.self.queue] = ret == 0;
	}
	MX_HAIRPIN_FOREACH(tx, dev->data, TX)
		if (ret < 0 && is_new[tx->end.self.queue])
			unbind_pair(tx);
	return ret;
}

int
mx_hairpin_bind(struct rte_eth_dev *dev, uint16_t rx_port)
{
	const int ret = rx_port != RTE_MAX_ETHPORTS ? mx_hairpin_check_peer(dev, rx_port) : 0;

	return ret < 0 ? ret : LOCKED(bind_port(dev, rx_port));
}

/* As with net_mlx5, a pair that the start has bound stays so. */
static int
unbind_port(struct rte_eth_dev *dev, uint16_t rx_port)
{
	struct mx_hairpin *tx;
	int ret = 0;

	MX_HAIRPIN_FOREACH(tx, dev->data, TX)
		if (ret == 0 && tx->end.is_manual && leads_from(tx, rx_port))
			ret = unbind_pair(tx);
	return ret;
}

int
mx_hairpin_unbind(struct rte_eth_dev *dev, uint16_t rx_port)
{
	return LOCKED(unbind_port(dev, rx_port));
}

static int
open_port(struct rte_eth_dev *dev)
{
	struct mx_hairpin_end unused;
	struct mx_hairpin *queue;
	int ret = 0;

	open_ports[dev->data->port_id] = dev;
	/* An Rx queue that no Tx queue names would lose its frames, so each is checked too. */
	MX_HAIRPIN_FOREACH(queue, dev->data, RX)
		if (ret == 0 && !queue->end.is_manual)
			ret = describe(dev, queue->end.peer.queue, TX, &queue->end, &unused);
	MX_HAIRPIN_FOREACH(queue, dev->data, TX)
		if (ret == 0 && !queue->end.is_manual)
			ret = bind_pair(dev, queue);
	return ret;
}

int
mx_pairs_start(struct rte_eth_dev *dev)
{
	return LOCKED(open_port(dev));
}

/*
 * A refusal cannot hold up the stop. This port's queue is about to be destroyed, and the next
 * binding resets the other.
 */
static void
part(struct mx_hairpin *queue)
{
	struct mx_hairpin *partner = partner_of(queue);

	reset(queue->sends ? partner : queue);
	reset(queue->sends ? queue : partner);
	set_bound(queue, false);
}

void
mx_pairs_stop(struct rte_eth_dev *dev)
{
	struct rte_eth_dev **open = &open_ports[dev->data->port_id];
	struct mx_hairpin *queue;

	pthread_mutex_lock(&pairs_lock);
	for (int sends = RX; *open != NULL && sends <= TX; sends++)
		MX_HAIRPIN_FOREACH(queue, dev->data, sends)
			part(queue);
	*open = NULL;
	pthread_mutex_unlock(&pairs_lock);
}
