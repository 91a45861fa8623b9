/*
 * The events of an xperf dump, which are held until it ends. The user's part of a stack is logged
 * when its thread leaves the kernel, and any number of other threads' events can come first.
 */
#pragma once

#include "stages/model/sink.h"
#include "stages/parse/windows_stacks.h"

/* Zero it, and call timeline_init(). Times are whole microseconds, in nanoseconds. */
struct timeline {
	struct sink *sink;
	struct spill spill;
	struct time_queue events;
	struct interner tasks;
	struct interner lists; /* of frames, the innermost first */
	struct stacks stacks;  /* of those lists */
	VECTOR(int64_t) latest_turns;
	struct id_map thread_ids; /* into `latest_turns`, counted from 1 */
};

void timeline_init(struct timeline *timeline, struct sink *sink);

/* `event` gives the time, CPU and task. `leaf` is a frame for want of a stack, or 0. */
void timeline_add_sample(struct timeline *timeline, const struct sched_event *event, uint32_t count,
			 int64_t interval, uint32_t leaf);

/* `stack_tid` is the thread that its stack would be of, or ID_UNKNOWN. */
void timeline_add_event(struct timeline *timeline, const struct sched_event *event,
			int32_t stack_tid);

/* A stack, or the kernel's or the user's part of one. */
struct stack_piece {
	int64_t time;
	int32_t tid;
	id_vector frames; /* innermost first */
	bool ends_in_kernel;
};

void timeline_add_piece(struct timeline *timeline, const struct stack_piece *piece);

/* Gives all to the sink, and frees all. */
MUST_CHECK struct error *timeline_finish(struct timeline *timeline);
