/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a DPDK process's telemetry socket, and exchanges messages with it. */

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "info.h"

/* Further --in-memory processes with the same prefix add ":1", ":2" and so on. */
#define SOCKET_NAME "dpdk_telemetry.v2"
#define GREETING_SIZE 1024
#define LARGEST_REPLY (16 << 20)
#define TIMEOUT_S 10
#define NAMES_SIZE 512

/* The folder below which EAL puts its sockets, chosen as EAL does. */
static const char *
runtime_base(void)
{
	const char *base = getenv("RUNTIME_DIRECTORY");

	if (base == NULL)
		base = getuid() == 0 ? "/var/run" : getenv("XDG_RUNTIME_DIR");
	return base != NULL ? base : "/tmp";
}

static int
is_socket_name(const struct dirent *entry)
{
	return strncmp(entry->d_name, SOCKET_NAME, strlen(SOCKET_NAME)) == 0;
}

static void
add_name(char *names, const char *name)
{
	size_t length = strlen(names);

	snprintf(names + length, NAMES_SIZE - length, "%s%.64s", length > 0 ? ", " : "", name);
}

/* Returns NULL and sets errno on failure. */
static json_t *
receive(int fd, size_t size)
{
	char *text = malloc(size);
	ssize_t length = text != NULL ? recv(fd, text, size, 0) : -1;
	int error = length < 0 ? errno : length == 0 ? ECONNRESET : EBADMSG;
	json_t *message = length > 0 ? json_loadb(text, length, 0, NULL) : NULL;

	free(text);
	errno = error == EAGAIN ? ETIMEDOUT : error;
	return message;
}

/* Returns 0 or an errno. */
static int
greet(const char *folder, const char *name, struct client *client)
{
	const struct timeval timeout = {.tv_sec = TIMEOUT_S};
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	json_t *greeting = NULL;
	int error;

	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", folder, name) >=
	    (int)sizeof(address.sun_path))
		return ENAMETOOLONG;
	client->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (client->fd < 0)
		err(EXIT_FAILURE, "cannot create a socket");
	setsockopt(client->fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(client->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (connect(client->fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		greeting = receive(client->fd, GREETING_SIZE);
	error = greeting == NULL ? errno : EBADMSG;
	client->pid = number_of(greeting, "pid");
	client->max_reply = number_of(greeting, "max_output_len");
	json_decref(greeting);
	if (client->pid > 0 && client->max_reply > 0 && client->max_reply <= LARGEST_REPLY)
		return 0;
	close(client->fd);
	return error;
}

static bool
has_socket(const char *prefix)
{
	struct dirent **entries = NULL;
	char folder[PATH_MAX];
	int count;

	snprintf(folder, sizeof(folder), "%s/dpdk/%s", runtime_base(), prefix);
	count = scandir(folder, &entries, is_socket_name, NULL);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return count > 0;
}

static _Noreturn void
report_none(const char *prefix, const char *folder)
{
	char path[PATH_MAX], others[NAMES_SIZE] = "";
	const struct dirent *entry;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/dpdk", runtime_base());
	dir = opendir(path);
	while (dir != NULL && (entry = readdir(dir)) != NULL)
		if (strcmp(entry->d_name, prefix) != 0 && has_socket(entry->d_name))
			add_name(others, entry->d_name);
	if (dir != NULL)
		closedir(dir);
	warnx("no running process has the file prefix '%s': nothing answers in %s", prefix, folder);
	if (others[0] != '\0')
		errx(EXIT_FAILURE, "give --file-prefix; there are sockets for: %s", others);
	errx(EXIT_FAILURE, "start it without --no-telemetry, and run this as the same user");
}

struct client
client_connect(const char *prefix, long pid)
{
	char folder[PATH_MAX], pids[NAMES_SIZE] = "";
	struct dirent **entries = NULL;
	struct client chosen = {.fd = -1};
	int count, matches = 0, trouble = 0;

	snprintf(folder, sizeof(folder), "%s/dpdk/%s", runtime_base(), prefix);
	count = scandir(folder, &entries, is_socket_name, versionsort);
	if (count < 0 && errno != ENOENT)
		errx(EXIT_FAILURE, "cannot read %s: %s; run this as the process's user", folder,
		     strerror(errno));
	for (int i = 0; i < count; i++) {
		struct client client = {.fd = -1};
		int error = greet(folder, entries[i]->d_name, &client);
		char number[24];

		free(entries[i]);
		/* A process that was killed leaves its socket behind. */
		if (error != 0 && error != ECONNREFUSED && error != ENOENT)
			trouble = error;
		if (error != 0)
			continue;
		snprintf(number, sizeof(number), "%ld", client.pid);
		add_name(pids, number);
		if ((pid == 0 || pid == client.pid) && matches++ == 0)
			chosen = client;
		else
			close(client.fd);
	}
	free(entries);
	if (matches > 1)
		errx(EXIT_FAILURE,
		     "several processes have the file prefix '%s'; give --pid with one of: %s",
		     prefix, pids);
	/* Without a pid, the process that did not answer may be the one that is meant. */
	if (trouble != 0 && (pid == 0 || matches == 0))
		errx(EXIT_FAILURE,
		     "a socket in %s does not answer: %s; check that its process is yours, is "
		     "not suspended, and has fewer than 10 telemetry clients",
		     folder, strerror(trouble));
	if (matches == 0 && pids[0] != '\0')
		errx(EXIT_FAILURE,
		     "no process %ld has the file prefix '%s'; give --pid with one of: %s", pid,
		     prefix, pids);
	if (matches == 0)
		report_none(prefix, folder);
	return chosen;
}

json_t *
client_ask(const struct client *client, const char *request)
{
	json_t *message = NULL, *reply;

	if (send(client->fd, request, strlen(request), MSG_NOSIGNAL) >= 0)
		message = receive(client->fd, client->max_reply);
	if (message == NULL)
		errx(EXIT_FAILURE, "process %ld did not answer %s: %s; check that it still runs",
		     client->pid, request, strerror(errno));
	/* The only member is named after the command. */
	reply = json_incref(json_object_iter_value(json_object_iter(message)));
	json_decref(message);
	return reply;
}
