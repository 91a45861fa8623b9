/* Keeps time moving forwards, and closes the books at the end. */
#include "stages/sched/state.h"

enum { OVERTAKE_LIMIT = 64, MOST_EARLY_EVENTS = 1 << 20 };

void event_batch_deinit(struct event_batch *batch)
{
	vector_deinit(&batch->events);
	vector_deinit(&batch->frames);
	vector_deinit(&batch->sightings);
}

struct tracker *tracker_create(struct catalog *catalog, const struct sched_query *query)
{
	struct tracker *tracker = NEW(struct tracker);

	tracker->catalog = catalog;
	tracker->query = query ? *query : (struct sched_query){ 0 };
	tracker->metric = catalog_add_metric(catalog, (struct metric){ TEXT("time"), TEXT("ns") });
	tracker->running_frame = catalog_add_frame(catalog, frame_named(RUNNING_NAME, TEXT("")));
	tracker->ready_frame = catalog_add_frame(catalog, frame_named(TEXT("[ready]"), TEXT("")));
	tracker->start = tracker->now = TIME_UNKNOWN;
	return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
	if (!tracker)
		return;
	vector_for_each(thread, &tracker->threads)
		thread_destroy(*thread);
	vector_deinit(&tracker->threads);
	vector_deinit(&tracker->known);
	vector_deinit(&tracker->cpus);
	vector_deinit(&tracker->sightings);
	vector_deinit(&tracker->held_frames);
	event_batch_deinit(&tracker->early);
	id_map_deinit(&tracker->begun_cpus);
	id_map_deinit(&tracker->thread_places);
	id_map_deinit(&tracker->sighting_places);
	id_map_deinit(&tracker->blocked_frames);
	schedule_deinit(&tracker->result);
	free(tracker);
}

static void snapshot_if_due(struct tracker *tracker, int64_t next_time)
{
	const int64_t *at = tracker->query.state_at;

	if (unlikely(at) && !tracker->has_snapshot && tracker->now <= *at && *at < next_time) {
		tracker->has_snapshot = true;
		if (tracker->start != TIME_UNKNOWN)
			tracker_snapshot(tracker);
	}
}

/*
 * An event that is later than the one after it is moved back, and one that is earlier than those
 * before it is moved up. So a single wrong time stamp neither adds time nor takes any from others.
 */
static void apply_in_order(struct tracker *tracker, const struct sched_event *event,
			   int64_t next_time)
{
	int64_t time = event->time;

	if (unlikely(time < 0)) {
		if (tracker->start != TIME_UNKNOWN)
			tracker_apply(tracker, event);
		return;
	}
	if (unlikely(time > next_time && next_time >= MAX(tracker->now, 0)))
		time = next_time;
	time = MAX(time, tracker->now);
	tracker->doubts.out_of_order += time != event->time;

	snapshot_if_due(tracker, time);
	if (unlikely(tracker->start == TIME_UNKNOWN))
		tracker->start = tracker->last_event = time;
	tracker->now = time;
	tracker_apply(tracker, event);
}

/* Tracers merge the CPUs' buffers, and not always well. Each CPU's own events are in order. */
static bool overtakes(const struct tracker *tracker, const struct sched_event *event,
		      const struct sched_event *before)
{
	return unlikely(event->time < before->time) && event->cpu != before->cpu &&
	       event->time >= MAX(tracker->now, 0) && tracker->overtakes < OVERTAKE_LIMIT;
}

static void hold(struct tracker *tracker, const struct sched_event *event)
{
	tracker->is_holding = true;
	tracker->held = *event;
	tracker->held_frames.length = 0;
	vector_append(&tracker->held_frames, event->frames, event->depth);
	tracker->held.frames = tracker->held_frames.items;
}

static void note_sighting(struct tracker *tracker, struct sighting sighting)
{
	struct id_map_slot *slot = id_map_claim(&tracker->sighting_places, (uint64_t)sighting.tid);

	if (!slot->id) {
		vector_push(&tracker->sightings, sighting.time);
		slot->id = (uint32_t)tracker->sightings.length;
	}
	tracker->sightings.items[slot->id - 1] =
		MAX(tracker->sightings.items[slot->id - 1], sighting.time);
}

static inline void find_frames(const struct event_batch *batch, struct sched_event *event,
			       size_t *passed)
{
	event->frames = event->depth ? &batch->frames.items[*passed] : NULL;
	*passed += event->depth;
}

/* The last event is held, and applied by the next call. */
static void apply_batch(struct tracker *tracker, struct event_batch *batch)
{
	const struct sched_event *before = tracker->is_holding ? &tracker->held : NULL;
	size_t frames = 0;

	vector_for_each(event, &batch->events) {
		find_frames(batch, event, &frames);
		if (before && overtakes(tracker, event, before)) {
			tracker->overtakes++;
			tracker->doubts.out_of_order++;
			apply_in_order(tracker, event, before->time);
			continue;
		}
		if (before)
			apply_in_order(tracker, before, event->time);
		before = event;
		tracker->overtakes = 0;
	}
	if (before && before != &tracker->held)
		hold(tracker, before);
	batch->events.length = batch->frames.length = 0;
}

static bool note_beginning(struct tracker *tracker, int32_t cpu)
{
	if (cpu < 0 || id_map_find(&tracker->begun_cpus, (uint64_t)cpu))
		return false;
	id_map_claim(&tracker->begun_cpus, (uint64_t)cpu)->id = 1;
	tracker->cpus_to_begin--;
	return true;
}

/* Waits are unknown until the last CPU begins. One that has no events never does, and lost none. */
static void await_cpus(struct tracker *tracker, struct event_batch *batch)
{
	size_t frames = 0;

	vector_for_each(event, &batch->events) {
		find_frames(batch, event, &frames);
		event_batch_add(&tracker->early, event);
		if (tracker->cpus_to_begin && (note_beginning(tracker, event->cpu) ||
					       tracker->early.events.length == MOST_EARLY_EVENTS)) {
			tracker->lacks_a_cpu = true;
			apply_batch(tracker, &tracker->early);
			tracker->lacks_a_cpu = false;
		}
	}
	if (!tracker->cpus_to_begin)
		apply_batch(tracker, &tracker->early);
}

void tracker_feed(struct tracker *tracker, struct event_batch *batch,
		  const struct tracker_output *output)
{
	bool is_first = !tracker->is_holding && !tracker->cpus_to_begin;

	tracker->output = output;
	if (is_first && batch->events.length && batch->events.items[0].kind == SCHED_LOST)
		tracker->cpus_to_begin = MAX(batch->events.items[0].number, 0);
	if (tracker->cpus_to_begin)
		await_cpus(tracker, batch);
	else
		apply_batch(tracker, batch);
	vector_for_each(sighting, &batch->sightings)
		note_sighting(tracker, *sighting);
	batch->events.length = batch->frames.length = batch->sightings.length = 0;
}

static int64_t last_sampled(const struct tracker *tracker, const struct thread *thread)
{
	uint32_t place = id_map_find(&tracker->sighting_places, (uint64_t)thread->times.task.tid);

	return place ? tracker->sightings.items[place - 1] : TIME_UNKNOWN;
}

/* When a thread whose departure was not recorded was last seen to run. */
static int64_t last_seen_running(const struct tracker *tracker, const struct thread *thread)
{
	int64_t seen = MAX(thread->last_seen, last_sampled(tracker, thread));

	return seen <= thread->deadline ? seen : thread->since;
}

static void end_last_stay(struct tracker *tracker, struct thread *thread)
{
	struct cpu *cpu = thread_cpu(tracker, thread);
	struct work_interval how = { .end = tracker->now, .is_open = true, .reason = TEXT("") };

	if (!cpu || cpu->has_gaps || thread->is_exiting) {
		how.end = MAX(MIN(last_seen_running(tracker, thread), tracker->now),
			      cpu ? cpu->accounted_until : thread->since);
		how.is_open = false;
	}
	if (how.is_open || how.end > thread->since)
		cpu_end_stay(tracker, cpu, thread, &how);
	thread_become(tracker, thread, ACTIVITY_UNKNOWN, how.end);
}

/*
 * No arrival confirms a wait that lasts until the end. It counts only if the arrival would have
 * been recorded, which is not so for a thread outside the traced command or CPUs.
 */
static bool is_last_wait_sure(const struct tracker *tracker, const struct thread *thread)
{
	if (thread->may_have_exited && !tracker->has_exits)
		return false;
	if (thread->activity == ACTIVITY_BLOCKED)
		return !tracker->doubts.missed_switches ||
		       last_sampled(tracker, thread) <= thread->since;
	if (thread->cpu < 0)
		return !tracker->doubts.missed_switches;

	const struct cpu *queue = &tracker->cpus.items[thread->cpu];
	return queue->is_seen && !queue->has_gaps;
}

static void close_thread(struct tracker *tracker, struct thread *thread)
{
	if (thread->activity == ACTIVITY_RUNNING)
		end_last_stay(tracker, thread);
	else if (!is_last_wait_sure(tracker, thread))
		thread_lose_track(tracker, thread, thread->since);
	thread_end(tracker, thread, tracker->now);
}

static void close_cpu(struct tracker *tracker, struct cpu *cpu)
{
	struct cpu_times *times = &cpu->times;

	if (cpu->tid == 0 && !cpu->has_gaps)
		cpu_end_stay(tracker, cpu, NULL,
			     &(struct work_interval){
				     .end = tracker->now, .is_open = true, .reason = TEXT("") });
	cpu_start_stay(cpu, ID_UNKNOWN, NULL, tracker->now);
	times->unknown = tracker->now - tracker->start - times->busy - times->idle - times->irq -
			 times->softirq;
	vector_push(&tracker->result.cpus, *times);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_times *x = a, *y = b;

	return COMPARE(x->task.tid, y->task.tid) ?: COMPARE(x->start, y->start);
}

static int compare_intervals(const void *a, const void *b)
{
	const struct work_interval *x = a, *y = b;

	return COMPARE(x->start, y->start) ?: COMPARE(x->cpu, y->cpu) ?: COMPARE(x->tid, y->tid);
}

struct tracker_doubts tracker_finish(struct tracker *tracker, const struct tracker_output *output,
				     struct schedule *ret)
{
	tracker->output = output;
	apply_batch(tracker, &tracker->early);
	if (tracker->is_holding)
		apply_in_order(tracker, &tracker->held,
			       tracker->overtakes ? tracker->now : TIME_UNKNOWN);
	if (tracker->now < INT64_MAX)
		snapshot_if_due(tracker, tracker->now + 1);

	vector_for_each(thread, &tracker->threads)
		if (!(*thread)->is_gone)
			close_thread(tracker, *thread);
	vector_for_each(cpu, &tracker->cpus)
		if (cpu->is_seen)
			close_cpu(tracker, cpu);

	*ret = tracker->result;
	tracker->result = (struct schedule){ 0 };
	ret->start = tracker->start;
	ret->end = tracker->now;
	vector_sort(&ret->threads, compare_threads);
	vector_sort(&ret->intervals, compare_intervals);
	tracker->doubts.lacks_wakeups = tracker->has_sleeps && !tracker->has_wakeups;
	return tracker->doubts;
}
