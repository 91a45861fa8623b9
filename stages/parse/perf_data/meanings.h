/* What the samples of each event are to the sink: their metric, and what a tracepoint says. */
#pragma once

#include "stages/model/sink.h"
#include "stages/parse/linux_sched/raw.h"
#include "stages/parse/perf_data/recording.h"
#include "stages/parse/perf_metric.h"

struct meaning {
	uint32_t metric;
	bool is_weighed; /* by the period; a tracepoint counts once */
	bool is_tracepoint;
	bool is_off_cpu;
	uint32_t wait_frame;	  /* that ends each stack, or 0 */
	struct raw_layout layout; /* of a scheduler tracepoint */
};

/* Zeroed, it knows no event yet. */
struct meanings {
	VECTOR(struct meaning) of_events; /* by the event's index */
	struct perf_naming naming;
	struct id_map spellings;
	bool has_switch_tracepoint;
};

void meanings_deinit(struct meanings *meanings);

/* Adds those of the events that are new. A pipe has named its events by its first sample. */
void meanings_update(struct meanings *meanings, const struct recording *recording,
		     struct sink *sink);
