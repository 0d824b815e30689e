/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The effects of faults on queues and on whole adapters. All need the model's lock.
 *
 * A flap or a removal already hits the frame or command that triggers it. The other effects begin
 * when the frame's pass ends. A stall, delay or flap has no chances while it lasts.
 *
 * The ways back from ERR are these:
 * - An mlx5 RQ or SQ goes through RST to RDY. Until then it flushes also the WQEs that are posted
 *   later, if it has flush_in_error_en, as verbs queues do. QUERY_RQ and QUERY_SQ give its state.
 * - An mlx4 QP flushes both rings, and goes through RESET, INIT and RTR to RTS. ibv_query_qp()
 *   gives its state.
 * - An mlx4 WQ goes through RESET to RDY, while an RSS QP uses it. RDY alone succeeds and does
 *   nothing.
 *
 * An event is posted for a queue-error fault, and for an mlx5 queue that stops because its own ring
 * or record breaks a rule. None is posted after a first error completion, or for a change to ERR by
 * command. The WQ_CATAS_ERROR (0x05) of an RQ on an RMP names the RQ.
 *
 * A member of a shared ring writes no CQE at all after rx-queue-error. However a member comes to
 * ERR, the end of the pass posts IBV_EVENT_QP_LAST_WQE_REACHED for an mlx4 QP, or SRQ_LAST_WQE
 * (0x13) for a DevX RQ. That event does not wait for completions that are delayed or withheld.
 */

#ifndef MLXSIM_DEVICE_ENGINE_EFFECTS_H
#define MLXSIM_DEVICE_ENGINE_EFFECTS_H

#include "device/fault/fault.h"

/* The syndrome of an mlx5 command that a fault has failed. */
#define INJECTED_SYNDROME 0x73696dfa

/*
 * Gives faults their chance at a program's command. Returns the fault that fails the command, or
 * NULL. The adapter may have been removed by then. "has_status" says whether the program would see
 * firmware's status.
 */
const struct fault *faults_meet_command(struct nic *nic, enum command_class class, bool has_status);
void faults_begin_pass(struct nic *nic);
/* Gives the faults that have struck their effect. No pass may be under way. */
void faults_apply(struct nic *nic);
/* Removes every fault, and ends the stalls, delays and flaps that are under way. */
void faults_clear(void);

#endif
