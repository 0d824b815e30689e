/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Serves the launcher's adapters as PCI functions, to a test that plays QEMU's part.
 *
 * Usage: pci INTERRUPTS {FUNCTION PEER}..., which are the numbers of inherited sockets.
 */

#include <stdlib.h>

#include "pci/serve.h"
#include "setup/shared.h"

int
main(int argc, char **argv)
{
	static struct config config;
	struct pci_sockets sockets;

	if (config_from_environment(&config) != NULL || argc != 2 + 2 * (int)config.nic_count ||
	    shared_map(getenv(ENV_ROOT), false) < 0)
		return 2;
	sockets.interrupts = (int)strtol(argv[1], NULL, 10);
	for (unsigned int nic = 0; nic < config.nic_count; nic++) {
		sockets.functions[nic] = (int)strtol(argv[2 + 2 * nic], NULL, 10);
		sockets.peers[nic] = (int)strtol(argv[3 + 2 * nic], NULL, 10);
	}
	return pci_serve(&config, &sockets) < 0;
}
