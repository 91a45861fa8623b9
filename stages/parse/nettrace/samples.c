#include "stages/parse/nettrace/samples.h"

#include "stages/parse/native_names.h"

enum { CODE_PAGE = 4 * KIB, LARGEST_METHOD = MIB };

struct sample_tally {
	uint32_t thread;
	uint32_t stack;
	bool is_managed;
	int64_t first_time;
	int64_t coarse_time;
	struct cost cost;
};

void samples_init(struct samples *samples, struct sink *sink)
{
	enum { USUAL_INTERVAL = 1000 * 1000 };

	samples->sink = sink;
	samples->interval = USUAL_INTERVAL;
	samples->round = 1;
	samples->last_unload = -1;
	address_lists_init(&samples->stacks);
}

void samples_deinit(struct samples *samples)
{
	vector_deinit(&samples->threads);
	address_lists_deinit(&samples->stacks);
	vector_deinit(&samples->tallies);
	id_map_deinit(&samples->latest_tallies);
	vector_deinit(&samples->page_unloads);
	id_map_deinit(&samples->pages);
	vector_deinit(&samples->round_threads);
}

static void end_round(struct samples *samples, int64_t length)
{
	vector_for_each(thread, &samples->round_threads)
		samples->threads.items[*thread].round_length = length;
	samples->round_threads.length = 0;
	samples->round++;
}

void samples_break_off(struct samples *samples)
{
	end_round(samples, samples->interval);
	samples->round++;
}

void samples_unload(struct samples *samples, const struct fact *method)
{
	uint64_t last = (method->start + MIN(method->size, LARGEST_METHOD)) / CODE_PAGE;

	samples->last_unload = MAX(samples->last_unload, method->time);
	for (uint64_t page = method->start / CODE_PAGE; page <= last; page++) {
		struct id_map_slot *slot = id_map_claim(&samples->pages, page);

		slot->id = slot->id ?: samples->page_unloads.length + 1;
		vector_extend_to(&samples->page_unloads, slot->id);
		samples->page_unloads.items[slot->id - 1] = samples->last_unload;
	}
}

/* A tally is named as of its first sample, so it must not outlast a method of its stack. */
static NOINLINE bool has_unloaded_code(const struct samples *samples,
				       const struct sample_tally *tally)
{
	struct cursor addresses =
		cursor_over(interner_text(&samples->stacks.lists, tally->stack), 0);

	while (addresses.rest.length) {
		uint32_t id = id_map_find(&samples->pages,
					  cursor_little_endian(&addresses, 8) / CODE_PAGE);

		if (id && samples->page_unloads.items[id - 1] >= tally->first_time)
			return true;
	}
	return false;
}

/* Without time buckets and unloads, nothing waits for the tally to be fetched. */
static bool goes_on(const struct samples *samples, const struct sample_tally *tally,
		    int64_t coarse_time)
{
	return (coarse_time == TIME_UNKNOWN || coarse_time == tally->coarse_time) &&
	       (samples->last_unload < 0 || samples->last_unload < tally->first_time ||
		!has_unloaded_code(samples, tally));
}

static uint64_t tally_key(const struct sampled_thread *thread, uint32_t thread_index)
{
	return pair_key(thread_index << 1 | thread->is_managed, thread->stack);
}

static void settle(struct samples *samples, struct sampled_thread *thread)
{
	if (thread->tally)
		cost_add(&samples->tallies.items[thread->tally - 1].cost, thread->owed);
	thread->owed = (struct cost){ 0 };
}

static NOINLINE void change_tally(struct samples *samples, uint32_t thread_index,
				  int64_t coarse_time)
{
	struct sampled_thread *thread = &samples->threads.items[thread_index];
	struct id_map_slot *slot =
		id_map_claim(&samples->latest_tallies, tally_key(thread, thread_index));

	if (!slot->id || !goes_on(samples, &samples->tallies.items[slot->id - 1], coarse_time)) {
		vector_push(&samples->tallies,
			    (struct sample_tally){ thread_index, thread->stack, thread->is_managed,
						   thread->time, coarse_time });
		slot->id = samples->tallies.length;
	}
	settle(samples, thread);
	thread->tally = slot->id;
	__builtin_prefetch(&samples->tallies.items[slot->id - 1].cost, 1);
}

static inline void tally_latest(struct samples *samples, uint32_t thread_index, int64_t weight)
{
	struct sampled_thread *thread = &samples->threads.items[thread_index];
	if (!thread->round)
		return;

	int64_t coarse_time = sink_coarse_time(samples->sink, thread->time);

	if (!thread->is_like_previous ||
	    !goes_on(samples, &samples->tallies.items[thread->tally - 1], coarse_time))
		change_tally(samples, thread_index, coarse_time);
	/* A clock that stands still or runs backwards is no measure. */
	cost_add(&thread->owed,
		 (struct cost){ 1, (weight > 0 ? weight : samples->interval) * DECIMAL_ONE });
}

void samples_add(struct samples *samples, uint32_t thread_index, uint32_t stack, bool is_managed,
		 int64_t time)
{
	struct sampled_thread *thread = &samples->threads.items[thread_index];

	if (thread->round == samples->round)
		end_round(samples, time - samples->round_start);
	if (!samples->round_threads.length)
		samples->round_start = time;
	vector_push(&samples->round_threads, thread_index);

	bool was_in_last_round = thread->round + 1 == samples->round;
	tally_latest(samples, thread_index,
		     was_in_last_round ? time - thread->time : thread->round_length);

	thread->round = samples->round;
	thread->time = time;
	/* Most threads wait in one place. */
	thread->is_like_previous =
		thread->tally && thread->stack == stack && thread->is_managed == is_managed;
	if (thread->is_like_previous)
		return;
	thread->stack = stack;
	thread->is_managed = is_managed;
	id_map_prefetch(&samples->latest_tallies, tally_key(thread, thread_index));
}

struct naming {
	struct dotnet_code *code;
	struct sink *sink;
	uint32_t unknown_frame;
};

static uint32_t name_address(void *context, uint32_t pid, uint64_t address, int64_t time,
			     struct period *valid)
{
	struct naming *naming = context;

	return dotnet_code_frame(naming->code, naming->sink, pid, address, time, valid)
		       ?: naming->unknown_frame;
}

void samples_finish(struct samples *samples, struct dotnet_code *code, uint32_t program)
{
	struct sink *sink = samples->sink;
	struct naming naming = { code, sink, native_frame(sink, TEXT(""), TEXT("")) };
	uint32_t time_metric = sink_metric(sink, TEXT("time"), TEXT("ns"));
	uint32_t wall_metric = sink_metric(sink, TEXT("wall"), TEXT("ns"));
	AUTO_VECTOR id_vector frames = { 0 };

	samples_break_off(samples);
	for (uint32_t i = 0; i < samples->threads.length; i++) {
		tally_latest(samples, i, samples->threads.items[i].round_length);
		settle(samples, &samples->threads.items[i]);
	}

	vector_for_each(tally, &samples->tallies) {
		const struct sampled_thread *thread = &samples->threads.items[tally->thread];
		struct sample sample = SAMPLE_INIT;

		frames.length = 0;
		address_lists_name(&samples->stacks, tally->stack, thread->pid, tally->first_time,
				   (struct address_namer){ name_address, &naming }, &frames);
		sample.frames = frames.items;
		sample.depth = frames.length;
		/* Outside managed code, a thread may be working or waiting. */
		sample.metric = tally->is_managed ? time_metric : wall_metric;
		sample.comm = thread->name ?: program;
		sample.pid = thread->pid;
		sample.tid = thread->tid;
		sample.time = tally->first_time;
		sample.cost = tally->cost;
		sample.records = tally->cost.count;
		sink_add(sink, &sample);
	}
}
