/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The modes into which Linux puts a physical function: switchdev, and a hardware bond.
 *
 * A program recognises the set-ups by these signs:
 * - Any physical function has the phys_port_name pN, a phys_switch_id, and a num_lag_ports of 2,
 *   whatever its mode.
 * - A virtual function has a PCI id of its own, and no view of the physical port.
 * - In switchdev mode there are two verbs ports, and a QP or a rule may name either. As in Linux
 *   6.12, the uplink is the last: mlx5dv_query_port() gives its vport, 0xffff, and fails with
 *   EOPNOTSUPP for port 1, which has no representor. In other modes the call reports no vport.
 * - Of a bonded pair, only the first has an RDMA device, such as mlx5_bond_0. QUERY_LAG gives a
 *   state other than 0. In sysfs, each netdev's "master" leads to bonding/slaves.
 * - A sub-function has its RDMA device and netdev on the auxiliary device mlx5_core.sf.N, below PCI
 *   function N, which has no RDMA device of its own. The sub-function has no PCI_SLOT_NAME and no
 *   numa_node. Its modalias and the PCI id that verbs reports are the parent's.
 */

#ifndef MLXSIM_DEVICE_MLX5_ESWITCH_H
#define MLXSIM_DEVICE_MLX5_ESWITCH_H

#include "mailbox.h"

bool eswitch_query_lag(struct mailbox *mailbox);
/* The port by which an SQ's frames leave, or WIRE_NO_PORT. */
unsigned int eswitch_exit(const struct object *sq);

#endif
