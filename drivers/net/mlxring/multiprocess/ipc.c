/* SPDX-License-Identifier: BSD-3-Clause */

/* The channel between processes. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_alarm.h>

#include "ipc.h"
#include "log.h"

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

void
mx_ipc_tell(struct mx_port *port, enum mx_topic topic)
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

void
mx_ipc_serve(struct mx_port *port, bool serve)
{
	pthread_mutex_lock(&served_lock);
	served[port->data->port_id] = serve ? port : NULL;
	pthread_mutex_unlock(&served_lock);
	if (!serve)
		mx_ipc_tell(port, MX_TELL_CLOSING);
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

void
mx_ipc_return(const struct mx_buffers *buffers)
{
	struct rte_mp_msg datagram =
		wrap(&(struct mx_message){.topic = MX_RETURN_BUFFERS, .buffers = *buffers});

	rte_mp_sendmsg(&datagram);
}

struct postponed {
	struct mx_message message;
	char peer[];
};

static void
on_alarm(void *arg)
{
	struct postponed *postponed = arg;
	struct rte_mp_msg reply = wrap(&postponed->message);

	if (postponed->message.topic == MX_RETURN_BUFFERS)
		mx_buffers_release(&postponed->message.buffers);
	else
		mx_secondary_hear(&postponed->message);
	if (postponed->message.serial != 0)
		rte_mp_reply(&reply, postponed->peer);
	free(postponed);
}

/*
 * For a message that runs the application's callbacks. If one frees memory, it waits for replies
 * that only EAL's thread for messages can receive. So it runs on the interrupt thread.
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
	struct rte_mp_msg reply;
	struct mx_port *port;
	int fd = -1, ret = 0;

	if (datagram->len_param != sizeof(message))
		return MX_FAIL(EPROTO,
			       "another process runs another build of this driver; use one");
	memcpy(&message, datagram->param, sizeof(message));
	if (message.topic == MX_RETURN_BUFFERS && message.buffers.sender != mx_sender) {
		if (mx_is_primary())
			mx_ipc_return(&message.buffers);
		return 0;
	}
	if (message.topic == MX_RETURN_BUFFERS || message.topic == MX_TELL_CLOSING)
		return postpone(&message, peer);
	pthread_mutex_lock(&served_lock);
	port = addressee(&message);
	if (mx_is_primary())
		message.result = port != NULL ? mx_primary_answer(port, &message, &fd) : -ENODEV;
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
