/* SPDX-License-Identifier: BSD-3-Clause */

#include "wq.h"

#include <errno.h>
#include <string.h>

#include "device/core/rules.h"

void *
wq_read_command(const struct verbs_command *command, struct ib_uverbs_ex_modify_wq *in)
{
	struct object *wq;

	buffer_read(command->in, in, sizeof(*in));
	wq = object_by_handle(command->context, UVERBS_OBJECT_WQ, in->wq_handle);
	if (wq != NULL && in->attr_mask != 0)
		return wq;
	refuse(EINVAL, "MODIFY_WQ of an unknown WQ, or of nothing");
	return NULL;
}

int
wq_read_change(const struct ib_uverbs_ex_modify_wq *in, enum wq_state last,
	       struct wq_change *change)
{
	const uint32_t from = in->attr_mask & WQ_ATTRIBUTE_PRESENT_STATE ? in->curr_wq_state : last;
	const uint32_t to = in->attr_mask & WQ_ATTRIBUTE_STATE ? in->wq_state : from;

	if (from > WQ_ERROR || to > WQ_ERROR)
		return refuse(EINVAL, "MODIFY_WQ from state %u to %u", from, to);
	*change = (struct wq_change){from, to};
	return 0;
}

int
wq_list_read(const struct verbs_command *command, unsigned int log_max_size, struct wq_list *list)
{
	struct ib_uverbs_ex_create_rwq_ind_table in;

	buffer_read(command->in, &in, sizeof(in));
	if (in.log_ind_tbl_size > log_max_size ||
	    command->in.length < sizeof(in) + (sizeof(uint32_t) << in.log_ind_tbl_size))
		return refuse(EINVAL, "an indirection table of 2^%u entries", in.log_ind_tbl_size);
	*list = (struct wq_list){command->context, (const uint8_t *)command->in.data + sizeof(in),
				 1U << in.log_ind_tbl_size};
	return 0;
}

void *
wq_list_entry(const struct wq_list *list, unsigned int index)
{
	struct object *wq;
	uint32_t handle;

	memcpy(&handle, list->handles + index * sizeof(handle), sizeof(handle));
	wq = object_by_handle(list->context, UVERBS_OBJECT_WQ, handle);
	if (wq == NULL)
		refuse(EINVAL, "entry %u of an indirection table is no WQ", index);
	return wq;
}
