/* SPDX-License-Identifier: BSD-3-Clause */

/* The channel between processes, and the primary's end of it. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ipc.h"
#include "log.h"
#include "port/link.h"

#define CHANNEL "net_mlxring"
#define TIMEOUT_S 5

static_assert(sizeof(struct mx_message) <= RTE_MP_MAX_PARAM_LEN, "fits one datagram");

static struct mx_port *served[RTE_MAX_ETHPORTS];
/* Held while a request is answered, so that its port cannot close meanwhile. */
static pthread_mutex_t served_lock = PTHREAD_MUTEX_INITIALIZER;

static struct rte_mp_msg
wrap(const struct mx_message *message)
{
	struct rte_mp_msg datagram = {.name = CHANNEL, .len_param = sizeof(*message)};

	memcpy(datagram.param, message, sizeof(*message));
	return datagram;
}

int
mx_ipc_request(struct mx_message *message, int *fd)
{
	/* EAL allows one pending request of a name. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static uint32_t serials;
	struct rte_mp_msg datagram;
	struct rte_mp_reply replies;
	int ret;

	pthread_mutex_lock(&lock);
	message->serial = (serials += 2) + 1;
	datagram = wrap(message);
	ret = rte_mp_request_sync(&datagram, &replies, &(struct timespec){.tv_sec = TIMEOUT_S});
	pthread_mutex_unlock(&lock);
	if (ret < 0)
		return rte_errno == ECONNREFUSED || rte_errno == ENOENT ? -ENOTCONN : -ETIMEDOUT;
	ret = mx_is_primary() ? 0 : -ETIMEDOUT;
	for (int i = 0; i < replies.nb_received; i++) {
		const struct rte_mp_msg *reply = &replies.msgs[i];
		struct mx_message answer;

		memcpy(&answer, reply->param, sizeof(answer));
		/* Any other is the late reply to a request that timed out. */
		if (answer.serial == message->serial) {
			*message = answer;
			ret = answer.result;
		}
		if (reply->num_fds > 0 && ret == 0 && fd != NULL)
			*fd = reply->fds[0];
		else if (reply->num_fds > 0)
			close(reply->fds[0]);
	}
	free(replies.msgs);
	return ret;
}

static void
tell(struct mx_port *port, enum mx_topic topic)
{
	struct mx_message message = {.topic = topic, .port_id = port->data->port_id};
	struct rte_mp_msg unawaited = wrap(&message);

	if (!port->shared.followed || mx_ipc_request(&message, NULL) == 0)
		return;
	MX_LOG(WARNING, "%s: a secondary process does not answer; load this driver in each",
	       port->data->name);
	/* EAL gave up at the silent one, before it reached the rest. */
	rte_mp_sendmsg(&unawaited);
}

static void
note_segment(void *outside, const struct mlxring_segment_info *segment,
	     const struct mlxring_buf_info *buf __rte_unused)
{
	*(bool *)outside |= segment->memzone == NULL;
}

/* A policy that can fall back counts too, since a queue may be set up while the port runs. */
static bool
has_private_rings(const struct mx_adapter *adapter)
{
	bool outside = false;

	for (int kind = 0; kind < MLXRING_KINDS; kind++)
		outside |= adapter->policies[kind] > MLXRING_POLICY_CONTIG;
	mlxring_heap_walk(adapter->heap, note_segment, &outside);
	return outside;
}

void
mx_ipc_announce(struct mx_port *port, bool running)
{
	port->shared.private_rings = has_private_rings(port->adapter);
	port->shared.running = running;
	tell(port, MX_TELL_CHANGED);
}

void
mx_ipc_serve(struct mx_port *port, bool serve)
{
	pthread_mutex_lock(&served_lock);
	served[port->data->port_id] = serve ? port : NULL;
	pthread_mutex_unlock(&served_lock);
	if (!serve)
		tell(port, MX_TELL_CLOSING);
}

/*
 * Whoever holds the adapter's lock may be allocating memory, which waits for replies that only
 * this thread can receive. So the secondary has to ask again.
 */
static int
count(struct rte_eth_dev *dev, enum mx_topic topic)
{
	struct mx_port *port = mx_port_of(dev);
	struct rte_eth_stats stats = {0};
	int ret;

	if (pthread_mutex_trylock(&port->adapter->lock) != 0)
		return -EAGAIN;
	if (topic == MX_ASK_STATS) {
		ret = mx_stats_get(dev, &stats);
		port->shared.stats = stats;
	} else if (topic == MX_ASK_XSTATS) {
		ret = mx_xstats_get(dev, port->shared.xstats, MX_MAX_XSTATS);
	} else {
		ret = topic == MX_ASK_STATS_RESET ? mx_stats_reset(dev) : mx_xstats_reset(dev);
	}
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

static int
answer(struct mx_port *port, struct mx_message *message, int *fd)
{
	struct rte_eth_dev *dev = &rte_eth_devices[port->data->port_id];

	switch (message->topic) {
	case MX_ASK_ATTACH:
		port->shared.followed = true;
		*fd = port->adapter->context->cmd_fd;
		return 0;
	case MX_ASK_KEY:
		return mx_mr_key(message->table, &message->data, &message->key) ? 0 : -EFAULT;
	case MX_ASK_DROP_POOL:
		mx_mr_drop_pool(port->adapter->mrs, message->data.pool);
		return 0;
	case MX_ASK_RESTART_RX:
	case MX_ASK_RESTART_TX:
		return mx_restart_queue(message->port_id, message->topic == MX_ASK_RESTART_RX,
					message->queue);
	case MX_ASK_LINK:
		return mx_link_read(dev);
	case MX_ASK_FLOW_CTRL:
		return mx_flow_ctrl_get(dev, &message->flow_ctrl);
	default:
		return count(dev, message->topic);
	}
}

static struct mx_port *
addressee(const struct mx_message *message)
{
	for (unsigned int id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (served[id] != NULL &&
		    (message->table != NULL ? served[id]->adapter->mrs == message->table
					    : id == message->port_id))
			return served[id];
	return NULL;
}

static int
on_message(const struct rte_mp_msg *datagram, const void *peer)
{
	struct mx_message message;
	struct rte_mp_msg reply;
	struct mx_port *port;
	int fd = -1, ret = 0;

	if (datagram->len_param != sizeof(message))
		return MX_FAIL(EPROTO,
			       "another process runs another build of this driver; use one");
	memcpy(&message, datagram->param, sizeof(message));
	pthread_mutex_lock(&served_lock);
	port = addressee(&message);
	if (mx_is_primary())
		message.result = port != NULL ? answer(port, &message, &fd) : -ENODEV;
	else
		mx_secondary_hear(&message);
	reply = wrap(&message);
	reply.fds[0] = fd;
	reply.num_fds = fd >= 0;
	if (message.serial != 0)
		ret = rte_mp_reply(&reply, peer);
	pthread_mutex_unlock(&served_lock);
	return ret;
}

/* Even a secondary without a port must reply. This fails only where EAL allows no secondary. */
RTE_INIT(open_channel)
{
	rte_mp_action_register(CHANNEL, on_message);
}
