#include "stages/parse/perf_data/replay.h"

#include <inttypes.h>
#include <sys/mman.h>

void replay_init(struct replay *replay, struct recording *recording, struct sink *sink)
{
	replay->recording = recording;
	replay->sink = sink;
	replay->tasks.catalog = sink_catalog(sink);
	replay->chains.modules = &replay->modules;
	replay->payloads = (struct payload_reader){ sink_catalog(sink), &replay->names };
	modules_init(&replay->modules, recording, sink);
}

void replay_deinit(struct replay *replay)
{
	meanings_deinit(&replay->meanings);
	tasks_deinit(&replay->tasks);
	modules_deinit(&replay->modules);
	chain_reader_deinit(&replay->chains);
	id_map_deinit(&replay->counter_places);
	vector_deinit(&replay->counter_values);
}

static const struct meanings *meanings_of(struct replay *replay)
{
	if (replay->meanings.of_events.length < replay->recording->events.length)
		meanings_update(&replay->meanings, replay->recording, replay->sink);
	return &replay->meanings;
}

void replay_start(struct replay *replay, int64_t time)
{
	const struct recording *recording = replay->recording;

	meanings_of(replay);
	if (likely(replay->has_started))
		return;
	replay->has_started = true;
	replay->payloads.dialect.coding = state_coding_of_release(buffer_text(&recording->release));
	sink_set_host(replay->sink, buffer_text(&recording->host));
	if (time != TIME_UNKNOWN)
		sink_set_time_origin(replay->sink, time);
}

static void read_file_identity(const struct record *record, struct cursor *cursor,
			       struct mapped_file *file)
{
	struct cursor identity = cursor_part(cursor, 24);

	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)take_u32(&identity);

		file->build_id = build_id_of(text_head(identity.rest, size));
	} else {
		take_u64(&identity); /* the device */
		file->inode.number = take_u64(&identity);
		file->inode.generation = take_u64(&identity);
	}
	file->is_executable = take_u32(cursor) & PROT_EXEC;
	file->has_huge_pages = take_u32(cursor) & MAP_HUGETLB;
}

static struct mapping range_of(uint64_t start, uint64_t length)
{
	return (struct mapping){ start, start + MIN(length, UINT64_MAX - start) };
}

static void on_mmap(struct replay *replay, const struct record *record, struct cursor *cursor)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	int32_t pid = (int32_t)take_u64(cursor);
	uint64_t start = take_u64(cursor);
	struct mapped_file file = { range_of(start, take_u64(cursor)),
				    .is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };

	file.range.offset = take_u64(cursor);
	if (record->type == PERF_RECORD_MMAP2)
		read_file_identity(record, cursor, &file);
	file.path = take_padded(cursor, cursor->rest.length);
	if (cursor->fault)
		return;

	if (mode == PERF_RECORD_MISC_KERNEL) {
		modules_map_kernel(&replay->modules, &file);
		replay->chains.kernel_changes++;
	} else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER) {
		tasks_map(&replay->tasks, pid,
			  modules_map_user(&replay->modules, &file, pid,
					   tasks_process(&replay->tasks, pid)->born));
	}
}

static void on_kernel_symbol(struct replay *replay, struct cursor *cursor)
{
	uint64_t start = take_u64(cursor);
	struct mapping range = range_of(start, take_u32(cursor));
	uint32_t flags = take_u32(cursor) >> 16;

	if (cursor->fault || flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return;
	modules_map_kernel_code(&replay->modules, range, take_padded(cursor, cursor->rest.length));
	replay->chains.kernel_changes++;
}

static void on_comm(struct replay *replay, struct cursor *cursor)
{
	int32_t pid = (int32_t)take_u32(cursor), tid = (int32_t)take_u32(cursor);

	if (!cursor->fault)
		tasks_name(&replay->tasks, pid, tid, take_padded(cursor, cursor->rest.length));
}

/* Returns whether the sink has counted the record, as do the others that can be events. */
static bool add_event(struct replay *replay, const struct sched_event *event)
{
	if (event->time == TIME_UNKNOWN)
		return false;
	replay_start(replay, event->time);
	sink_event(replay->sink, event, 1);
	return true;
}

static bool on_fork_or_exit(struct replay *replay, const struct record *record,
			    struct record_source source, struct cursor *cursor)
{
	bool is_fork = record->type == PERF_RECORD_FORK;
	struct task_fork task = { .is_made_up = record->misc & PERF_RECORD_MISC_FORK_EXEC };

	task.pid = (int32_t)take_u32(cursor);
	task.parent_pid = (int32_t)take_u32(cursor);
	task.tid = (int32_t)take_u32(cursor);
	task.parent_tid = (int32_t)take_u32(cursor);
	task.time = (int64_t)(take_u64(cursor) & INT64_MAX);
	if (cursor->fault)
		return false;
	if (is_fork)
		tasks_fork(&replay->tasks, task);
	else
		tasks_exit(&replay->tasks, task.pid, task.tid);

	struct sched_event event = event_at(is_fork ? SCHED_FORK : SCHED_EXIT, source);
	event.task.pid = MAX(task.pid, ID_UNKNOWN);
	event.task.tid = MAX(task.tid, ID_UNKNOWN);
	event.other.pid = MAX(task.parent_pid, ID_UNKNOWN);
	event.other.tid = MAX(task.parent_tid, ID_UNKNOWN);

	/* Switch records alone do not tell where a thread's life starts and ends. */
	return event.time != TIME_UNKNOWN && meanings_of(replay)->naming.has_switches &&
	       !meanings_of(replay)->has_switch_tracepoint && add_event(replay, &event);
}

static bool on_lost(struct replay *replay, struct record_source source, struct cursor *cursor)
{
	struct sched_event event = event_at(SCHED_LOST, source);

	take_u64(cursor); /* the event's id */
	replay->lost_in_buffers += take_u64(cursor);
	return !cursor->fault && meanings_of(replay)->naming.has_switches &&
	       add_event(replay, &event);
}

/* Those with a time are the hardware's. Those that a BPF filter dropped are no loss. */
static void on_lost_samples(struct replay *replay, const struct record *record,
			    struct record_source source, struct cursor *cursor)
{
	enum { DROPPED_BY_FILTER = 1 << 15 };
	uint64_t count = take_u64(cursor);

	if (source.time)
		sink_lost(replay->sink, count);
	else if (!(record->misc & DROPPED_BY_FILTER))
		replay->lost_in_summary += count;
}

/* The thread on the other side of the switch has a record of its own. */
static bool on_switch(struct replay *replay, const struct record *record,
		      struct record_source source)
{
	struct sched_event event = replay_event(replay, SCHED_SWITCH_IN, source);

	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

		event.kind = SCHED_SWITCH_OUT;
		event.leave = is_preempted ? LEAVE_READY : LEAVE_BLOCKED;
		event.name = name_cache_id(&replay->names, sink_catalog(replay->sink),
					   is_preempted ? TEXT("R+") : TEXT(""));
	}
	return add_event(replay, &event);
}

/* Returns whether the record was a scheduler event. */
static bool follow_side_band(struct replay *replay, const struct record *record,
			     struct cursor *cursor)
{
	struct record_source source = read_trailer(replay->recording, cursor);

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		on_mmap(replay, record, cursor);
		return false;
	case PERF_RECORD_KSYMBOL:
		on_kernel_symbol(replay, cursor);
		return false;
	case PERF_RECORD_COMM:
		on_comm(replay, cursor);
		return false;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return on_fork_or_exit(replay, record, source, cursor);
	case PERF_RECORD_LOST:
		return on_lost(replay, source, cursor);
	case PERF_RECORD_LOST_SAMPLES:
		on_lost_samples(replay, record, source, cursor);
		return false;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return !cursor->fault && on_switch(replay, record, source);
	case RECORD_CALLCHAIN_DEFERRED:
		replay->recording->unsupported =
			"its user stacks are deferred (--call-graph fp,defer)";
		return false;
	default:
		return false;
	}
}

static void replay_side_band(struct replay *replay, const struct record *record,
			     struct cursor *cursor)
{
	if (!follow_side_band(replay, record, cursor) && !cursor->fault)
		sink_filtered(replay->sink, 1);
	if (!tasks_fit_the_limit(&replay->tasks))
		replay->failure = error_format(
			ERROR_UNREADABLE, "byte %" PRIu64 ": more mappings than the limit of %d",
			record->offset, MAPPING_LIMIT);
}

void replay_record(void *context, const struct record *record)
{
	struct replay *replay = context;
	struct cursor cursor = record_cursor(record);

	if (unlikely(replay->failure))
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		replay_sample(replay, record, &cursor);
	else
		replay_side_band(replay, record, &cursor);
	if (unlikely(cursor.fault))
		sink_malformed(replay->sink, 0,
			       "byte %" PRIu64 ": a record of type %" PRIu32 ": %s", record->offset,
			       record->type, cursor.fault);
}

void replay_finish(struct replay *replay)
{
	sink_lost(replay->sink, MAX(replay->lost_in_buffers, replay->lost_in_summary));
	modules_report(&replay->modules);
}
