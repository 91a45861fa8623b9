/* What the header of a record says. */
#pragma once

#include "stages/model/sample.h"
#include "stages/parse/linux_sched/payload.h"
#include "stages/parse/perf_script/syntax.h"

struct perf_record {
	struct sample sample;	 /* without the stack */
	struct perf_event event; /* its name is set only for a side-band record */
	struct tracepoint tracepoint;
	uint32_t wait_frame; /* to be put at the end of its stack; or 0 */
	bool has_real_comm;
};
