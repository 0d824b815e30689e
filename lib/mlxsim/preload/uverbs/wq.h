/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs WQs and their indirection tables, as Linux's RDMA core hands them to any family. */

#ifndef MLXSIM_PRELOAD_UVERBS_WQ_H
#define MLXSIM_PRELOAD_UVERBS_WQ_H

#include "uverbs.h"

/* The numbers of the verbs interface, which the kernel's uapi headers leave out. */
enum wq_state {
	WQ_RESET,
	WQ_READY,
	WQ_ERROR,
};

enum {
	WQ_ATTRIBUTE_STATE = 1 << 0,
	WQ_ATTRIBUTE_PRESENT_STATE = 1 << 1,
	WQ_ATTRIBUTE_FLAGS = 1 << 2,
};

struct wq_change {
	enum wq_state from;
	enum wq_state to;
};

/* The WQs of a new table. */
struct wq_list {
	const struct context *context;
	const uint8_t *handles;
	unsigned int size;
};

/* Decodes a MODIFY_WQ. Returns its WQ, or NULL if the command must fail with EINVAL. */
void *wq_read_command(const struct verbs_command *command, struct ib_uverbs_ex_modify_wq *in);
/*
 * Decodes a change of state; "last" is the state that was set last. Returns 0 or a negative errno.
 */
int wq_read_change(const struct ib_uverbs_ex_modify_wq *in, enum wq_state last,
		   struct wq_change *change);
/* Decodes a CREATE_RWQ_IND_TBL. Returns 0 or a negative errno. */
int wq_list_read(const struct verbs_command *command, unsigned int log_max_size,
		 struct wq_list *list);
/* Returns the WQ of an entry, or NULL if the command must fail with EINVAL. */
void *wq_list_entry(const struct wq_list *list, unsigned int index);

#endif
