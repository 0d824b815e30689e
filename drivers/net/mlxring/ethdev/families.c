/* SPDX-License-Identifier: BSD-3-Clause */

#include "families.h"
#include "mlx4/family.h"
#include "mlx5/family.h"

const struct mx_family mx_families[MX_FAMILIES] = {
	[MLXRING_MLX4] = {&mx4_device_ops, &mx4_rx_ops, &mx4_tx_ops, &mx4_steering_ops},
	[MLXRING_MLX5] = {&mx5_device_ops, &mx5_rx_ops, &mx5_tx_ops, &mx5_steering_ops},
};

RTE_INIT(hand_out_tables)
{
	for (size_t i = MLXRING_MLX4; i < MX_FAMILIES; i++) {
		mx_rx_families[i] = mx_families[i].rx;
		mx_tx_families[i] = mx_families[i].tx;
	}
}
