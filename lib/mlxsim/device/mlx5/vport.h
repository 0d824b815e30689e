/* SPDX-License-Identifier: BSD-3-Clause */

/* What firmware tells any context about the adapter and its vport. */

#ifndef MLXSIM_DEVICE_MLX5_VPORT_H
#define MLXSIM_DEVICE_MLX5_VPORT_H

#include "mailbox.h"

/* A port's MTU counts the Ethernet header, one tag and the FCS. */
#define PORT_MTU_OVERHEAD 22
#define ISSI 1 /* the version of the command set */

/* Refuses a command about another function's vport. */
bool vport_is_own(struct mailbox *mailbox);

bool query_adapter(struct mailbox *mailbox);
bool query_issi(struct mailbox *mailbox);
bool query_vport_context(struct mailbox *mailbox);
bool query_vport_state(struct mailbox *mailbox);
bool query_vport_counters(struct mailbox *mailbox);

#endif
