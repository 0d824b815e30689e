/* SPDX-License-Identifier: BSD-3-Clause */

/* The cables between the adapters' ports. */

#ifndef MLXSIM_DEVICE_WIRE_WIRE_H
#define MLXSIM_DEVICE_WIRE_WIRE_H

#include <linux/if_ether.h>

#include "device/frame/headers.h"
#include "ends.h"

#define WIRE_NO_PORT 0 /* for wire_send(): no rule leads the frame to a port, so it is dropped */

/*
 * Hands a frame to the port at the cable's other end, or with local loopback to its own, at once.
 */
void wire_send(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length);
/* Holds a frame for the next pass. Returns 0 or a negative errno. */
int wire_inject(struct nic *nic, unsigned int port, const void *frame, size_t length, bool bad_fcs);
/* Delivers the frames that have been injected, and those from the kernel. */
void wire_begin_pass(void);
/* How many frames have moved since the pass began. */
unsigned int wire_frames_moved(void);
/* Whether a verbs port has a link. An mlx4 bond's port has one while either member has. */
bool wire_has_link(const struct nic *nic, unsigned int port);
/* Whether a frame of this pass is addressed to the netdev of the port at which it arrived. */
bool wire_is_for_netdev(const struct nic *nic, const struct packet *packet);
/* Whether such a frame is for a multicast group that the netdev has joined. */
bool wire_is_for_netdev_group(const struct nic *nic, const struct packet *packet);
/* Whether the frame that is being received has a wrong FCS. */
bool wire_fcs_is_bad(void);
/* Whether the frame that is being received has turned around inside its adapter. */
bool wire_frame_has_turned(void);
/* Returns 0 or a negative errno. */
int wire_set_cable(const struct nic *nic, unsigned int port, bool plugged);
/* Gives up every descriptor that the cables need. */
void wire_close(void);

#endif
