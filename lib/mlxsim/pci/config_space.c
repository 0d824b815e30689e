/* SPDX-License-Identifier: BSD-3-Clause */

/* The configuration space. QEMU's proxy has only 256 bytes and 32-bit BARs, and so no SR-IOV. */

#include <string.h>

#include "function.h"

#define CLASS_ETHERNET 0x02000000
#define HEADER_MULTI_FUNCTION 0x80
#define EXPRESS_VERSION 2
#define LINK_8GT_X16 (PCI_EXP_LNKCAP_SLS_8_0GB | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)
#define SPEEDS_TO_8GT \
	(PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB | PCI_EXP_LNKCAP2_SLS_8_0GB)

/* The gateway to firmware's own registers. Linux locks it, and finds no address space behind it. */
enum {
	GATEWAY_LENGTH = 0x02,
	GATEWAY_SPACE = 0x04,
	GATEWAY_COUNTER = 0x08,
	GATEWAY_SEMAPHORE = 0x0c,
	GATEWAY_SIZE = 0x18,
};

/* Every other byte is 0, and cannot be written. */
static const struct config_register {
	uint8_t at;
	uint8_t size;
	uint32_t value;
	uint32_t writable;
} registers[] = {
	{PCI_VENDOR_ID, 2, PCI_VENDOR_MELLANOX, 0},
	{PCI_COMMAND, 2, 0,
	 PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
		 PCI_COMMAND_INTX_DISABLE},
	{PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0},
	{PCI_CLASS_REVISION, 4, CLASS_ETHERNET, 0},
	{PCI_CACHE_LINE_SIZE, 1, 0, UINT8_MAX},
	{PCI_HEADER_TYPE, 1, HEADER_MULTI_FUNCTION, 0},
	{PCI_BASE_ADDRESS_0, 4, 0, -BAR_SIZE},
	{PCI_SUBSYSTEM_VENDOR_ID, 2, PCI_VENDOR_MELLANOX, 0},
	{PCI_CAPABILITY_LIST, 1, CAPABILITY_EXPRESS, 0},
	{PCI_INTERRUPT_LINE, 1, 0, UINT8_MAX},

	{CAPABILITY_EXPRESS, 2, CAPABILITY_MSIX << 8 | PCI_CAP_ID_EXP, 0},
	{CAPABILITY_EXPRESS + PCI_EXP_FLAGS, 2, PCI_EXP_TYPE_ENDPOINT << 4 | EXPRESS_VERSION, 0},
	{CAPABILITY_EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_RBER, 0},
	{CAPABILITY_EXPRESS + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B,
	 (uint16_t)~PCI_EXP_DEVCTL_BCR_FLR},
	{CAPABILITY_EXPRESS + PCI_EXP_LNKCAP, 4, LINK_8GT_X16, 0},
	{CAPABILITY_EXPRESS + PCI_EXP_LNKSTA, 2, LINK_8GT_X16, 0},
	{CAPABILITY_EXPRESS + PCI_EXP_LNKCAP2, 4, SPEEDS_TO_8GT, 0},

	{CAPABILITY_MSIX, 2, CAPABILITY_VENDOR << 8 | PCI_CAP_ID_MSIX, 0},
	{CAPABILITY_MSIX + PCI_MSIX_FLAGS, 2, VECTORS - 1,
	 PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL},
	{CAPABILITY_MSIX + PCI_MSIX_TABLE, 4, MSIX_TABLE, 0},
	{CAPABILITY_MSIX + PCI_MSIX_PBA, 4, MSIX_PENDING, 0},

	{CAPABILITY_VENDOR, 2, PCI_CAP_ID_VNDR, 0},
	{CAPABILITY_VENDOR + GATEWAY_LENGTH, 1, GATEWAY_SIZE, 0},
	{CAPABILITY_VENDOR + GATEWAY_SPACE, 2, 0, UINT16_MAX},
	{CAPABILITY_VENDOR + GATEWAY_COUNTER, 4, 1, 0},
	{CAPABILITY_VENDOR + GATEWAY_SEMAPHORE, 4, 0, UINT32_MAX},
};

static void
store(struct function *function, unsigned int at, uint32_t value, unsigned int size)
{
	value = htole32(value);
	memcpy(function->config + at, &value, size);
}

void
config_reset(struct function *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		store(function, registers[i].at, registers[i].value, registers[i].size);
	store(function, PCI_DEVICE_ID, function->nic->config->pci_device, 2);
}

static bool
exists(const struct function *function, uint32_t at, uint32_t size)
{
	return size <= sizeof(uint32_t) && at <= PCI_CFG_SPACE_SIZE - size &&
	       !function->nic->removed;
}

uint32_t
config_read(const struct function *function, uint32_t at, uint32_t size)
{
	return exists(function, at, size) ? little_endian(function->config + at, size) : UINT32_MAX;
}

static uint8_t
writable_bits(unsigned int at)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (at - registers[i].at < registers[i].size)
			return registers[i].writable >> 8 * (at - registers[i].at);
	return 0;
}

void
config_write(struct function *function, uint32_t at, uint32_t value, uint32_t size)
{
	if (!exists(function, at, size))
		return;
	for (const uint32_t end = at + size; at < end; at++, value >>= 8)
		function->config[at] ^= (function->config[at] ^ value) & writable_bits(at);
}
