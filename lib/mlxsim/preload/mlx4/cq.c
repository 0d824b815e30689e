/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating and destroying completion queues. */

#include <errno.h>
#include <rdma/mlx4-abi.h>
#include <string.h>

#include "methods.h"
#include "preload/process/pin.h"
#include "preload/uverbs/events.h"

static int
pin(struct cq *cq, struct buffer provider_in)
{
	const size_t size = (size_t)cq->base.nic->config->cqe_size << cq->log_size;
	struct mlx4_ib_create_cq in;
	int ret;

	buffer_read(provider_in, &in, sizeof(in));
	ret = window_pin_ring(&cq->ring, &cq->base, in.buf_addr, size);
	if (ret < 0)
		return ret;
	/*
	 * libmlx4 zeroes the ring, so every entry would look valid. Linux's mlx4_init_user_cqes()
	 * fills it.
	 */
	memset(cq->ring.addr, CQE_FILL, size);
	return window_pin_dbrec(&cq->dbrec, &cq->base, in.db_addr, CQ_RECORD_SIZE);
}

int
mlx4_cq_create(struct request *request)
{
	const struct verbs_command command = provider_parts(request);
	uint32_t entries = attr_number(request, UVERBS_ATTR_CREATE_CQ_CQE);
	struct mlx4_ib_create_cq_resp reply = {0};
	struct cq *cq;
	int ret;

	if (entries < 1 || entries > MAX_CQES ||
	    attr_number(request, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR) >= COMPLETION_VECTORS)
		return refuse(EINVAL, "a CQ of %u entries, or with an unknown vector", entries);
	if (attr_number(request, UVERBS_ATTR_CREATE_CQ_FLAGS) != 0)
		return refuse(EOPNOTSUPP, "CQ flags are not modelled");
	cq = object_create(request->context, &mlx4_cq_class);
	if (cq == NULL)
		return -ENOMEM;
	cq->log_size = log2_up(entries + 1);
	cq->has_listener = attr_find(request, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL) != NULL;
	ret = notifier_open(&listeners_of(&cq->base)->notifier, request);
	if (ret == 0)
		ret = pin(cq, command.provider_in);
	if (ret < 0) {
		object_destroy(&cq->base);
		return ret;
	}
	entries = (1U << cq->log_size) - 1;
	reply.cqn = cq->base.number;
	attr_reply_handle(request, UVERBS_ATTR_CREATE_CQ_HANDLE, cq->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &entries, sizeof(entries));
	buffer_write(command.provider_out, &reply, sizeof(reply));
	return 0;
}

int
mlx4_cq_destroy(struct request *request)
{
	struct cq *cq = attr_object(request, UVERBS_ATTR_DESTROY_CQ_HANDLE, UVERBS_OBJECT_CQ);

	if (cq == NULL)
		return refuse(ENOENT, "destroying an unknown CQ");
	/* Read the doorbells now: later, one that names this CQ would break a rule. */
	mlx4_uar_collect(request->context);
	return notifier_destroy_cq(&listeners_of(&cq->base)->notifier, request, &cq->base);
}
