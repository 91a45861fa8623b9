/*
 * Rebuilds the state of each thread and CPU of one recording from its scheduler events, and hands
 * out every span of time once it is certain. docs/scheduler.md has the rules.
 *
 * Memory follows threads and CPUs, but for up to 2^20 events at the start of a recording that was
 * overwritten. Threads: one at a time.
 */
#pragma once

#include "stages/model/catalog.h"
#include "stages/model/schedule.h"

/* Events that own their stacks. A zeroed batch is empty. */
struct event_batch {
	VECTOR(struct sched_event) events; /* `frames` is set when the batch is fed */
	id_vector frames;

	/* When CPU samples last showed each thread; a tid may repeat. */
	VECTOR(struct sighting {
		int32_t tid;
		int64_t time;
	}) sightings;
};

static inline void event_batch_add(struct event_batch *batch, const struct sched_event *event)
{
	vector_push(&batch->events, *event);
	if (event->depth)
		vector_append(&batch->frames, event->frames, event->depth);
}

void event_batch_deinit(struct event_batch *batch);

/* Where results go during one call. */
struct tracker_output {
	/* A wait, or run time under RUNNING_NAME, of `length` ns. It may change the sample.
	 */
	void (*book)(void *context, struct sample *sample, enum state state, int64_t length);
	/* May be NULL. Intervals of one CPU come in order. */
	void (*interval)(void *context, const struct work_interval *interval);
	void *context;
};

/* What was wrong with the events, or missing from them. */
struct tracker_doubts {
	uint64_t out_of_order;
	uint64_t missed_switches;
	bool has_switches;
	bool lacks_wakeups; /* threads slept and ran again, but no wake-up was recorded */
};

struct tracker;

/* `query` is borrowed, and may be NULL. */
struct tracker *tracker_create(struct catalog *catalog, const struct sched_query *query);

/* Accepts NULL. */
void tracker_destroy(struct tracker *tracker);

/* Empties the batch. The result does not depend on how events are divided into batches. */
void tracker_feed(struct tracker *tracker, struct event_batch *batch,
		  const struct tracker_output *output);

/* Ends the recording. The caller owns the schedule, which lacks its path and host. */
struct tracker_doubts tracker_finish(struct tracker *tracker, const struct tracker_output *output,
				     struct schedule *ret);
