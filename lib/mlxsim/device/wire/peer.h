/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * With --wire netdev: a packet socket on simN, whose veth carries frames to and from peerN.
 *
 * - peerN's checksum and segmentation offloads are off, so the kernel finishes every frame that it
 *   sends and checks every frame that it gets.
 * - VLAN tags cross intact. Frames from the kernel are padded to 60 bytes.
 * - A process joins the cable when it makes its first protection domain. If two processes are on
 *   one cable, each gets, counts and captures every frame from the kernel.
 * - The kernel behind simN sees those frames too, even if a rule takes them. ARP and IPv6 are off
 *   there, so it stays silent.
 */

#ifndef MLXSIM_DEVICE_WIRE_PEER_H
#define MLXSIM_DEVICE_WIRE_PEER_H

#include "device/core/sim.h"

/* All need the model's lock. Returns 0 or a negative errno. */
int peer_connect(const struct nic *nic);
/* In place of simN, takes a non-blocking socket on which each datagram is one frame. */
void peer_adopt(unsigned int end, int fd);
void peer_send(unsigned int end, const uint8_t *frame, size_t length);
/* Returns the next frame, which lasts until the next call, or NULL. */
const uint8_t *peer_receive(unsigned int end, size_t *length);
void peer_disconnect_all(void);

#endif
