/* SPDX-License-Identifier: BSD-3-Clause */

/* All that the mlx4 family exports. */

#ifndef MX_MLX4_FAMILY_H
#define MX_MLX4_FAMILY_H

extern const struct mx_device_ops mx4_device_ops;
extern const struct mx_rx_ops mx4_rx_ops;
extern const struct mx_tx_ops mx4_tx_ops;
extern const struct mx_steering_ops mx4_steering_ops;

#endif
