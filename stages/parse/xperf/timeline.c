#include "stages/parse/xperf/timeline.h"

/*
 * A thread can have several events in one microsecond, each with a stack. To tell them apart, each
 * takes a turn: the next of that microsecond's nanoseconds.
 */
enum { TURNS = 1000 };

union held_event {
	struct {
		uint8_t kind;
		uint8_t leave;
		uint16_t turn;
		int32_t cpu;
		uint32_t task; /* both are ids in `tasks` */
		uint32_t other;
		uint32_t name;	/* of a sample, its leaf */
		uint32_t count; /* 0 unless it is a sample */
		int64_t interval;
	};
	uint64_t words[MOMENT_WORDS];
};

void timeline_init(struct timeline *timeline, struct sink *sink)
{
	timeline->sink = sink;
	timeline->spill.allowance = USUAL_ALLOWANCE;
	timeline->stacks.spill = &timeline->spill;
	interner_init(&timeline->tasks);
	interner_init(&timeline->lists);
}

/* With its microsecond. Valid until the next call. */
static int64_t *latest_turn(struct timeline *timeline, int32_t tid)
{
	struct id_map_slot *slot = id_map_claim(&timeline->thread_ids, (uint32_t)tid);

	if (!slot->id) {
		vector_push(&timeline->latest_turns, INT64_MIN);
		slot->id = timeline->latest_turns.length;
	}
	return &timeline->latest_turns.items[slot->id - 1];
}

static bool is_within(int64_t turn, int64_t time)
{
	return turn >= time && turn < time + TURNS;
}

static uint16_t take_turn(struct timeline *timeline, int64_t time, int32_t tid)
{
	int64_t *latest = latest_turn(timeline, tid);

	*latest = is_within(*latest, time) ? MIN(*latest + 1, time + TURNS - 1) : time;
	return (uint16_t)(*latest - time);
}

static uint32_t task_id(struct timeline *timeline, const struct sched_task *task)
{
	return interner_add(&timeline->tasks, (struct text){ (const char *)task, sizeof(*task) });
}

static void hold(struct timeline *timeline, const struct sched_event *event, int32_t stack_tid,
		 union held_event held)
{
	struct moment moment = { event->time };

	held.turn = take_turn(timeline, event->time, stack_tid);
	held.cpu = event->cpu;
	held.task = task_id(timeline, &event->task);
	memcpy(moment.words, held.words, sizeof(held));
	time_queue_add(&timeline->events, &timeline->spill, &moment);
}

void timeline_add_sample(struct timeline *timeline, const struct sched_event *event, uint32_t count,
			 int64_t interval, uint32_t leaf)
{
	hold(timeline, event, event->task.tid,
	     (union held_event){ .name = leaf, .count = count, .interval = interval });
}

void timeline_add_event(struct timeline *timeline, const struct sched_event *event,
			int32_t stack_tid)
{
	hold(timeline, event, stack_tid,
	     (union held_event){ .kind = event->kind,
				 .leave = event->leave,
				 .other = task_id(timeline, &event->other),
				 .name = event->name });
}

void timeline_add_piece(struct timeline *timeline, const struct stack_piece *piece)
{
	struct text frames = { (const char *)piece->frames.items,
			       piece->frames.length * sizeof(uint32_t) };
	int64_t latest = *latest_turn(timeline, piece->tid);
	bool is_of_latest = is_within(latest, piece->time);

	stacks_add_piece(&timeline->stacks,
			 (struct stack_owner){ is_of_latest ? latest : piece->time, piece->tid },
			 piece->ends_in_kernel, interner_add(&timeline->lists, frames));
	/* The stack is whole, so a further piece is of an event that is not read. */
	if (is_of_latest && !piece->ends_in_kernel)
		take_turn(timeline, piece->time, piece->tid);
}

static void append_outermost_first(id_vector *frames, struct text list)
{
	const uint32_t *innermost = (const void *)list.bytes;
	size_t left = list.length / sizeof(*innermost);

	vector_reserve(frames, frames->length + left);
	while (left)
		frames->items[frames->length++] = innermost[--left];
}

static void find_frames(struct timeline *timeline, int64_t turn, int32_t tid, id_vector *frames)
{
	struct joined_stack stack =
		stacks_find(&timeline->stacks, (struct stack_owner){ turn, tid });

	append_outermost_first(frames, interner_text(&timeline->lists, stack.user));
	append_outermost_first(frames, interner_text(&timeline->lists, stack.kernel));
}

static void release_sample(struct sink *sink, const struct sched_event *event,
			   const union held_event *held, uint32_t time_metric)
{
	struct sample sample = SAMPLE_INIT;

	sample.frames = event->depth ? event->frames : &held->name;
	sample.depth = event->depth ?: held->name != 0;
	sample.metric = time_metric;
	sample.comm = event->task.comm;
	sample.cpu = event->cpu;
	sample.pid = event->task.pid;
	sample.tid = event->task.tid;
	sample.time = event->time;
	sample.cost = (struct cost){ held->count, DECIMAL_ONE * held->count * held->interval };
	sample.on_idle_thread = event->task.tid == 0;
	sink_add(sink, &sample);
}

static void release(struct timeline *timeline, const struct moment *moment, uint32_t time_metric,
		    id_vector *frames)
{
	union held_event held;
	memcpy(held.words, moment->words, sizeof(held));

	struct sched_event event = SCHED_EVENT(held.kind, moment->time, held.cpu);
	memcpy(&event.task, interner_text(&timeline->tasks, held.task).bytes, sizeof(event.task));
	if (!held.count)
		memcpy(&event.other, interner_text(&timeline->tasks, held.other).bytes,
		       sizeof(event.other));
	event.leave = held.leave;
	event.name = held.name;
	event.stack_is_of_other = !held.count && event.kind == SCHED_SWITCH;

	/* A wake-up's stack is the waker's, and of no use. */
	frames->length = 0;
	if (held.count || event.stack_is_of_other)
		find_frames(timeline, event.time + held.turn,
			    held.count ? event.task.tid : event.other.tid, frames);
	event.frames = frames->items;
	event.depth = frames->length;
	if (held.count)
		release_sample(timeline->sink, &event, &held, time_metric);
	else
		sink_event(timeline->sink, &event, 1);
}

struct error *timeline_finish(struct timeline *timeline)
{
	uint32_t time_metric = sink_metric(timeline->sink, TEXT("time"), TEXT("ns"));
	AUTO_VECTOR id_vector frames = { 0 };

	for (const struct moment *moment; (moment = time_queue_peek(&timeline->events));
	     time_queue_advance(&timeline->events, &timeline->spill))
		release(timeline, moment, time_metric, &frames);

	disk_file_close(&timeline->spill.file);
	time_queue_deinit(&timeline->events);
	interner_deinit(&timeline->tasks);
	interner_deinit(&timeline->lists);
	stacks_deinit(&timeline->stacks);
	vector_deinit(&timeline->latest_turns);
	id_map_deinit(&timeline->thread_ids);
	return timeline->spill.error;
}
