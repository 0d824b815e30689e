/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives libmlx4 its rings and doorbell pages from libmlxring, and creates the objects on them. */

#include <errno.h>
#include <unistd.h>

#include "adapter/privilege.h"
#include "log.h"
#include "mlx4.h"

void
mx4_expect_ring(struct mx_port *port, enum mlxring_kind kind, const struct mx_home *home)
{
	mx4_adapter_of(port)->next_kind = kind;
	mx4_adapter_of(port)->next_home = home;
}

/* The provider names only a size. It asks for the ring, and then for a page of records if need be.
 */
static void *
provide(size_t size, void *arg)
{
	struct mx4_adapter *adapter = arg;
	const enum mlxring_kind kind = adapter->next_kind;
	struct mlxring_buf buf;
	/* The kernel gives the device a list of pages, and no offset into the first. */
	int ret = mlxring_alloc_kind(adapter->base.heap, kind, size, getpagesize(),
				     adapter->next_home->socket, &buf);

	adapter->next_kind = MLXRING_DOORBELL;
	if (ret < 0) {
		errno = -ret;
		adapter->refusal = ret;
		return NULL;
	}
	mlxring_set_owner(adapter->base.heap, &buf,
			  kind == MLXRING_DOORBELL ? "all queues" : adapter->next_home->owner);
	return buf.addr;
}

static void
take_back(void *addr, void *arg)
{
	const struct mx4_adapter *adapter = arg;

	mlxring_free_addr(adapter->base.heap, addr);
}

int
mx4_create_failed(struct mx_port *port, const char *what)
{
	struct mx4_adapter *adapter = mx4_adapter_of(port);
	int refusal = adapter->refusal;

	/* libmlxring has said why it had no memory. */
	adapter->refusal = 0;
	/* The kernel pins each ring. With fork protection on, rdma-core overwrites its errno. */
	if (errno == EINVAL && mx_locked_memory_is_limited())
		errno = ENOMEM;
	return refusal < 0 ? refusal : mx_verbs_failed(adapter->base.name, "create %s", what);
}

int
mx4_install_allocator(struct mx4_adapter *adapter)
{
	struct mlx4dv_ctx_allocators allocators = {provide, take_back, adapter};

	if ((size_t)getpagesize() > MLXRING_CHUNK_SIZE)
		return MX_FAIL(ENOTSUP,
			       "%s: rings cannot be aligned to pages of %d KiB; boot a kernel with "
			       "smaller pages",
			       adapter->base.name, getpagesize() / 1024);
	errno = mlx4dv_set_context_attr(adapter->base.context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS,
					&allocators);
	return errno != 0 ? mx_verbs_failed(adapter->base.name, "install a ring allocator") : 0;
}

/* The provider only zeroes a CQ, and relies on its creation to give the entries to the device. */
static bool
is_empty(const struct mx_cq *cq)
{
	uint8_t status;

	for (uint32_t i = 0; i < cq->size; i++)
		if (mx4_cqe_poll(cq, i, &status))
			return false;
	return true;
}

int
mx4_cq_create(struct mx_port *port, uint32_t slots, const struct mx_home *home,
	      struct ibv_comp_channel *channel, struct ibv_cq **cq, struct mx_cq *view)
{
	struct mlx4dv_cq out = {0};
	struct mlx4dv_obj query = {.cq.out = &out};

	mx4_expect_ring(port, MLXRING_CQ, home);
	/* The provider adds one entry before it rounds up. */
	*cq = ibv_create_cq(port->adapter->context, slots - 1, NULL, channel, 0);
	if (*cq == NULL)
		return mx4_create_failed(port, "a CQ");
	query.cq.in = *cq;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_CQ) == 0 && out.cqe_cnt == slots) {
		/* Entries that are padded to a longer cache line start with their fields. */
		*view = (struct mx_cq){
			.cqes = RTE_PTR_ADD(out.buf.buf,
					    out.cqe_size == 64 ? sizeof(struct mlx4_cqe) : 0),
			.record = out.set_ci_db,
			.size = slots,
			.stride = out.cqe_size,
		};
		if (is_empty(view))
			return 0;
	}
	ibv_destroy_cq(*cq);
	return mx4_unexpected(port, "CQ");
}

int
mx4_unexpected(const struct mx_port *port, const char *ring)
{
	return MX_FAIL(EPROTO,
		       "%s: a new %s is not laid out as expected; report this, with the versions "
		       "of rdma-core and the kernel",
		       port->adapter->name, ring);
}

int
mx4_qp_advance(struct mx_port *port, struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr step = {.qp_state = IBV_QPS_RESET, .port_num = port->number};

	errno = 0;
	while (errno == 0 && step.qp_state++ != state)
		errno = ibv_modify_qp(qp, &step,
				      IBV_QP_STATE |
					      (step.qp_state == IBV_QPS_INIT ? IBV_QP_PORT : 0));
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "make a QP ready") : 0;
}

int
mx4_qp_reset(struct mx_port *port, struct ibv_qp *qp)
{
	errno = ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RESET}, IBV_QP_STATE);
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "reset a queue") : 0;
}

int
mx4_qp_create(struct mx_port *port, struct ibv_qp_init_attr_ex *attr, enum ibv_qp_state state,
	      struct ibv_qp **qp)
{
	int ret;

	attr->qp_type = IBV_QPT_RAW_PACKET;
	attr->comp_mask |= IBV_QP_INIT_ATTR_PD;
	attr->pd = port->adapter->pd;
	*qp = ibv_create_qp_ex(port->adapter->context, attr);
	if (*qp == NULL)
		return mx4_create_failed(port, "a raw QP");
	ret = mx4_qp_advance(port, *qp, state);
	if (ret < 0) {
		ibv_destroy_qp(*qp);
		*qp = NULL;
	}
	return ret;
}

int
mx4_finish_destroy(struct mx_port *port, int error, struct ibv_cq *cq)
{
	errno = error;
	if (error != 0)
		return mx_verbs_failed(port->adapter->name, "destroy a queue");
	ibv_destroy_cq(cq);
	return 0;
}
