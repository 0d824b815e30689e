/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_errno.h>

#include "ipc.h"
#include "log.h"

#define TIMEOUT_S 5
#define BUSY_TRIES 5000
#define BUSY_US 1000

static_assert(sizeof(struct mx_message) <= RTE_MP_MAX_PARAM_LEN, "fits one datagram");

static struct rte_mp_msg
wrap(const struct mx_message *message)
{
	struct rte_mp_msg datagram = {.name = MX_IPC_CHANNEL, .len_param = sizeof(*message)};

	memcpy(datagram.param, message, sizeof(*message));
	return datagram;
}

int
mx_ipc_request(struct mx_message *message, int *fd)
{
	/* EAL allows only one pending request for each channel name. */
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
		/* A reply with another serial is a late one, to a request that timed out. */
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

int
mx_ipc_ask_once(struct mx_message *message, int *fd)
{
	static _Atomic bool orphaned;
	const int ret = orphaned ? -ENOTCONN : mx_ipc_request(message, fd);

	if (ret == -ENOTCONN && !orphaned)
		MX_LOG(ERR, "the primary process is gone; restart it, and then this one");
	if (ret == -ENOTCONN)
		orphaned = true;
	return ret;
}

int
mx_ipc_ask(struct mx_message *message, int *fd)
{
	int ret;

	for (int tries = 1; (ret = mx_ipc_ask_once(message, fd)) == -EAGAIN && tries < BUSY_TRIES;
	     tries++)
		rte_delay_us_sleep(BUSY_US);
	return ret;
}

void
mx_ipc_post(const struct mx_message *message)
{
	struct rte_mp_msg datagram = wrap(message);

	rte_mp_sendmsg(&datagram);
}

int
mx_ipc_read(const struct rte_mp_msg *datagram, struct mx_message *message)
{
	if (datagram->len_param != sizeof(*message))
		return MX_FAIL(EPROTO,
			       "another process runs another build of this driver; use one");
	memcpy(message, datagram->param, sizeof(*message));
	return 0;
}

int
mx_ipc_reply(const struct mx_message *message, int fd, const void *peer)
{
	struct rte_mp_msg reply = wrap(message);

	reply.fds[0] = fd;
	reply.num_fds = fd >= 0;
	return message->serial != 0 ? rte_mp_reply(&reply, peer) : 0;
}
