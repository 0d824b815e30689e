/* SPDX-License-Identifier: BSD-3-Clause */

/* Which devices the family serves, and its table. */

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "mlx4.h"
#include "queue/vector.h"
#include "send.h"

/* A verbs device can be renamed, and libmlx4 has no test of its own. */
static bool
serves(struct ibv_device *device)
{
	char path[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/device/driver", device->ibdev_path);
	return readlink(path, driver, sizeof(driver) - 1) > 0 &&
	       strcmp(basename(driver), "mlx4_core") == 0;
}

const struct mx_family mx4_family = {
	.name = "mlx4",
	.id = MLXRING_MLX4,
	.adapter_size = sizeof(struct mx4_adapter),
	.port_size = sizeof(struct mx4_port),
	.rxq_size = sizeof(struct mx4_rxq_objects),
	.txq_size = sizeof(struct mx4_txq_objects),
	.steering = &mx4_steering_ops,
	.serves = serves,
	.open_context = ibv_open_device,
	.adapter_init = mx4_adapter_init,
	.port_init = mx4_port_init,
	.headers = mx4_headers,
	.rx_scalar = mx4_rx_burst,
	.rx_vector = MX_RX_VECTOR_FUNCTION(mx4_rx_burst),
	.tx_scalar = mx4_tx_burst,
	.tx_vector = MX_TX_VECTOR_FUNCTION(mx4_tx_burst),
	.rx_waiting = mx4_rx_waiting,
	.cqe_status = offsetof(struct mlx4_cqe, owner_sr_opcode),
	.tx_signal_packets = 64,
	.tx_poll = mx4_poll_cq,
	.tx_complete = mx4_complete,
	.tx_signal = mx4_tx_signal,
	.tx_read_wqe = mx4_tx_read_wqe,
	.rxq_create = mx4_rxq_create,
	.rxq_destroy = mx4_rxq_destroy,
	.rxq_set_ready = mx4_rxq_set_ready,
	.rxq_disarm = mx4_rxq_disarm,
	.rxq_arm = mx4_rxq_arm,
	.member_create = mx4_member_create,
	.member_destroy = mx4_member_destroy,
	.member_is_in_error = mx4_member_is_in_error,
	.txq_create = mx4_txq_create,
	.txq_destroy = mx4_txq_destroy,
	.txq_set_ready = mx4_txq_set_ready,
	.txq_halt = mx4_txq_halt,
};
