/* SPDX-License-Identifier: BSD-3-Clause */

/* All that the mlx5 family exports. */

#ifndef MX_MLX5_FAMILY_H
#define MX_MLX5_FAMILY_H

extern const struct mx_device_ops mx5_device_ops;
extern const struct mx_rx_ops mx5_rx_ops;
extern const struct mx_tx_ops mx5_tx_ops;
extern const struct mx_steering_ops mx5_steering_ops;

#endif
