/* The metric of a perf event, which is the same in perf.data and in its text. */
#pragma once

#include "stages/base/id_map.h"
#include "stages/model/sink.h"

/* The event of `perf record --off-cpu`, whose periods are the nanoseconds that a thread waited. */
#define PERF_OFF_CPU_EVENT TEXT("offcpu-time")

enum perf_clock { PERF_NO_CLOCK, PERF_TASK_CLOCK, PERF_CPU_CLOCK };

/* What the events of one input decide together. Starts zeroed. */
struct perf_naming {
	enum perf_clock clock; /* the one that is the metric `time` */
	bool clocks_overlap;   /* then they keep their spellings, and so are not added */
	bool others_overlap;
	bool has_switches; /* for the reader to set */
};

static inline bool perf_namings_equal(struct perf_naming a, struct perf_naming b)
{
	return a.clock == b.clock && a.clocks_overlap == b.clocks_overlap &&
	       a.others_overlap == b.others_overlap && a.has_switches == b.has_switches;
}

/* An event's name without modifiers, sampling terms and hybrid-core prefix. May use `scratch`. */
struct text perf_event_name(struct text event, struct buffer *scratch);

/*
 * Two spellings of one event overlap if they may count the same work, as cycles and cycles:u do.
 * `spellings` starts empty, and remembers those of earlier calls. Here and below, `name` is what
 * perf_event_name() makes of `spelling`.
 */
void perf_naming_learn(struct perf_naming *naming, struct id_map *spellings, struct sink *sink,
		       struct text name, struct text spelling);

/* The frame that the event's stacks end in, or 0. */
uint32_t perf_event_wait(struct sink *sink, struct text name, struct perf_naming naming);

uint32_t perf_event_metric(struct sink *sink, struct text name, struct text spelling,
			   bool has_period, struct perf_naming naming);
