/* SPDX-License-Identifier: BSD-3-Clause */

#include "firmware.h"

#include <errno.h>

#include "eswitch.h"
#include "flow.h"
#include "flow_edit.h"
#include "flow_table.h"
#include "mkey.h"
#include "null_key.h"
#include "pacing.h"
#include "steering.h"
#include "vport.h"

static const struct firmware_command commands[] = {
	{NAMED(QUERY_ADAPTER), FIRMWARE_GENERAL, HEADER_SIZE, NULL, query_adapter},
	{NAMED(QUERY_ISSI), FIRMWARE_GENERAL, HEADER_SIZE, NULL, query_issi},
	{NAMED(QUERY_VPORT_STATE), FIRMWARE_GENERAL, HEADER_SIZE, NULL, query_vport_state},
	/* None of its counters is advertised, but Linux 6.12 asks anyway. */
	{NAMED(QUERY_VNIC_ENV), FIRMWARE_GENERAL, HEADER_SIZE, NULL, vport_is_own},
	{NAMED(QUERY_VPORT_COUNTER), FIRMWARE_GENERAL, COUNTER_MAILBOX_SIZE, NULL,
	 query_vport_counters},
	{NAMED(ALLOC_PD), FIRMWARE_CREATE, HEADER_SIZE, &pd_class, NULL},
	{NAMED(CREATE_MKEY), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &mr_class, mkey_create},
	{NAMED(QUERY_SPECIAL_CONTEXTS), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL,
	 query_special_contexts},
	{NAMED(CREATE_QP), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &umr_qp_class, qp_create},
	{NAMED(RST2INIT_QP), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &umr_qp_class, qp_advance},
	{NAMED(INIT2RTR_QP), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &umr_qp_class, qp_advance},
	{NAMED(RTR2RTS_QP), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &umr_qp_class, qp_advance},
	{NAMED(TO_ERR_QP), FIRMWARE_MODIFY, HEADER_SIZE, &umr_qp_class, qp_stop},
	{NAMED(TO_RST_QP), FIRMWARE_MODIFY, HEADER_SIZE, &umr_qp_class, qp_stop},
	{NAMED(MODIFY_CQ), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &cq_class, cq_modify},
	{NAMED(QUERY_HCA_CAP), FIRMWARE_GENERAL, HEADER_SIZE, NULL, query_hca_cap},
	{NAMED(CREATE_CQ), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &cq_class, cq_create},
	{NAMED(QUERY_CQ), FIRMWARE_QUERY, HEADER_SIZE, &cq_class, cq_query},
	{NAMED(QUERY_NIC_VPORT_CONTEXT), FIRMWARE_GENERAL, HEADER_SIZE, NULL, query_vport_context},
	{NAMED(QUERY_LAG), FIRMWARE_GENERAL, HEADER_SIZE, NULL, eswitch_query_lag},
	{NAMED(ALLOC_Q_COUNTER), FIRMWARE_CREATE, HEADER_SIZE, &counter_class, NULL},
	{NAMED(QUERY_Q_COUNTER), FIRMWARE_QUERY, COUNTER_MAILBOX_SIZE, &counter_class,
	 counter_query},
	{NAMED(SET_PP_RATE_LIMIT), FIRMWARE_PRIVILEGED, RATE_MAILBOX_SIZE, NULL, rate_set},
	{NAMED(NOP), FIRMWARE_GENERAL, HEADER_SIZE, NULL, NULL},
	{NAMED(ALLOC_TRANSPORT_DOMAIN), FIRMWARE_CREATE, HEADER_SIZE, &domain_class, NULL},
	{NAMED(CREATE_TIR), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &tir_class, tir_create},
	{NAMED(MODIFY_TIR), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &tir_class, tir_modify},
	{NAMED(CREATE_SQ), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &sq_class, sq_create},
	{NAMED(MODIFY_SQ), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &sq_class, sq_modify},
	{NAMED(QUERY_SQ), FIRMWARE_QUERY, HEADER_SIZE, &sq_class, queue_query},
	{NAMED(CREATE_RQ), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &rq_class, rq_create},
	{NAMED(MODIFY_RQ), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &rq_class, rq_modify},
	{NAMED(QUERY_RQ), FIRMWARE_QUERY, HEADER_SIZE, &rq_class, queue_query},
	{NAMED(CREATE_RMP), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &rmp_class, rmp_create},
	{NAMED(QUERY_RMP), FIRMWARE_QUERY, HEADER_SIZE, &rmp_class, rmp_query},
	{NAMED(CREATE_TIS), FIRMWARE_CREATE, TIS_MAILBOX_SIZE, &tis_class, tis_create},
	{NAMED(QUERY_TIS), FIRMWARE_QUERY, HEADER_SIZE, &tis_class, tis_query},
	{NAMED(CREATE_RQT), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &rqt_class, rqt_create},
	{NAMED(MODIFY_RQT), FIRMWARE_MODIFY, CONTEXT_MAILBOX_SIZE, &rqt_class, rqt_modify},
	{NAMED(DEALLOC_PD), FIRMWARE_DESTROY, HEADER_SIZE, &pd_class, NULL},
	{NAMED(DESTROY_MKEY), FIRMWARE_DESTROY, HEADER_SIZE, &mr_class, NULL},
	{NAMED(DESTROY_CQ), FIRMWARE_DESTROY, HEADER_SIZE, &cq_class, NULL},
	{NAMED(DESTROY_QP), FIRMWARE_DESTROY, HEADER_SIZE, &umr_qp_class, NULL},
	{NAMED(DEALLOC_Q_COUNTER), FIRMWARE_DESTROY, HEADER_SIZE, &counter_class, NULL},
	{NAMED(DEALLOC_TRANSPORT_DOMAIN), FIRMWARE_DESTROY, HEADER_SIZE, &domain_class, NULL},
	{NAMED(DESTROY_TIR), FIRMWARE_DESTROY, HEADER_SIZE, &tir_class, NULL},
	{NAMED(DESTROY_SQ), FIRMWARE_DESTROY, HEADER_SIZE, &sq_class, NULL},
	{NAMED(DESTROY_RQ), FIRMWARE_DESTROY, HEADER_SIZE, &rq_class, NULL},
	{NAMED(DESTROY_RMP), FIRMWARE_DESTROY, HEADER_SIZE, &rmp_class, NULL},
	{NAMED(DESTROY_TIS), FIRMWARE_DESTROY, HEADER_SIZE, &tis_class, NULL},
	{NAMED(DESTROY_RQT), FIRMWARE_DESTROY, HEADER_SIZE, &rqt_class, NULL},

	{NAMED(ADD_VXLAN_UDP_DPORT), FIRMWARE_CREATE, HEADER_SIZE, &vxlan_port_class,
	 vxlan_port_add},
	{NAMED(DELETE_VXLAN_UDP_DPORT), FIRMWARE_DESTROY, HEADER_SIZE, &vxlan_port_class, NULL},
	{NAMED(SET_FLOW_TABLE_ROOT), FIRMWARE_PRIVILEGED, FLOW_MAILBOX_SIZE, NULL,
	 flow_table_set_root},
	{NAMED(CREATE_FLOW_TABLE), FIRMWARE_CREATE, FLOW_MAILBOX_SIZE, &flow_table_class,
	 flow_table_create},
	{NAMED(MODIFY_FLOW_TABLE), FIRMWARE_MODIFY, FLOW_MAILBOX_SIZE, &flow_table_class,
	 flow_table_modify},
	{NAMED(DESTROY_FLOW_TABLE), FIRMWARE_DESTROY, FLOW_MAILBOX_SIZE, &flow_table_class, NULL},
	{NAMED(CREATE_FLOW_GROUP), FIRMWARE_CREATE, GROUP_MAILBOX_SIZE, &flow_group_class,
	 flow_group_create},
	{NAMED(DESTROY_FLOW_GROUP), FIRMWARE_DESTROY, FLOW_MAILBOX_SIZE, &flow_group_class, NULL},
	{NAMED(SET_FLOW_TABLE_ENTRY), FIRMWARE_CREATE, ENTRY_MAILBOX_SIZE, &flow_entry_class,
	 flow_entry_create},
	{NAMED(DELETE_FLOW_TABLE_ENTRY), FIRMWARE_DESTROY, FLOW_MAILBOX_SIZE, &flow_entry_class,
	 NULL},
	{NAMED(ALLOC_FLOW_COUNTER), FIRMWARE_CREATE, HEADER_SIZE, &flow_counter_class,
	 flow_counter_create},
	{NAMED(QUERY_FLOW_COUNTER), FIRMWARE_QUERY, FLOW_QUERY_MAILBOX_SIZE, &flow_counter_class,
	 flow_counter_query},
	{NAMED(DEALLOC_FLOW_COUNTER), FIRMWARE_DESTROY, HEADER_SIZE, &flow_counter_class, NULL},
	{NAMED(ALLOC_PACKET_REFORMAT_CONTEXT), FIRMWARE_CREATE, REFORMAT_MAILBOX_SIZE,
	 &reformat_class, reformat_create},
	{NAMED(DEALLOC_PACKET_REFORMAT_CONTEXT), FIRMWARE_DESTROY, HEADER_SIZE, &reformat_class,
	 NULL},
	{NAMED(ALLOC_MODIFY_HEADER_CONTEXT), FIRMWARE_CREATE, HEADER_SIZE, &rewrite_class,
	 rewrite_create},
	{NAMED(DEALLOC_MODIFY_HEADER_CONTEXT), FIRMWARE_DESTROY, HEADER_SIZE, &rewrite_class, NULL},
};

const struct firmware_command *
firmware_find(const uint8_t *in)
{
	static const struct firmware_command modify_entry = {NAMED(SET_FLOW_TABLE_ENTRY),
							     FIRMWARE_MODIFY, ENTRY_MAILBOX_SIZE,
							     &flow_entry_class, flow_entry_modify};
	const uint16_t opcode = get(in, IN_OPCODE);

	if (opcode == SET_FLOW_TABLE_ENTRY && get(in, IN_OP_MOD) == OP_MOD_MODIFY_ENTRY)
		return &modify_entry;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return &commands[i];
	return NULL;
}

static uint32_t
number_field(const struct firmware_command *command)
{
	const struct object_class *class = command->class;

	if (command->opcode == QUERY_Q_COUNTER)
		return QUERY_COUNTER_NUMBER;
	if (class == &vxlan_port_class)
		return VXLAN_PORT_NUMBER;
	if (class == &flow_counter_class || class == &rewrite_class || class == &reformat_class)
		return FLOW_OBJECT_ID;
	return IN_NUMBER;
}

struct object *
firmware_subject(const struct firmware_command *command, const struct mailbox *mailbox)
{
	const struct object_class *class = command->class;
	struct object *counter = NULL;

	if (class == &flow_table_class)
		return flow_table_subject(mailbox);
	if (class == &flow_group_class)
		return flow_group_subject(mailbox);
	if (class == &flow_entry_class)
		return flow_entry_subject(mailbox);
	if (command->opcode != QUERY_FLOW_COUNTER)
		return object_by_number(mailbox->context, class,
					get(mailbox->in, number_field(command)));
	flow_counter_find(mailbox->context, get(mailbox->in, FLOW_QUERY_ID), &counter);
	return counter;
}

/*
 * ASSUMED: on an InfiniBand port, firmware gives a program no SQ or RQ. It does give a TIS, which
 * net_mlx5 creates before it looks at the link layer.
 */
static bool
needs_ethernet(const struct firmware_command *command)
{
	return command->class == &sq_class || command->class == &rq_class;
}

static void
create(const struct firmware_command *command, struct mailbox *mailbox)
{
	if (needs_ethernet(command) && nic_port_is_ib(mailbox->context->nic->config, 1)) {
		refuse(EREMOTEIO, "%s on an InfiniBand port", command->name);
		mailbox->status = STATUS_BAD_PARAMETER;
		return;
	}
	mailbox->object = object_create(mailbox->context, command->class);
	if (mailbox->object == NULL) {
		mailbox->status = STATUS_LIMIT;
		return;
	}
	mailbox->object->kind = KIND_FIRMWARE;
	if (command->handler == NULL || command->handler(mailbox))
		set(mailbox->out, OUT_NUMBER, mailbox->object->number);
	else
		object_destroy(mailbox->object);
}

/* Every context may use a shared object, but only its owner and the kernel may change it. */
static bool
may_run_on(const struct firmware_command *command, const struct mailbox *mailbox)
{
	return command->kind == FIRMWARE_QUERY || context_is_kernel(mailbox->context) ||
	       mailbox->object->context == mailbox->context;
}

static void
run(const struct firmware_command *command, struct mailbox *mailbox)
{
	mailbox->name = command->name;
	if (mailbox->in_length < command->in_length) {
		mailbox_break(mailbox, RULE_BAD_COMMAND, "a mailbox of %zu bytes, not %zu",
			      mailbox->in_length, command->in_length);
		mailbox->status = STATUS_BAD_INPUT_LENGTH;
		return;
	}
	if (command->kind == FIRMWARE_CREATE) {
		create(command, mailbox);
		return;
	}
	/* A query of flow counters is about a range of ids, which its handler checks. */
	if (command->class != NULL && command->opcode != QUERY_FLOW_COUNTER) {
		mailbox->object = firmware_subject(command, mailbox);
		if (mailbox->object == NULL || !may_run_on(command, mailbox)) {
			mailbox->status = STATUS_BAD_RESOURCE;
			return;
		}
	}
	if (command->handler != NULL)
		command->handler(mailbox);
	else if (command->kind == FIRMWARE_DESTROY && object_destroy(mailbox->object) < 0)
		mailbox->status = STATUS_BUSY;
}

void
firmware_reply(struct mailbox *mailbox, uint32_t syndrome)
{
	if (mailbox->status == STATUS_OK)
		return;
	set(mailbox->out, OUT_STATUS, mailbox->status);
	set(mailbox->out, OUT_SYNDROME, syndrome);
}

void
firmware_run(const struct firmware_command *command, struct mailbox *mailbox)
{
	if (command != NULL) {
		run(command, mailbox);
	} else {
		refuse(EREMOTEIO, "firmware command %#x is not modelled",
		       (unsigned int)get(mailbox->in, IN_OPCODE));
		mailbox->status = STATUS_BAD_OPCODE;
	}
	firmware_reply(mailbox, SYNDROME_BASE | mailbox->status);
}

void
firmware_execute(struct mailbox *mailbox)
{
	firmware_run(firmware_find(mailbox->in), mailbox);
}
