/* SPDX-License-Identifier: BSD-3-Clause */

/* Asynchronous verbs events: a link that changes, and an adapter that goes. */

#ifndef MLXSIM_EVENTS_H
#define MLXSIM_EVENTS_H

#include "device.h"

/* All need the model's lock. Returns the program's descriptor, or a negative errno. */
int events_open(struct context *context);
void events_close(struct context *context);
/* Notices the adapters that any process has removed. */
void events_check_removals(void);
/* That, and reports the changes of link since the last call. */
void events_poll(void);
/* Stops listening for changes of link. */
void events_stop(void);

/* Returns 0 or a negative errno. */
int events_remove_adapter(struct nic *nic);

#endif
