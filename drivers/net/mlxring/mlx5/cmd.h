/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware mailboxes, sent through DevX. */

#ifndef MX5_CMD_H
#define MX5_CMD_H

#include <infiniband/mlx5dv.h>
#include <rte_byteorder.h>

#include "device/adapter.h"
#include "prm.h"

struct mx5_object {
	struct mlx5dv_devx_obj *handle; /* NULL while there is none */
	uint32_t number;
};

static inline unsigned int
mx5_offset_of(mx5_field_t field)
{
	return field >> 8;
}

static inline unsigned int
mx5_width_of(mx5_field_t field)
{
	return field & 0xff;
}

static inline size_t
mx5_byte_of(mx5_field_t field)
{
	return mx5_offset_of(field) / 8;
}

/* Sets a field that is still zero. Inlined, this takes a few instructions for a constant field. */
static inline void
mx5_set(rte_be32_t *box, mx5_field_t field, uint64_t value)
{
	unsigned int offset = mx5_offset_of(field), width = mx5_width_of(field);
	rte_be32_t *word = &box[offset / 32];

	if (width == 64) {
		*word++ = rte_cpu_to_be_32(value >> 32);
		width = 32;
	}
	*word |= rte_cpu_to_be_32((value & RTE_LEN2MASK(width, uint32_t))
				  << (32 - offset % 32 - width));
}

uint32_t mx5_get(const rte_be32_t *box, mx5_field_t field);
void mx5_set_bytes(rte_be32_t *box, mx5_field_t field, const void *bytes, size_t size);

/* Failures are logged as "cannot <action>", with the firmware's status and syndrome. */
int mx5_query(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	      size_t in_size, rte_be32_t *out, size_t out_size);
int mx5_create(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	       size_t in_size, struct mx5_object *object);
/* For an object whose number is not in the usual field of the reply. */
int mx5_create_numbered(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
			size_t in_size, mx5_field_t number, struct mx5_object *object);
int mx5_query_object(const struct mx_adapter *adapter, const char *action,
		     struct mlx5dv_devx_obj *handle, const rte_be32_t *in, size_t in_size,
		     rte_be32_t *out, size_t out_size);
int mx5_modify(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	       size_t in_size, const struct mx5_object *object);
/* Reads a field of a CQ, SQ or RQ. Returns it, or a negative errno. */
int mx5_read_field(const struct mx_adapter *adapter, enum mx5_opcode query,
		   const struct mx5_object *object, mx5_field_t field);
/* Resets an SQ or RQ, whatever its state. */
int mx5_reset(const struct mx_adapter *adapter, enum mx5_opcode query, enum mx5_opcode modify,
	      const struct mx5_object *queue);
/* Starts the command that moves an SQ or RQ between states. */
void mx5_set_transition(rte_be32_t *in, enum mx5_opcode modify, const struct mx5_object *queue,
			uint32_t from, uint32_t to);
/* Does nothing where there is no object. After a refusal the object is kept, for another try. */
int mx5_destroy(const struct mx_adapter *adapter, struct mx5_object *object);

#endif
