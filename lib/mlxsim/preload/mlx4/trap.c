/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lets the model see every store to a UAR, for the sub-option trap-doorbells. The program's mapping
 * is inaccessible, so a store faults. The handler opens the page and single-steps the store. Then
 * the model reads the doorbell and closes the page.
 */

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/mlx4/family.h"
#include "methods.h"

#ifdef __x86_64__
static void
set_single_step(ucontext_t *registers, bool on)
{
	const greg_t trap_flag = 1 << 8;
	greg_t *flags = &registers->uc_mcontext.gregs[REG_EFL];

	*flags = on ? *flags | trap_flag : *flags & ~trap_flag;
}
#else
/* config.c refuses the sub-option. */
#define set_single_step(registers, on) ((void)(registers))
#endif

static struct sigaction outer_fault, outer_step;
/*
 * The context whose page is open for a single step. The model's lock is held until the page closes.
 */
static __thread struct context *opened __attribute__((tls_model("initial-exec")));

static uint8_t *
trapped_page(const struct context *context)
{
	const struct mlx4_context *own = context->family_state;

	return context->nic->family == &mlx4_family && context->ready ? own->trapped : NULL;
}

/* A signal that the model did not cause goes to the handler that was installed before. */
static void
pass_on(int number, const struct sigaction *outer)
{
	sigaction(number, outer, NULL);
	raise(number);
}

static void
on_fault(int number, siginfo_t *info, void *registers)
{
	const uintptr_t page = (uintptr_t)info->si_addr & -(uintptr_t)getpagesize();
	struct context *context;

	if (page != 0 && sim_is_watching()) {
		sim_lock();
		LIST_FOREACH(context, &sim.contexts, link) {
			if ((uintptr_t)trapped_page(context) != page)
				continue;
			opened = context;
			mprotect((void *)page, getpagesize(), PROT_READ | PROT_WRITE);
			set_single_step(registers, true);
			return;
		}
		sim_unlock();
	}
	pass_on(number, &outer_fault);
}

static void
on_step(int number, siginfo_t *info, void *registers)
{
	(void)info;
	if (opened == NULL) {
		pass_on(number, &outer_step);
		return;
	}
	set_single_step(registers, false);
	mprotect(trapped_page(opened), getpagesize(), PROT_NONE);
	mlx4_uar_collect_one(opened);
	opened = NULL;
	sim_unlock();
}

static void
install(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *outer)
{
	const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
	struct sigaction before;

	if (sigaction(number, &action, &before) == 0 && before.sa_sigaction != handler)
		*outer = before;
}

void
mlx4_trap_mapping(struct context *context, void *addr, uint64_t offset)
{
	struct mlx4_context *own = context->family_state;

	if (!context->nic->config->trap_doorbells || offset != 0 || own->trapped != NULL)
		return;
	install(SIGSEGV, on_fault, &outer_fault);
	install(SIGTRAP, on_step, &outer_step);
	if (mprotect(addr, getpagesize(), PROT_NONE) == 0)
		own->trapped = addr;
}
