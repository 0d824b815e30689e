/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens a verbs device, and explains each way in which that fails. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "adapter.h"
#include "base/privilege.h"

/* libibverbs reads these variables only once, so they are set when the driver is loaded. */
RTE_INIT(configure_verbs)
{
	/* Without this, libibverbs's fork protection fails on hugepages. */
	setenv("RDMAV_HUGEPAGES_SAFE", "1", 0);
	/* Without this, libibverbs never frees the objects of a device that has been removed. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
}

bool
mx_adapter_is_gone(const struct mx_adapter *adapter)
{
	struct ibv_device_attr attr;
	int saved = errno, error = ibv_query_device(adapter->context, &attr);

	errno = saved;
	return error == EIO;
}

int
mx_destroyed(const struct mx_adapter *adapter, int error, const char *what)
{
	if (error == 0 || mx_adapter_is_gone(adapter))
		return 0;
	errno = error;
	return mx_verbs_failed(adapter->name, "destroy %s", what);
}

static int
identify(struct mx_adapter *adapter)
{
	struct ibv_device_attr attr;

	errno = ibv_query_device(adapter->context, &attr);
	if (errno != 0)
		return mx_verbs_failed(adapter->name, "read the device's attributes");
	rte_strlcpy(adapter->firmware, attr.fw_ver, sizeof(adapter->firmware));
	adapter->pci_device_id = attr.vendor_part_id;
	adapter->card = attr.sys_image_guid;
	return 0;
}

/*
 * If libibverbs cannot open the device node, it waits seconds for a second node to appear, and then
 * reports that node's errno. Opening the node here first gives the true cause at once.
 */
static int
check_access(const struct ibv_device *device)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", device->dev_name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0 && errno == EPERM)
		return MX_FAIL(EPERM,
			       "%s: the device cgroup forbids %s; give the container the device "
			       "(docker: --device), not just a mount of it",
			       device->name, path);
	if (fd < 0)
		return errno == EACCES ? mx_verbs_failed(device->name, "open %s", path) : 0;
	close(fd);
	return 0;
}

static int
open_context(struct mx_adapter *adapter, struct ibv_device *device)
{
	int ret = check_access(device);
	struct ibv_context *plain;

	if (ret < 0)
		return ret;
	adapter->context = adapter->family->open_context(device);
	if (adapter->context != NULL)
		return 0;
	/* No one errno means that DevX is refused. If a plain context opens, DevX was the cause. */
	plain = adapter->family->needs_devx ? ibv_open_device(device) : NULL;
	if (plain == NULL)
		return mx_verbs_failed(adapter->name, "open the device for direct verbs");
	ibv_close_device(plain);
	return MX_FAIL(ENOTSUP,
		       "%s: the device opens, but not for DevX; update the kernel and the "
		       "firmware, and set UCTX_EN=1 with mlxconfig",
		       adapter->name);
}

/*
 * Most kernels ignore the capabilities that a process has only in a user namespace, but not all do.
 * So this tries to create a raw QP, which needs the same privilege as a steering rule. The QP stays
 * in reset, so it receives nothing.
 */
static int
check_user_namespace(const struct mx_adapter *adapter)
{
	struct ibv_qp_init_attr attr = {.qp_type = IBV_QPT_RAW_PACKET,
					.cap = {.max_send_wr = 1, .max_send_sge = 1}};
	struct ibv_qp *qp;
	bool refused;

	if (!mx_in_user_namespace() || mx_lacks_capability(CAP_NET_RAW))
		return 0;
	/*
	 * If the locked-memory limit refuses even this CQ, no port could start. Going on would only
	 * hide the cause behind firmware's refusal of a TIS.
	 */
	attr.send_cq = attr.recv_cq = ibv_create_cq(adapter->context, 1, NULL, NULL, 0);
	if (attr.send_cq == NULL)
		return mx_verbs_failed(adapter->name, "create a CQ");
	qp = ibv_create_qp(adapter->pd, &attr);
	refused = qp == NULL && errno == EPERM;
	if (qp != NULL)
		ibv_destroy_qp(qp);
	ibv_destroy_cq(attr.send_cq);
	if (!refused)
		return 0;
	return MX_FAIL(EPERM,
		       "%s: this process is in a user namespace, as in a rootless container, where "
		       "the kernel ignores its CAP_NET_RAW; run it outside, or in a container that "
		       "root starts with --userns=host",
		       adapter->name);
}

int
mx_context_open(struct mx_adapter *adapter, struct ibv_device *device)
{
	int ret = open_context(adapter, device);

	if (ret < 0)
		return ret;
	ret = identify(adapter);
	if (ret == 0)
		adapter->pd = ibv_alloc_pd(adapter->context);
	if (ret == 0 && adapter->pd == NULL)
		ret = mx_verbs_failed(adapter->name, "allocate a protection domain");
	if (ret == 0)
		ret = check_user_namespace(adapter);
	if (ret < 0)
		mx_context_close(adapter);
	return ret;
}

void
mx_context_close(struct mx_adapter *adapter)
{
	if (adapter->pd != NULL)
		ibv_dealloc_pd(adapter->pd);
	ibv_close_device(adapter->context);
}
