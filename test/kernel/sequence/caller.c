/* SPDX-License-Identifier: BSD-3-Clause */

/* Changes of the caller's privileges and limits, and what any caller can ask about the adapter. */

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "sequence.h"

static void
set_capability(unsigned int capability, bool effective)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	syscall(SYS_capget, &header, sets);
	sets[0].effective &= ~CAP_TO_MASK(capability);
	sets[0].effective |= effective ? CAP_TO_MASK(capability) : 0;
	outcome(syscall(SYS_capset, &header, sets) < 0 ? errno : 0);
}

static void
set_net_raw(void)
{
	set_capability(CAP_NET_RAW, ANY("on", 0, 1, 1));
}

static void
limit_locked_memory(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = ANY("bytes", 0, 100, 40 * PAGE, 64 * PAGE + 1, 96 * PAGE, 256 * PAGE);
	outcome(setrlimit(RLIMIT_MEMLOCK, &limit) < 0 ? errno : 0);
}

static void
set_ipc_lock(void)
{
	limit_locked_memory();
	set_capability(CAP_IPC_LOCK, ANY("on", 0, 1));
}

/* There the process has every capability, but Linux wants those of the initial namespace. */
static void
enter_user_namespace(void)
{
	static bool entered;

	if (entered || below(3) != 0)
		return;
	entered = true;
	limit_locked_memory();
	outcome(unshare(CLONE_NEWUSER) < 0 ? errno : 0);
}

#define SHOW(record, member) printf(" " #member "=%#" PRIx64, (uint64_t)(record).member)

static void
query_port(void)
{
	struct ibv_port_attr port;
	const int error = ibv_query_port(context, ANY("port", 0, 1, 2), &port);

	outcome(error);
	if (error != 0)
		return;
	SHOW(port, state);
	SHOW(port, phys_state);
	SHOW(port, link_layer);
	SHOW(port, max_mtu);
	SHOW(port, active_mtu);
	SHOW(port, active_width);
	SHOW(port, active_speed);
}

static void
query_vport(void)
{
	struct mlx5dv_port port = {0};

	outcome(mlx5dv_query_port(context, ANY("port", 0, 1, 2), &port));
	SHOW(port, flags);
}

static void
query_device(void)
{
	struct ibv_device_attr_ex device = {0};

	outcome(ibv_query_device_ex(context, NULL, &device));
	SHOW(device.orig_attr, node_guid);
	SHOW(device.orig_attr, vendor_id);
	SHOW(device.orig_attr, vendor_part_id);
	SHOW(device.orig_attr, page_size_cap);
	SHOW(device.orig_attr, phys_port_cnt);
	SHOW(device.orig_attr, max_qp);
	SHOW(device.orig_attr, max_qp_wr);
	SHOW(device.orig_attr, max_sge);
	SHOW(device.orig_attr, max_cq);
	SHOW(device.orig_attr, max_cqe);
	SHOW(device.orig_attr, max_mr);
	SHOW(device.orig_attr, max_pd);
	SHOW(device.orig_attr, max_srq);
	SHOW(device.orig_attr, max_srq_wr);
	SHOW(device.orig_attr, max_srq_sge);
	SHOW(device, max_wq_type_rq);
	SHOW(device, raw_packet_caps);
	SHOW(device, hca_core_clock);
	SHOW(device, completion_timestamp_mask);
	SHOW(device.tso_caps, max_tso);
	SHOW(device.rss_caps, max_rwq_indirection_tables);
	SHOW(device.rss_caps, max_rwq_indirection_table_size);
	SHOW(device.rss_caps, rx_hash_function);
	SHOW(device.rss_caps, rx_hash_fields_mask);
}

static void
query_provider(void)
{
	struct mlx5dv_context device = {
		.comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION | MLX5DV_CONTEXT_MASK_SWP |
			     MLX5DV_CONTEXT_MASK_STRIDING_RQ | MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS,
	};

	outcome(mlx5dv_query_device(context, &device));
	SHOW(device, flags);
	SHOW(device, tunnel_offloads_caps);
	SHOW(device.cqe_comp_caps, max_num);
	SHOW(device.cqe_comp_caps, supported_format);
	SHOW(device.sw_parsing_caps, sw_parsing_offloads);
	SHOW(device.striding_rq_caps, min_single_stride_log_num_of_bytes);
	SHOW(device.striding_rq_caps, max_single_stride_log_num_of_bytes);
	SHOW(device.striding_rq_caps, min_single_wqe_log_num_of_strides);
	SHOW(device.striding_rq_caps, max_single_wqe_log_num_of_strides);
}

static void
read_clock(void)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};

	outcome(ibv_query_rt_values_ex(context, &values));
}

const struct call caller_calls[] = {
	{"set_net_raw", 1, set_net_raw},
	{"set_ipc_lock", 2, set_ipc_lock},
	{"enter_user_namespace", 1, enter_user_namespace},
	{"query_port", 1, query_port},
	{"query_vport", 1, query_vport},
	{"query_device", 1, query_device},
	{"query_provider", 1, query_provider},
	{"read_clock", 1, read_clock},
	{0},
};
