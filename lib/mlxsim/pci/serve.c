/* SPDX-License-Identifier: BSD-3-Clause */

#include "serve.h"

#include <errno.h>
#include <stdio.h>

const char *
pci_check(const struct config *config)
{
	for (unsigned int i = 0; i < config->nic_count; i++)
		if (config->nics[i].model->family != FAMILY_MLX5)
			return "only mlx5 adapters can be PCI functions; give --nic cx5 or cx4lx";
	return NULL;
}

int
pci_serve(const struct config *config, const struct pci_sockets *sockets)
{
	(void)config;
	(void)sockets;
	fprintf(stderr, "mlxsim: the PCI function has no firmware yet\n");
	return -ENOSYS;
}
