/* SPDX-License-Identifier: BSD-3-Clause */

/* MSI-X. QEMU's proxy has none, but a message is only a write to the APIC, which qtest can make. */

#include <string.h>

#include "function.h"
#include "machine.h"

#define APIC_WINDOW 0xfee00000
#define APIC_WINDOW_SIZE 0x100000

void
msix_reset(struct function *function)
{
	function->pending = 0;
	memset(function->msix_table, 0, sizeof(function->msix_table));
	for (unsigned int vector = 0; vector < VECTORS; vector++)
		function->msix_table[vector * PCI_MSIX_ENTRY_SIZE + PCI_MSIX_ENTRY_VECTOR_CTRL] =
			PCI_MSIX_ENTRY_CTRL_MASKBIT;
}

/* Returns whether the interrupt is over and done with. */
static bool
send_message(const struct function *function, unsigned int vector)
{
	const uint8_t *entry = function->msix_table + vector * PCI_MSIX_ENTRY_SIZE;
	const uint64_t address = little_endian(entry, sizeof(address));

	if (entry[PCI_MSIX_ENTRY_VECTOR_CTRL] & PCI_MSIX_ENTRY_CTRL_MASKBIT)
		return false;
	/* A message to the function's own doorbell could keep QEMU and the model busy for ever. */
	if (address - APIC_WINDOW >= APIC_WINDOW_SIZE) {
		rule_broken_by(RULE_DMA_OUT_OF_BOUNDS, function->nic,
			       "vector %u has the address %#" PRIx64 ", which is not the APIC's",
			       vector, address);
		return true;
	}
	return machine_write(address, little_endian(entry + PCI_MSIX_ENTRY_DATA, 4));
}

void
msix_deliver(struct function *function)
{
	const uint16_t flags =
		little_endian(function->config + CAPABILITY_MSIX + PCI_MSIX_FLAGS, 2);

	if ((flags & (PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL)) != PCI_MSIX_FLAGS_ENABLE ||
	    !function_is_master(function) || function->nic->removed)
		return;
	for (unsigned int vector = 0; function->pending >> vector != 0; vector++)
		if ((function->pending & 1U << vector) && send_message(function, vector))
			function->pending &= ~(1U << vector);
}

void
msix_raise(struct function *function, unsigned int vector)
{
	function->pending |= 1U << vector;
}
