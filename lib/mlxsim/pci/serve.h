/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's mlx5 adapters as PCI functions of a QEMU guest, for the launcher. */

#ifndef MLXSIM_PCI_SERVE_H
#define MLXSIM_PCI_SERVE_H

#include "setup/config.h"

/* The model's ends of socket pairs, whose other ends QEMU has. */
struct pci_sockets {
	int interrupts; /* to QEMU's qtest object */
	int functions[MAX_NICS]; /* to an x-pci-proxy-dev for each adapter */
	/* Only with --wire netdev: the cables. Each is non-blocking, with a frame in a datagram. */
	int peers[MAX_NICS];
};

/* Returns NULL, or why these adapters cannot be PCI functions and what to give instead. */
const char *pci_check(const struct config *config);

/*
 * Serves the adapters until QEMU closes a socket. Returns 0, or a negative errno after printing
 * what went wrong.
 *
 * Call this once, in a process of its own that has the launcher's environment, network namespace
 * and shared state. The guest's memory must be a shared memfd.
 */
int pci_serve(const struct config *config, const struct pci_sockets *sockets);

#endif
