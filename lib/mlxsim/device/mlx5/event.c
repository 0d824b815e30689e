/* SPDX-License-Identifier: BSD-3-Clause */

/* The EQEs of CQs and queues, which a program sees as they are, behind either front end. */

#include "queues.h"

void
eqe_describe(uint8_t eqe[EQE_SIZE], const struct object *object, enum object_event event)
{
	static const uint8_t types[] = {
		[RAISED_COMPLETION] = EVENT_COMPLETION,
		[RAISED_ERROR] = EVENT_WQ_CATASTROPHIC,
		[RAISED_LAST_WQE] = EVENT_LAST_WQE,
	};

	set(eqe, EQE_TYPE, types[event]);
	set(eqe, EQE_NUMBER, object->number);
	if (object->class == &rq_class || object->class == &sq_class)
		set(eqe, EQE_QUEUE_TYPE, object->class == &rq_class ? EQE_QUEUE_RQ : EQE_QUEUE_SQ);
}
