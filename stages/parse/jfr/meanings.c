#include "stages/parse/jfr/meanings.h"

#include "stages/parse/jfr/debuts.h"
#include "stages/parse/jfr/origins.h"
#include "stages/parse/jfr/sampling.h"
#include "stages/parse/ticks.h"

enum event_kind {
	EVENT_SETTING,
	EVENT_JVM,
	EVENT_THREAD_START,
	EVENT_LOST_SAMPLES,
	EVENT_LOST_DATA,
	EVENT_EXECUTION,
	EVENT_CPU_TIME,
	EVENT_NATIVE,
	EVENT_WALL,
	EVENT_WAIT,
	EVENT_PARK,
	EVENT_FILE,
	EVENT_NEW_TLAB,
	EVENT_OUTSIDE_TLAB,
	EVENT_ALLOCATION,
	EVENT_LIVE_OBJECT,
	EVENT_MALLOC,
	EVENT_KIND_COUNT,
};

enum reason { NO_WAIT, LOCK, SYNC, PARK, SLEEP, DISK, NETWORK, UNKNOWN, REASON_COUNT };

static const char *const wait_names[REASON_COUNT] = {
	[LOCK] = "[blocked: lock]",	  [SYNC] = "[blocked: sync]",
	[PARK] = "[blocked: park]",	  [SLEEP] = "[blocked: sleep]",
	[DISK] = "[blocked: disk]",	  [NETWORK] = "[blocked: network]",
	[UNKNOWN] = "[blocked: unknown]",
};

static const struct event_rule {
	const char *type;
	enum event_kind kind;
	enum reason reason;
	enum jfr_sampler sampler;
} rules[] = {
	{ "jdk.ActiveSetting", EVENT_SETTING },
	{ "jdk.JVMInformation", EVENT_JVM },
	{ "jdk.ThreadStart", EVENT_THREAD_START },
	{ "jdk.CPUTimeSamplesLost", EVENT_LOST_SAMPLES },
	{ "jdk.DataLoss", EVENT_LOST_DATA },
	{ "jdk.ExecutionSample", EVENT_EXECUTION },
	{ "jdk.CPUTimeSample", EVENT_CPU_TIME },
	{ "jdk.NativeMethodSample", EVENT_NATIVE },
	{ "profiler.WallClockSample", EVENT_WALL },
	{ "profiler.WallClockSleeping", EVENT_WALL, UNKNOWN },
	{ "jdk.JavaMonitorEnter", EVENT_WAIT, LOCK, SAMPLER_LOCK },
	{ "profiler.NativeLock", EVENT_WAIT, LOCK, SAMPLER_NATIVE_LOCK },
	{ "jdk.JavaMonitorWait", EVENT_WAIT, SYNC },
	{ "jdk.ThreadSleep", EVENT_WAIT, SLEEP },
	{ "jdk.SocketRead", EVENT_WAIT, NETWORK },
	{ "jdk.SocketWrite", EVENT_WAIT, NETWORK },
	{ "jdk.ThreadPark", EVENT_PARK, .sampler = SAMPLER_LOCK },
	{ "jdk.FileRead", EVENT_FILE },
	{ "jdk.FileWrite", EVENT_FILE },
	{ "jdk.FileForce", EVENT_FILE },
	{ "jdk.ObjectAllocationInNewTLAB", EVENT_NEW_TLAB },
	{ "jdk.ObjectAllocationOutsideTLAB", EVENT_OUTSIDE_TLAB },
	{ "jdk.ObjectAllocationSample", EVENT_ALLOCATION },
	{ "profiler.LiveObject", EVENT_LIVE_OBJECT },
	{ "profiler.Malloc", EVENT_MALLOC, .sampler = SAMPLER_MALLOC },
};

enum measure {
	NOTHING,
	NOTHING_YET,
	TIME,
	WALL,
	SAMPLES,
	WALL_SAMPLES,
	EXECUTION,
	ALLOCATED,
	IN_USE,
	MALLOCATED,
	OTHER_EVENT,
	MEASURE_COUNT,
};

static const char *const metric_names[MEASURE_COUNT][2] = {
	[TIME] = { "time", "ns" },
	[WALL] = { "wall", "ns" },
	[SAMPLES] = { "samples", "count" },
	[WALL_SAMPLES] = { "wall", "samples" },
	[EXECUTION] = { "execution", "ns" },
	[ALLOCATED] = { "alloc_space", "bytes" },
	[IN_USE] = { "inuse_space", "bytes" },
	[MALLOCATED] = { "malloc_space", "bytes" },
};

/* What one event says: `count` times `each` of a measure. */
struct reading {
	enum measure measure;
	int64_t each;
	enum reason reason;
	uint32_t count;
};

struct jfr_meanings {
	struct sink *sink;
	struct jfr_sampling sampling;
	struct jfr_debuts debuts; /* among thread starts and allocation samples */
	int64_t pid;
	bool has_cpu_time_samples; /* in any chunk so far */
	uint32_t metrics[MEASURE_COUNT];
	uint32_t waits[REASON_COUNT];
	struct buffer text;

	/* Of the current chunk. */
	struct jfr_chunk *chunk;
	bool has[EVENT_KIND_COUNT];
};

struct jfr_meanings *jfr_meanings_create(struct sink *sink)
{
	struct jfr_meanings *meanings = NEW(struct jfr_meanings);

	meanings->sink = sink;
	meanings->pid = ID_UNKNOWN;
	for (enum reason reason = NO_WAIT + 1; reason < REASON_COUNT; reason++)
		meanings->waits[reason] = sink_frame(sink, text_of(wait_names[reason]), TEXT(""));
	return meanings;
}

void jfr_meanings_destroy(struct jfr_meanings *meanings)
{
	jfr_sampling_deinit(&meanings->sampling);
	jfr_debuts_deinit(&meanings->debuts);
	vector_deinit(&meanings->text);
	free(meanings);
}

static struct reading once(enum measure measure, int64_t value, enum reason reason)
{
	return (struct reading){ measure, value, reason, 1 };
}

static struct text field_text(struct jfr_meanings *meanings, const struct jfr_record *event,
			      enum jfr_role role)
{
	meanings->text.length = 0;
	return jfr_append_text(meanings->chunk, event, role, &meanings->text);
}

/* async-profiler calls a thread sleeping in any system call that blocks. */
static struct reading wall_reading(struct jfr_meanings *meanings, const struct jfr_record *event,
				   uint32_t count)
{
	bool is_waiting = text_is(field_text(meanings, event, ROLE_STATE), "STATE_SLEEPING");

	return (struct reading){ WALL, jfr_sampling_wall_period(&meanings->sampling),
				 is_waiting ? UNKNOWN : event->type->rule->reason, count };
}

/* async-profiler writes the samples of all its sources as jdk.ExecutionSample. */
static struct reading async_reading(struct jfr_meanings *meanings, const struct jfr_record *event)
{
	const struct jfr_sampling *sampling = &meanings->sampling;

	if (text_is(buffer_text(&sampling->event), "wall") ||
	    (sampling->has_wall &&
	     !text_is(field_text(meanings, event, ROLE_STATE), "STATE_DEFAULT")))
		return wall_reading(meanings, event, 1);
	if (jfr_sampling_is_of_cpu(sampling))
		return once(TIME, jfr_sampling_cpu_period(sampling), NO_WAIT);
	return once(OTHER_EVENT, sampling->interval ?: 1, NO_WAIT);
}

static struct reading periodic_reading(struct jfr_meanings *meanings, int64_t period,
				       enum measure measure, enum measure without_period)
{
	if (period)
		return once(measure, period, NO_WAIT);
	sink_notice(meanings->sink,
		    "the sampling period is not recorded, so samples are counted and "
		    "not timed; enable the event jdk.ActiveSetting");
	return once(without_period, 1, NO_WAIT);
}

/* The locks of java.util.concurrent park, as do threads that wait for work. */
static enum reason reason_of_park(struct jfr_meanings *meanings, const struct jfr_record *event)
{
	meanings->text.length = 0;

	struct text class =
		jfr_append_class_name(meanings->chunk, event, ROLE_BLOCKER, &meanings->text);
	return text_strip_prefix(&class, TEXT("java/util/concurrent/locks/")) &&
			       (text_starts_with(class, TEXT("Reentrant")) ||
				text_starts_with(class, TEXT("StampedLock")))
		       ? LOCK
		       : PARK;
}

static struct reading timed_reading(const struct jfr_meanings *meanings,
				    const struct jfr_record *event, enum reason reason)
{
	int64_t ticks = (int64_t)jfr_number(event, ROLE_DURATION);

	/* The counters of two CPUs may differ by more than a short wait. */
	return once(TIME, ticks_to_ns((uint64_t)MAX(ticks, 0), meanings->chunk->ticks_per_second),
		    reason);
}

/* The TLAB events and jdk.ObjectAllocationSample each estimate all allocation, so one is used. */
static bool uses_tlabs(const struct jfr_meanings *meanings)
{
	return meanings->has[EVENT_NEW_TLAB] || !meanings->has[EVENT_ALLOCATION];
}

/* The samples of a virtual thread, which has the id 0, count from those of its carrier. */
static bool is_of_platform_thread(struct jfr_chunk *chunk, const struct jfr_record *event)
{
	const struct jfr_constant *constant = jfr_constant_of(chunk, event, ROLE_THREAD);
	struct jfr_record thread;

	if (!constant)
		return false;
	jfr_constant_read(chunk, constant, &thread);
	return jfr_number(&thread, ROLE_ID);
}

/* The JVM counts from the start of the thread, even if that was before the recording. */
static bool may_hold_the_past(struct jfr_meanings *meanings, const struct jfr_record *event)
{
	return !meanings->sampling.is_async && jfr_debuts_note(&meanings->debuts, event) &&
	       is_of_platform_thread(meanings->chunk, event);
}

static struct reading reading_of(struct jfr_meanings *meanings, const struct jfr_record *event,
				 int64_t time)
{
	const struct jfr_sampling *sampling = &meanings->sampling;
	enum { USUAL_EVENT_SIZE = 20 };
	const struct event_rule *rule = event->type->rule;
	int64_t size = (int64_t)(jfr_number(event, ROLE_TLAB_SIZE) ?: jfr_number(event, ROLE_SIZE));

	switch (rule->kind) {
	case EVENT_EXECUTION:
		if (sampling->is_async)
			return async_reading(meanings, event);
		return periodic_reading(meanings, period_at(&sampling->java, time),
					meanings->has_cpu_time_samples ? EXECUTION : TIME, SAMPLES);
	case EVENT_NATIVE:
		return periodic_reading(meanings, period_at(&sampling->native, time), WALL,
					WALL_SAMPLES);
	case EVENT_WALL:
		return wall_reading(meanings, event, (uint32_t)jfr_number(event, ROLE_SAMPLES));
	case EVENT_CPU_TIME:
	case EVENT_WAIT:
		return timed_reading(meanings, event, rule->reason);
	case EVENT_PARK:
		return timed_reading(meanings, event, reason_of_park(meanings, event));
	case EVENT_FILE:
		/* Standard input and pipes have no path. */
		return timed_reading(meanings, event,
				     field_text(meanings, event, ROLE_PATH).length ? DISK
										   : UNKNOWN);
	case EVENT_THREAD_START:
		jfr_debuts_note(&meanings->debuts, event);
		break;
	case EVENT_ALLOCATION:
		if (may_hold_the_past(meanings, event))
			return once(NOTHING_YET, 0, NO_WAIT);
		return once(uses_tlabs(meanings) ? NOTHING : ALLOCATED, size, NO_WAIT);
	case EVENT_NEW_TLAB:
	case EVENT_OUTSIDE_TLAB:
		return once(uses_tlabs(meanings) ? ALLOCATED : NOTHING, size, NO_WAIT);
	case EVENT_LIVE_OBJECT:
		return once(IN_USE, size, NO_WAIT);
	case EVENT_MALLOC:
		return once(MALLOCATED, size, NO_WAIT);
	case EVENT_LOST_SAMPLES:
		sink_lost(meanings->sink, (uint32_t)jfr_number(event, ROLE_SAMPLES));
		break;
	case EVENT_LOST_DATA:
		sink_lost(meanings->sink, (uint32_t)size / USUAL_EVENT_SIZE);
		sink_notice(
			meanings->sink,
			"the number of lost events is estimated; raise the recorder's memorysize");
		break;
	default:
		break;
	}
	return once(NOTHING, 0, NO_WAIT);
}

static uint32_t metric_of(struct jfr_meanings *meanings, enum measure measure)
{
	const struct jfr_sampling *sampling = &meanings->sampling;
	uint32_t *metric = &meanings->metrics[measure];

	if (!*metric && measure == OTHER_EVENT)
		*metric = sink_metric(meanings->sink, buffer_text(&sampling->event),
				      sampling->interval ? TEXT("count") : TEXT("samples"));
	else if (!*metric)
		*metric = sink_metric(meanings->sink, text_of(metric_names[measure][0]),
				      text_of(metric_names[measure][1]));
	return *metric;
}

struct jfr_meaning jfr_meaning_of(struct jfr_meanings *meanings, const struct jfr_record *event,
				  int64_t time)
{
	struct reading reading = reading_of(meanings, event, time);

	if (reading.measure == NOTHING || reading.measure == NOTHING_YET)
		return (struct jfr_meaning){ .is_provisional = reading.measure == NOTHING_YET };

	int64_t least = meanings->sampling.least_weights[event->type->rule->sampler];
	return (struct jfr_meaning){
		.metric = metric_of(meanings, reading.measure),
		.wait = meanings->waits[reading.reason],
		.count = reading.count,
		.each = MAX(reading.each, least),
		.pid = meanings->pid,
		.is_span = reading.measure == TIME && reading.reason != NO_WAIT &&
			   reading.each >= least,
	};
}

static void attach_rules(struct jfr_schema *schema)
{
	vector_for_each(type, &schema->types)
		for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
			if (text_is(type->name, rules[i].type))
				type->rule = &rules[i];
}

void jfr_meanings_survey(struct jfr_meanings *meanings, struct jfr_chunk *chunk)
{
	struct cursor events = jfr_chunk_events(chunk);

	meanings->chunk = chunk;
	attach_rules(&chunk->schema);
	memset(meanings->has, 0, sizeof(meanings->has));
	for (struct jfr_event event;
	     !jfr_chunk_is_overexpanded(chunk) && jfr_event_next(&events, &event);) {
		const struct jfr_type *type = jfr_schema_type(&chunk->schema, event.type_id);
		struct jfr_record record;
		if (!type || !type->rule)
			continue;

		enum event_kind kind = type->rule->kind;
		meanings->has[kind] = true;
		if (kind != EVENT_SETTING && kind != EVENT_JVM)
			continue;

		jfr_record_read(&event.fields, type, &record);
		if (event.fields.fault)
			continue;
		if (kind == EVENT_SETTING)
			jfr_sampling_learn(&meanings->sampling, chunk, &record);
		else
			meanings->pid = (int64_t)jfr_number(&record, ROLE_ID) ?: ID_UNKNOWN;
	}
	if (meanings->has[EVENT_SETTING]) {
		jfr_sampling_settle(&meanings->sampling);
		meanings->metrics[OTHER_EVENT] = 0;
	}
	meanings->has_cpu_time_samples |= meanings->has[EVENT_CPU_TIME];
	if (meanings->sampling.throttles_io)
		sink_notice(
			meanings->sink,
			"the recorder limited the rate of socket or file events, so their time may be too low; set their throttle to off");
}
