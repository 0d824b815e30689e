/* SPDX-License-Identifier: BSD-3-Clause */

/* The pcap file. The launcher begins and ends it, and every process appends whole records. */

#ifndef MLXSIM_SETUP_CAPTURE_H
#define MLXSIM_SETUP_CAPTURE_H

#include <stddef.h>
#include <stdint.h>

/* Returns a descriptor for capture_finish(), or a negative errno; -ESPIPE for no regular file. */
int capture_create(const char *path);
/* Cuts off a record that a killed process left half written. Returns the first error, or 0. */
int capture_finish(int fd);

/* An error ends the capture, for all processes. */
void capture_frame(const char *path, const uint8_t *frame, size_t length);
void capture_close(void);

#endif
