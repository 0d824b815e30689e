/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects that last as long as an adapter or a port, and the family's tables. */

#include <errno.h>

#include <rte_hypervisor.h>

#include "base/vector.h"
#include "hairpin.h"
#include "mlx5.h"
#include "send.h"

static struct ibv_context *
open_context(struct ibv_device *device)
{
	struct mlx5dv_context_attr attr = {.flags = MLX5DV_CONTEXT_FLAGS_DEVX};

	return mlx5dv_open_device(device, &attr);
}

/*
 * Refuses an e-switch in switchdev mode. There, a DevX SQ's frames do not reach the cable, and the
 * driver's rules would take the frames of every virtual function. Only in that mode does Linux
 * report a vport, or EOPNOTSUPP for a verbs port that has no representor. On a kernel without the
 * query, the mode shows as several verbs ports, one for each vport.
 */
static int
check_eswitch(const struct mx_adapter *adapter)
{
	struct ibv_device_attr attr = {0};
	struct mlx5dv_port port = {0};
	int error = mlx5dv_query_port(adapter->context, 1, &port);

	if (error == EPROTONOSUPPORT)
		error = ibv_query_device(adapter->context, &attr);
	if (error == EOPNOTSUPP || (port.flags & MLX5DV_QUERY_PORT_VPORT) != 0 ||
	    attr.phys_port_cnt > 1)
		return MX_FAIL(
			ENOTSUP,
			"%s: the e-switch is in switchdev mode, where nothing sent would reach "
			"the cable; use a virtual function or the stock driver, or run devlink "
			"dev eswitch set pci/%s mode legacy",
			adapter->name, adapter->pci);
	errno = error;
	return error != 0 ? mx_verbs_failed(adapter->name, "read the e-switch's mode") : 0;
}

static bool
is_virtual_function(const struct mx_adapter *adapter)
{
	static const uint16_t ids[] = {0x1014, 0x1016, 0x1018, 0x101a, 0x101c, 0x101e, 0xa2d3};

	for (size_t i = 0; i < RTE_DIM(ids); i++)
		if (adapter->pci_device_id == ids[i])
			return true;
	return false;
}

static void
look_for_esxi(struct mx_adapter *adapter)
{
	adapter->esxi.is_host =
		is_virtual_function(adapter) && rte_hypervisor_get() == RTE_HYPERVISOR_VMWARE;
	if (adapter->esxi.is_host)
		MX_LOG(NOTICE,
		       "%s: ESXi passes tagged frames only for the VLANs of the VLAN filter and of "
		       "flow rules, even in promiscuous mode",
		       adapter->name);
}

static int
adapter_init(struct mx_adapter *base)
{
	struct mx5_adapter *adapter = (struct mx5_adapter *)base;
	struct mlx5dv_pd pd = {0};
	struct mlx5dv_obj query = {.pd = {.in = base->pd, .out = &pd}};
	int ret = check_eswitch(base);

	if (ret == 0)
		ret = mx5_read_caps(adapter);
	if (ret < 0)
		return ret;
	errno = mlx5dv_init_obj(&query, MLX5DV_OBJ_PD);
	if (errno != 0)
		return mx_verbs_failed(base->name, "read the protection domain's number");
	adapter->pdn = pd.pdn;
	/* A sub-function has its parent's PCI id, but no address. */
	base->filtered_vf = is_virtual_function(base) || base->pci[0] == '\0';
	look_for_esxi(base);
	/* A CQ must name an event queue even if it is never armed. */
	errno = mlx5dv_devx_query_eqn(base->context, 0, &adapter->eqn);
	if (errno != 0)
		return mx_verbs_failed(base->name, "find an event queue");
	/* Some virtual machines cannot map a write-combining page. */
	adapter->uar = mlx5dv_devx_alloc_uar(base->context, MLX5DV_UAR_ALLOC_TYPE_BF);
	adapter->uar_is_uncached = adapter->uar == NULL;
	if (adapter->uar_is_uncached)
		adapter->uar = mlx5dv_devx_alloc_uar(base->context, MLX5DV_UAR_ALLOC_TYPE_NC);
	if (adapter->uar == NULL)
		return mx_verbs_failed(base->name, "allocate a doorbell page");
	return 0;
}

static void
adapter_fini(struct mx_adapter *base)
{
	mlx5dv_devx_free_uar(((struct mx5_adapter *)base)->uar);
}

/* Fits the port's limits to its devargs. */
static int
apply_devargs(struct mx5_port *port)
{
	const struct mx5_caps *caps = &mx5_adapter_of(&port->base)->caps;
	const struct mx_devargs *args = &port->base.args;
	struct mx_limits *limits = &port->base.limits;

	if (port->base.adapter->filtered_vf && !args->vf_nl_en)
		return MX_FAIL(
			ENOTSUP,
			"%s: devarg vf_nl_en=0 forbids adding addresses and modes to the "
			"interface, which this driver does on a virtual function; leave it out, "
			"or use the stock driver",
			port->base.data->name);
	limits->can_share = args->srq == MX_RING_LIST ? caps->rmp : caps->cyclic_rmp;
	limits->striding = args->mprq_en;
	limits->null_key = mx_mr_null_key(port->base.adapter->mrs);
	mx5_choose_crc_or_decap(&port->base);
	/* If a WQE inlines anything, the adapter needs the whole Ethernet header there. */
	port->min_inline =
		args->txq_inline_min > 0 ? RTE_MAX(args->txq_inline_min, MX5_L2_INLINE) : 0;
	port->min_inline = RTE_MAX(port->min_inline, caps->inline_size);
	/* A multi-packet WQE has no place for each packet's inlined header. */
	limits->multi_packet = args->txq_mpw_en && caps->enhanced_mpw && port->min_inline == 0;
	limits->tx_descs /= mx5_packet_blocks(port->min_inline);
	limits->tx_segments = caps->wqe_segs - mx5_header_segs(port->min_inline);
	mx_devargs_log_ignored(port->base.data->name, args);
	return 0;
}

static int
port_init(struct mx_port *base)
{
	rte_be32_t domain[MX5_SHORT_WORDS] = {0}, tis[MX5_TIS_WORDS] = {0};
	struct mx5_port *port = mx5_port(base);
	int ret = apply_devargs(port);

	if (ret < 0)
		return ret;
	mx5_set(domain, MX5_OPCODE, MX5_ALLOC_TRANSPORT_DOMAIN);
	ret = mx5_create(base->adapter, "allocate a transport domain", domain, sizeof(domain),
			 &port->transport_domain);
	if (ret < 0)
		return ret;
	mx5_set(tis, MX5_OPCODE, MX5_CREATE_TIS);
	mx5_set(tis, MX5_TRANSPORT_DOMAIN, port->transport_domain.number);
	ret = mx5_create(base->adapter, "create a TIS", tis, sizeof(tis), &port->tis);
	if (ret < 0) {
		mx5_destroy(base->adapter, &port->transport_domain);
		return ret;
	}
	mx5_counters_alloc(port);
	/*
	 * Like net_mlx5, the port makes do with the other kind of page if it cannot have this one.
	 */
	if (base->args.sq_db_nc == MX_DOORBELL_UNCACHED)
		port->uncached_uar =
			mlx5dv_devx_alloc_uar(base->adapter->context, MLX5DV_UAR_ALLOC_TYPE_NC);
	return 0;
}

static void
port_fini(struct mx_port *base)
{
	struct mx5_port *port = mx5_port(base);

	mx5_counted_close(port);
	mx5_loop_back(base, false);
	if (port->errors != NULL)
		mlx5dv_devx_destroy_event_channel(port->errors);
	if (port->uncached_uar != NULL)
		mlx5dv_devx_free_uar(port->uncached_uar);
	mx5_destroy(base->adapter, &port->counters);
	mx5_destroy(base->adapter, &port->tis);
	mx5_destroy(base->adapter, &port->transport_domain);
}

const struct mx_device_ops mx5_device_ops = {
	.name = "mlx5",
	.id = MLXRING_MLX5,
	.needs_devx = true,
	.relaxed_ordering = true,
	.adapter_size = sizeof(struct mx5_adapter),
	.port_size = sizeof(struct mx5_port),
	.hairpin = &mx5_hairpin_ops,
	.serves = mlx5dv_is_supported,
	.open_context = open_context,
	.adapter_init = adapter_init,
	.adapter_fini = adapter_fini,
	.register_segment = mx5_register_segment,
	.register_dmabuf = mx5_register_dmabuf,
	.deregister_segment = mx5_deregister_segment,
	.port_init = port_init,
	.port_fini = port_fini,
	.missed = mx5_missed,
	.loop_back = mx5_loop_back,
};

const struct mx_rx_ops mx5_rx_ops = {
	.ring_size = sizeof(struct mx5_rx_objects),
	.member_size = sizeof(struct mx5_member),
	.headers = mx5_headers,
	.scalar = mx5_rx_burst,
	.vector = MX_RX_VECTOR_FUNCTION(mx5_rx_burst),
	.waiting = mx5_rx_waiting,
	.produced = mx5_rx_produced,
	.lro_timeout = mx5_lro_timeout,
	.discard = mx5_rx_discard,
	.create = mx5_rx_create,
	.destroy = mx5_rx_destroy,
	.set_ready = mx5_rx_set_ready,
	.strip_vlan = mx5_rx_strip_vlan,
	.disarm = mx5_rx_disarm,
	.arm = mx5_rx_arm,
	.member_create = mx5_member_create,
	.member_destroy = mx5_member_destroy,
	.member_is_in_error = mx5_member_is_in_error,
};

const struct mx_tx_ops mx5_tx_ops = {
	.size = sizeof(struct mx5_txq_objects),
	.scalar = mx5_tx_burst,
	.vector = MX_TX_VECTOR_FUNCTION(mx5_tx_burst),
	.signal_packets = 32,
	.poll = mx5_poll_cq,
	.complete = mx_txq_complete,
	.signal = mx5_tx_signal,
	.read_wqe = mx5_tx_read_wqe,
	.create = mx5_txq_create,
	.destroy = mx5_txq_destroy,
	.set_ready = mx5_txq_set_ready,
	.halt = mx5_txq_halt,
	.is_in_error = mx5_txq_is_in_error,
	.set_rate = mx5_txq_set_rate,
};
