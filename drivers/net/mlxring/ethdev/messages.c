/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives the messages of other processes, and tells the secondaries what becomes of a port. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_alarm.h>

#include "memory/keys.h"
#include "processes.h"
#include "tx/senders.h"

static struct rte_eth_dev *served[RTE_MAX_ETHPORTS];
/* Held while a request is answered, so that its port cannot close meanwhile. */
static pthread_mutex_t served_lock = PTHREAD_MUTEX_INITIALIZER;

/* Sends the secondaries a message about the port, and waits for their replies. */
static void
tell(const struct mx_port *port, enum mx_topic topic)
{
	struct mx_message message = {.topic = topic, .port_id = port->data->port_id};
	const struct mx_message unawaited = message;

	if (!port->shared.followed || mx_ipc_request(&message, NULL) == 0)
		return;
	MX_LOG(WARNING, "%s: a secondary process does not answer; load this driver in each",
	       port->data->name);
	/* EAL stopped at the secondary that did not answer, so send again to reach the others. */
	mx_ipc_post(&unawaited);
}

static void
note_segment(void *outside, const struct mlxring_segment_info *segment,
	     const struct mlxring_buf_info *buf __rte_unused)
{
	*(bool *)outside |= segment->memzone == NULL;
}

/*
 * Whether any ring lies, or could come to lie, outside EAL's memory. The policies count as well as
 * the present segments, since a queue may be set up while the port runs.
 */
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
mx_primary_announce(struct mx_port *port, bool running)
{
	port->shared.private_rings = has_private_rings(port->adapter);
	port->shared.running = running;
	tell(port, MX_TELL_CHANGED);
}

void
mx_primary_serve(struct rte_eth_dev *dev, bool serve)
{
	pthread_mutex_lock(&served_lock);
	served[dev->data->port_id] = serve ? dev : NULL;
	pthread_mutex_unlock(&served_lock);
	if (!serve)
		tell(mx_port_of(dev), MX_TELL_CLOSING);
}

/*
 * Finds the port that a request is for. A request for a key names an MR table instead of a port,
 * and any port that uses the table can answer.
 */
static struct rte_eth_dev *
addressee(struct mx_message *message)
{
	const struct mx_mr_table *table = MX_PAYLOAD(message, struct mx_key_request)->table;

	for (unsigned int id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (served[id] != NULL &&
		    (message->topic == MX_ASK_KEY ? mx_port_of(served[id])->adapter->mrs == table
						  : id == message->port_id))
			return served[id];
	return NULL;
}

struct postponed {
	struct mx_message message;
	char peer[];
};

static void
on_alarm(void *arg)
{
	struct postponed *postponed = arg;
	struct mx_message *message = &postponed->message;

	if (message->topic == MX_RETURN_BUFFERS)
		mx_buffers_release(MX_PAYLOAD(message, struct mx_buffers));
	else
		mx_secondary_hear(message);
	mx_ipc_reply(message, -1, postponed->peer);
	free(postponed);
}

/*
 * Handles a message later, on the interrupt thread, because it runs the application's callbacks. A
 * callback that frees EAL memory waits for replies from other processes. Only EAL's message thread
 * can receive those, so the callback must not run on that thread.
 */
static int
postpone(const struct mx_message *message, const char *peer)
{
	const size_t size = strlen(peer) + 1;
	struct postponed *postponed = malloc(sizeof(*postponed) + size);

	if (postponed != NULL) {
		postponed->message = *message;
		memcpy(postponed->peer, peer, size);
		if (rte_eal_alarm_set(1, on_alarm, postponed) == 0)
			return 0;
	}
	free(postponed);
	return MX_FAIL(ENOMEM, "out of memory; a message from another process is lost");
}

static int
on_message(const struct rte_mp_msg *datagram, const void *peer)
{
	struct mx_message message;
	struct rte_eth_dev *dev;
	int fd = -1, ret = mx_ipc_read(datagram, &message);

	if (ret < 0)
		return ret;
	if (message.topic == MX_RETURN_BUFFERS &&
	    MX_PAYLOAD(&message, struct mx_buffers)->sender != mx_sender) {
		if (mx_is_primary())
			mx_ipc_post(&message);
		return 0;
	}
	if (message.topic == MX_RETURN_BUFFERS || message.topic == MX_TELL_CLOSING)
		return postpone(&message, peer);
	pthread_mutex_lock(&served_lock);
	dev = addressee(&message);
	if (mx_is_primary())
		message.result = dev != NULL ? mx_primary_answer(dev, &message, &fd) : -ENODEV;
	else
		mx_secondary_hear(&message);
	ret = mx_ipc_reply(&message, fd, peer);
	pthread_mutex_unlock(&served_lock);
	return ret;
}

/*
 * The channel opens at load time, because even a secondary without a port must reply. Registering
 * fails only if EAL allows no secondary processes.
 */
RTE_INIT(open_channel)
{
	rte_mp_action_register(MX_IPC_CHANNEL, on_message);
}
