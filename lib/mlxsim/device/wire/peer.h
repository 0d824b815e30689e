/* SPDX-License-Identifier: BSD-3-Clause */

/* With --wire netdev: a packet socket on simN, whose veth carries frames to and from peerN. */

#ifndef MLXSIM_DEVICE_WIRE_PEER_H
#define MLXSIM_DEVICE_WIRE_PEER_H

#include "device/core/sim.h"

/* All need the model's lock. Returns 0 or a negative errno. */
int peer_connect(const struct nic *nic);
void peer_send(unsigned int end, const uint8_t *frame, size_t length);
/* Returns the next frame, which lasts until the next call, or NULL. */
const uint8_t *peer_receive(unsigned int end, size_t *length);
void peer_disconnect_all(void);

#endif
