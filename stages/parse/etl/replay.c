/* Gives the sink the samples and the scheduler's events, in the order of time, with their stacks.
 */
#include "stages/parse/etl/recording.h"
#include "stages/parse/windows_sched.h"

struct replay {
	struct recording *recording;
	struct sink *sink;
	uint32_t time_metric;
	uint32_t reasons[UINT8_MAX + 1]; /* catalog names */

	/* Of the moment. */
	int64_t time;
	int32_t cpu;
	id_vector frames;
};

static struct sched_task task_of(struct replay *replay, uint64_t tid, uint8_t priority)
{
	struct sched_task task = machine_task(&replay->recording->machine, tid, replay->time);

	task.priority = priority == NOT_RECORDED ? PRIORITY_UNKNOWN : priority;
	return task;
}

static uint32_t name_address(void *context, uint32_t pid, uint64_t address, int64_t time,
			     struct period *valid)
{
	struct recording *recording = context;

	return machine_frame(&recording->machine, recording->sink, pid, address, time, valid);
}

static uint64_t append_piece(struct replay *replay, uint32_t list, uint32_t pid)
{
	return address_lists_name(&replay->recording->lists, list, pid, replay->time,
				  (struct address_namer){ name_address, replay->recording },
				  &replay->frames);
}

/* Sets the frames, and returns the leaf's address, or 0. */
static uint64_t name_stack(struct replay *replay, struct sched_task task, bool is_interrupt)
{
	struct stack_owner owner = { replay->time, task.tid, replay->cpu };
	struct joined_stack stack = stacks_find(&replay->recording->stacks, owner);

	/* An interrupt handler is no part of the thread's next stay in the kernel. */
	if (is_interrupt && stack.is_user_shared)
		stack.user = 0;

	replay->frames.length = 0;
	uint64_t user_leaf = append_piece(replay, stack.user, task.pid);
	return append_piece(replay, stack.kernel, KERNEL_PID) ?: user_leaf;
}

static void replay_sample(struct replay *replay, const struct moment *moment)
{
	enum { USUAL_INTERVAL = 10000, INTERVAL_NS = 100, IN_DPC_OR_ISR = 3 << 16 };
	struct sched_task task = task_of(replay, moment->words[WORD_TID], NOT_RECORDED);
	bool is_interrupt = moment->words[WORD_DETAILS] & IN_DPC_OR_ISR;
	uint64_t count = (uint16_t)moment->words[WORD_DETAILS] ?: 1;
	uint64_t interval =
		history_find(&replay->recording->intervals, 0, 0, replay->time) ?: USUAL_INTERVAL;

	/* The walk may have failed, or not have been asked for. */
	if (name_stack(replay, task, is_interrupt) != moment->words[WORD_OTHER])
		vector_push(&replay->frames,
			    name_address(replay->recording, task.pid, moment->words[WORD_OTHER],
					 replay->time, &ALL_TIME));

	struct sample sample = SAMPLE_INIT;
	sample.frames = replay->frames.items;
	sample.depth = replay->frames.length;
	sample.metric = replay->time_metric;
	sample.comm = task.comm;
	sample.cpu = replay->cpu;
	sample.pid = task.pid;
	sample.tid = task.tid;
	sample.time = replay->time;
	sample.cost = (struct cost){ count, count * interval * INTERVAL_NS * DECIMAL_ONE };
	sample.on_idle_thread = !task.tid && !is_interrupt;
	sink_add(replay->sink, &sample);
}

static void replay_switch(struct replay *replay, const struct moment *moment)
{
	union switch_details details = { .word = moment->words[WORD_DETAILS] };
	struct sched_event event = SCHED_EVENT(SCHED_SWITCH, replay->time, replay->cpu);

	event.task = task_of(replay, moment->words[WORD_TID], details.priority);
	event.other = task_of(replay, moment->words[WORD_OTHER], details.new_priority);
	event.leave = windows_leave(details.state);
	event.name = replay->reasons[details.reason];

	name_stack(replay, event.other, false);
	event.stack_is_of_other = true;
	event.frames = replay->frames.items;
	event.depth = replay->frames.length;
	sink_event(replay->sink, &event, 1);
}

static void replay_thread(struct replay *replay, const struct moment *moment, enum sched_kind kind,
			  uint64_t records)
{
	struct sched_event event = SCHED_EVENT(kind, replay->time, replay->cpu);

	event.task = task_of(replay, moment->words[WORD_TID], NOT_RECORDED);
	sink_event(replay->sink, &event, records);
}

static void replay_moment(struct replay *replay, const struct moment *moment)
{
	enum happening what = moment->words[WORD_HEAD] % (1 << HAPPENING_BITS);

	replay->time = moment->time;
	replay->cpu = (int32_t)(moment->words[WORD_HEAD] >> HAPPENING_BITS);
	if (what == HAPPENING_SAMPLE)
		replay_sample(replay, moment);
	else if (what == HAPPENING_SWITCH)
		replay_switch(replay, moment);
	else if (!replay->recording->has_switches) /* the others alone tell no thread's state */
		sink_filtered(replay->sink, what == HAPPENING_WAKEUP);
	else if (what == HAPPENING_WAKEUP)
		replay_thread(replay, moment, SCHED_WAKEUP, 1);
	else if (what == HAPPENING_THREAD_START)
		replay_thread(replay, moment, SCHED_FORK, 0);
	else if (what == HAPPENING_THREAD_END)
		replay_thread(replay, moment, SCHED_EXIT, 0);
	else
		sink_event(replay->sink, &SCHED_EVENT(SCHED_LOST, replay->time, replay->cpu), 0);
}

void etl_replay(struct recording *recording)
{
	struct sink *sink = recording->sink;
	struct replay replay = { recording, sink, sink_metric(sink, TEXT("time"), TEXT("ns")) };

	for (size_t i = 0; i < ARRAY_LENGTH(replay.reasons); i++)
		replay.reasons[i] = catalog_add_name(sink_catalog(sink), windows_wait_reason(i));

	vector_for_each(cpu, &recording->cpus)
		etl_close_switch(recording, cpu, ID_UNKNOWN);
	machine_seal(&recording->machine, sink);
	stack_keys_resolve(&recording->keys);
	history_seal(&recording->intervals);
	for (const struct moment *moment; (moment = time_queue_peek(&recording->moments));
	     time_queue_advance(&recording->moments, &recording->spill))
		replay_moment(&replay, moment);
	vector_for_each(cpu, &recording->cpus) {
		struct moment loss = moment_of(HAPPENING_LOSS, replay.time, cpu);

		if (cpu->has_gap)
			replay_moment(&replay, &loss);
	}
	vector_deinit(&replay.frames);
}
