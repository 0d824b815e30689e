/* SPDX-License-Identifier: BSD-3-Clause */

/* Which devices the family serves, and its tables. */

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/vector.h"
#include "mlx4.h"
#include "send.h"

/* Goes by the kernel driver's name, since a verbs device can be renamed and libmlx4 has no test. */
static bool
serves(struct ibv_device *device)
{
	char path[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/device/driver", device->ibdev_path);
	return readlink(path, driver, sizeof(driver) - 1) > 0 &&
	       strcmp(basename(driver), "mlx4_core") == 0;
}

const struct mx_device_ops mx4_device_ops = {
	.name = "mlx4",
	.id = MLXRING_MLX4,
	.adapter_size = sizeof(struct mx4_adapter),
	.port_size = sizeof(struct mx_port),
	.serves = serves,
	.open_context = ibv_open_device,
	.adapter_init = mx4_adapter_init,
	.port_init = mx4_port_init,
};

const struct mx_rx_ops mx4_rx_ops = {
	.ring_size = sizeof(struct mx4_rx_objects),
	.member_size = sizeof(struct mx4_member),
	.headers = mx4_headers,
	.scalar = mx4_rx_burst,
	.vector = MX_RX_VECTOR_FUNCTION(mx4_rx_burst),
	.waiting = mx4_rx_waiting,
	.create = mx4_rx_create,
	.destroy = mx4_rx_destroy,
	.set_ready = mx4_rx_set_ready,
	.disarm = mx4_rx_disarm,
	.arm = mx4_rx_arm,
	.member_create = mx4_member_create,
	.member_destroy = mx4_member_destroy,
	.member_is_in_error = mx4_member_is_in_error,
};

const struct mx_tx_ops mx4_tx_ops = {
	.size = sizeof(struct mx4_txq_objects),
	.scalar = mx4_tx_burst,
	.vector = MX_TX_VECTOR_FUNCTION(mx4_tx_burst),
	.signal_packets = 64,
	.poll = mx4_poll_cq,
	.complete = mx4_complete,
	.signal = mx4_tx_signal,
	.read_wqe = mx4_tx_read_wqe,
	.create = mx4_txq_create,
	.destroy = mx4_txq_destroy,
	.set_ready = mx4_txq_set_ready,
	.halt = mx4_txq_halt,
};
