/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs an unchanged DPDK program with net_mlxring in the place of the stock drivers. */

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "run.h"

static const char usage[] =
	"Usage: mlxring-run [OPTION]... -- COMMAND...\n"
	"Run COMMAND with net_mlxring serving its ConnectX PCI devices, in the place of\n"
	"net_mlx5 and net_mlx4. COMMAND, or a program that it starts, must use the shared\n"
	"libraries of DPDK " DPDK_RELEASE ".\n"
	"\n"
	"  --stock-name  report the stock driver's name, for a program that compares it\n"
	"  --strict      fail where the stock driver would otherwise get a device\n"
	"  --help, --version\n"
	"\n"
	"The exit status is COMMAND's, or 125 if net_mlxring cannot be loaded into it.\n";

/* Puts the options in the environment, for the front end. Returns the command. */
static char **
parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{"stock-name", no_argument, NULL, 'n'},
		{"strict", no_argument, NULL, 's'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	int option;

	for (int at = 1; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
	     at = optind) {
		switch (option) {
		case 'n':
			export_value(ENV_STOCK_NAME, "1");
			break;
		case 's':
			export_value(ENV_STRICT, "1");
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'v':
			puts(TOOL " " VERSION);
			exit(EXIT_SUCCESS);
		default:
			die(EXIT_USAGE, "unknown option %s; see mlxring-run --help", argv[at]);
		}
	}
	if (optind == argc)
		die(EXIT_USAGE, "no command to run; try: mlxring-run -- dpdk-testpmd -- -i");
	return argv + optind;
}

int
main(int argc, char **argv)
{
	char **command = parse_options(argc, argv);
	char pid[24];

	/* The shim would notice a missing front end too, but only once the command is under way. */
	free(find_library(FRONT_END_BUILT, BIN_TO_LIB, FRONT_END));
	if (is_sudo(command[0]))
		return execute(move_behind_sudo(command));

	inspect_command(command);
	preload(".", BIN_TO_LIB "/mlxring", "libmlxring_run.so");
	snprintf(pid, sizeof(pid), "%d", getpid());
	export_value(ENV_PID, pid);
	return execute(command);
}
