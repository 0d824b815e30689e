/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The many places from which a key look-up case sends: pools, or external buffers in a small page
 * each. Both sides send from the same ones. Anything wrong ends the process.
 */

#ifndef BENCH_PLACES_H
#define BENCH_PLACES_H

#include <rte_mbuf.h>

#include "bench.h"

struct places;

/*
 * Call it in the primary process, before the ports start. The result lies in EAL's memory. With
 * for_secondary, external buffers lie in a heap of their own, since EAL's then has hugepages.
 */
struct places *places_create(const struct bench_case *bench_case, bool for_secondary);

/* Makes the places usable in a secondary process, which must be a child of the primary. */
void places_attach(const struct places *places);

/* An empty mbuf whose buffer is in that place. */
struct rte_mbuf *places_take(struct places *places, unsigned int index);

#endif
