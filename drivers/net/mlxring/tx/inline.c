/* SPDX-License-Identifier: BSD-3-Clause */

/* Copies the first bytes of any packet into a WQE. */

#include <string.h>

#include "plan.h"

#define ADDRESSES_SIZE (2 * RTE_ETHER_ADDR_LEN)

void
mx_tx_inline(void *to, const struct rte_mbuf *packet, const struct mx_tx_plan *plan)
{
	const rte_be16_t tag[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
				  rte_cpu_to_be_16(packet->vlan_tci)};
	void *copy = RTE_PTR_ADD(to, plan->inlined - plan->copied);
	const void *from = rte_pktmbuf_read(packet, 0, plan->copied, copy);

	if (from != NULL && from != copy)
		memcpy(copy, from, plan->copied);
	if (copy != to) {
		memmove(to, copy, ADDRESSES_SIZE);
		memcpy(RTE_PTR_ADD(to, ADDRESSES_SIZE), tag, sizeof(tag));
	}
}
