/* SPDX-License-Identifier: BSD-3-Clause */

/* Registering the program's memory for the device, with Linux's checks. */

#ifndef MLXSIM_PRELOAD_PROCESS_PIN_H
#define MLXSIM_PRELOAD_PROCESS_PIN_H

#include "device/memory/memory.h"

/* Functions that return int return 0 or a negative errno. */

/* Pins a range, with the checks of Linux's ib_umem_get(). */
int memory_register(struct context *context, struct object_class *class, uint64_t addr,
		    uint64_t length, uint32_t access, struct registration **result);
/* Pins a part of a dma-buf, which the program need not have mapped. */
int memory_register_dmabuf(struct context *context, struct object_class *class, int fd,
			   uint64_t offset, uint64_t length, uint32_t access,
			   struct registration **result);
/* Takes any object that is being destroyed. For a registration, lets go of its pages. */
void memory_unpin(struct object *object);

/*
 * Both pin memory that a verbs queue names by address, for as long as the queue lives. A ring must
 * start on a page of the adapter, and a doorbell record on a multiple of its length.
 */
int window_pin_ring(struct window *window, struct object *queue, uint64_t addr, size_t length);
int window_pin_dbrec(struct window *window, struct object *queue, uint64_t addr, size_t length);

uint8_t *memory_dma_address(const struct registration *memory, uint64_t offset);
/* Notes that the process has lost the pages that were at these addresses. */
void memory_unmapped(const void *addr, size_t length);

#endif
