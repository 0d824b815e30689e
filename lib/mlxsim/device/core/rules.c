/* SPDX-License-Identifier: BSD-3-Clause */

#include "rules.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "object.h"

/* A broken data path repeats its mistake with every frame. */
#define MAX_REPORTS_PER_RULE 10

static const char *const rule_names[RULE_COUNT] = {
	[RULE_DMA_OUT_OF_BOUNDS] = "dma-out-of-bounds",
	[RULE_WRONG_KEY] = "wrong-key",
	[RULE_STALE_REGISTRATION] = "stale-registration",
	[RULE_MISSING_DOORBELL] = "missing-doorbell",
	[RULE_BAD_DOORBELL] = "bad-doorbell",
	[RULE_DOORBELL_BEYOND_RING] = "doorbell-beyond-ring",
	[RULE_CQ_OVERRUN] = "cq-overrun",
	[RULE_ILLEGAL_STATE] = "illegal-state",
	[RULE_MISALIGNED] = "misaligned",
	[RULE_UNADVERTISED] = "unadvertised-capability",
	[RULE_OBJECT_IN_USE] = "object-in-use",
	[RULE_MALFORMED_WQE] = "malformed-wqe",
	[RULE_BAD_COMMAND] = "bad-command",
	[RULE_BAD_LINK] = "bad-link",
	[RULE_WQE_IN_USE] = "wqe-in-use",
	[RULE_NO_HEADROOM] = "no-headroom",
	[RULE_STALE_WQE] = "stale-wqe",
	[RULE_SRQ_ERASED] = "srq-erased",
	[RULE_SWP_NOT_ALLOWED] = "swp-not-allowed",
	[RULE_BAD_SWP_OFFSET] = "bad-swp-offset",
	[RULE_EARLY_POST] = "early-post",
	[RULE_ABSENT_FIELD] = "absent-field",
	[RULE_STEERING_LOOP] = "steering-loop",
	[RULE_CPU_ACCESS] = "cpu-access",
};

static void
tell_launcher(const char *name)
{
	const struct sockaddr_un address = {AF_UNIX, VERDICT_SOCKET};
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	/* If the socket's queue is full, nothing is lost: the launcher needs only one message. */
	sendto(fd, name, strlen(name), MSG_DONTWAIT, (const struct sockaddr *)&address,
	       sizeof(address));
	close(fd);
}

void
rule_vbroken(enum rule rule, const char *subject, const char *format, va_list args)
{
	static unsigned int reports[RULE_COUNT];
	char detail[256];

	if (reports[rule] == MAX_REPORTS_PER_RULE)
		return;
	reports[rule]++;
	tell_launcher(rule_names[rule]);
	vsnprintf(detail, sizeof(detail), format, args);
	dprintf(STDERR_FILENO, "mlxsim: rule broken: %s: %s: %s%s\n", rule_names[rule], subject,
		detail,
		reports[rule] == MAX_REPORTS_PER_RULE ? " (no more of these are shown)" : "");
}

static bool
is_misled(const struct nic *nic, enum side side)
{
	const struct object *object;

	LIST_FOREACH(object, &nic->objects, link)
		if (object->misleading & 1U << side)
			return true;
	return false;
}

/* Whether a fault has done something after which even a correct program could break the rule. */
static bool
is_suspended(enum rule rule, const struct nic *nic)
{
	switch (rule) {
	case RULE_OBJECT_IN_USE:
		return nic->faults.destroy_failed;
	case RULE_CQ_OVERRUN:
	case RULE_DOORBELL_BEYOND_RING:
	case RULE_WQE_IN_USE:
		return is_misled(nic, SIDE_RX) || is_misled(nic, SIDE_TX);
	case RULE_MALFORMED_WQE:
	case RULE_BAD_SWP_OFFSET:
	case RULE_NO_HEADROOM:
	case RULE_STALE_WQE:
		return is_misled(nic, SIDE_TX);
	default:
		return false;
	}
}

void
rule_broken(enum rule rule, const struct object *object, const char *format, ...)
{
	char subject[64];
	va_list args;

	/* A program cannot know when its adapter is removed, so it breaks no rule after that. */
	if (object->nic->removed || is_suspended(rule, object->nic))
		return;
	snprintf(subject, sizeof(subject), "%s %s %#x", object->nic->name, object->class->name,
		 object->number);
	va_start(args, format);
	rule_vbroken(rule, subject, format, args);
	va_end(args);
}

void
rule_broken_by(enum rule rule, const struct nic *nic, const char *format, ...)
{
	va_list args;

	if (nic->removed)
		return;
	va_start(args, format);
	rule_vbroken(rule, nic->name, format, args);
	va_end(args);
}

int
refuse(int error, const char *format, ...)
{
	char detail[256];
	va_list args;

	if (!sim.trace)
		return -error;
	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "mlxsim: refused: %s: %s\n", detail, strerror(error));
	return -error;
}
