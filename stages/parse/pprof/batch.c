#include "stages/parse/pprof/batch.h"

#include "stages/base/hash.h"

enum { BATCH_BYTES = 8 * MIB };

void batch_deinit(struct batch *batch)
{
	vector_deinit(&batch->samples);
	id_map_deinit(&batch->places);
	vector_deinit(&batch->order);
	vector_deinit(&batch->frames);
	vector_deinit(&batch->costs);
}

/*
 * Hashes of ever longer beginnings of a stack, the shortest in the highest bits. Sorting by this
 * brings like stacks together much sooner than comparing them does.
 */
static uint64_t likeness_key(const uint32_t *frames, size_t depth)
{
	enum { STEP = 3, BITS = 4 };
	uint64_t key = 0, hash = 0;
	size_t at = 0;

	for (unsigned int shift = 64; shift && at + STEP <= depth; at += STEP) {
		hash = hash_integer(hash + pair_key(frames[at], frames[at + 1]) +
				    31 * frames[at + 2]);
		key |= hash >> (64 - BITS) << (shift -= BITS);
	}
	return key;
}

/* Samples that differ in line numbers or numeric labels alone are one here. */
static bool add_to_twin(struct batch *batch, struct waiting_sample *twin,
			const struct waiting_sample *sample)
{
	const uint32_t *frames = batch->frames.items;
	struct cost *sums = batch->costs.items + twin->costs_at,
		    *costs = batch->costs.items + sample->costs_at;

	if (twin->depth != sample->depth ||
	    memcmp(&twin->labels, &sample->labels, sizeof(twin->labels)) != 0 ||
	    memcmp(frames + twin->frames_at, frames + sample->frames_at,
		   twin->depth * sizeof(*frames)) != 0)
		return false;

	/* An overflow is for the sink to report. */
	for (size_t i = 0; i < batch->columns->length; i++)
		if (sums[i].count >= COUNT_MAX)
			return false;
	for (size_t i = 0; i < batch->columns->length; i++)
		cost_add(&sums[i], costs[i]);
	twin->records++;
	return true;
}

/* Its frames and costs lie at the end of the batch's. */
static void keep(struct batch *batch, struct waiting_sample sample)
{
	const uint32_t *frames = batch->frames.items + sample.frames_at;
	struct id_map_slot *slot = id_map_claim(
		&batch->places, XXH3_64bits(frames, sample.depth * sizeof(*frames)) ^
					XXH3_64bits(&sample.labels, sizeof(sample.labels)));

	if (slot->id && add_to_twin(batch, &batch->samples.items[slot->id - 1], &sample)) {
		batch->frames.length = sample.frames_at;
		return;
	}
	vector_push(&batch->order,
		    (struct keyed){ likeness_key(frames, sample.depth), batch->samples.length });
	vector_push(&batch->samples, sample);
	vector_push(&batch->frames, 0);
	batch->costs.length += batch->columns->length;
	slot->id = (uint32_t)batch->samples.length;
}

const char *batch_add(struct batch *batch, const struct profile *profile,
		      const Pprof__Sample *message, struct sample_labels labels)
{
	struct waiting_sample sample = { batch->frames.length, 0, batch->costs.length, 1, labels };

	vector_reserve(&batch->frames, sample.frames_at + 1);
	vector_reserve(&batch->costs, sample.costs_at + batch->columns->length);
	for (size_t i = 0; i < batch->columns->length; i++)
		if (!column_cost(&batch->columns->items[i], message->values,
				 &batch->costs.items[sample.costs_at + i]))
			return "a value is more than 2^63 nanoseconds";
	if (!profile_append_stack(profile, message, &batch->frames))
		return "a location, function or name of a sample is missing";

	sample.depth = batch->frames.length - sample.frames_at;
	keep(batch, sample);
	if (batch->frames.length * sizeof(uint32_t) + batch->costs.length * sizeof(struct cost) >
	    BATCH_BYTES)
		batch_flush(batch);
	return NULL;
}

/* Go has the same sample types for locks as for channels, which mostly wait for work. */
static uint32_t wait_after(uint32_t leaf, struct sink *sink)
{
	static const char *const signals[] = { "runtime.chan", "runtime.select", "sync.(*Cond)",
					       "sync.(*WaitGroup)" };
	struct text name = leaf ? catalog_frame(sink_catalog(sink), leaf).name : TEXT("");

	for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
		if (text_starts_with(name, text_of(signals[i])))
			return sink_frame(sink, TEXT("[blocked: sync]"), TEXT(""));
	return sink_frame(sink, TEXT("[blocked: lock]"), TEXT(""));
}

/* The samples are taken in another order than they lie in. */
static ALWAYS_INLINE void fetch_ahead(const struct batch *batch, const struct keyed *place,
				      size_t column)
{
	enum { AHEAD = 8, FAR_AHEAD = 2 * AHEAD };

	if (vector_last(&batch->order) - place < FAR_AHEAD)
		return;

	const struct waiting_sample *soon = &batch->samples.items[place[AHEAD].payload];
	__builtin_prefetch(&batch->samples.items[place[FAR_AHEAD].payload]);
	__builtin_prefetch(&batch->costs.items[soon->costs_at + column]);
	__builtin_prefetch(&batch->frames.items[soon->frames_at]);
}

/* The first column counts the records. */
static void flush_column(struct batch *batch, size_t index)
{
	const struct column *column = &batch->columns->items[index];
	struct sample sample = SAMPLE_INIT;

	sample.metric = column->metric;
	sample.time = batch->time;
	vector_for_each(place, &batch->order) {
		const struct waiting_sample *waiting = &batch->samples.items[place->payload];
		uint32_t *frames = batch->frames.items + waiting->frames_at;

		fetch_ahead(batch, place, index);
		sample.cost = batch->costs.items[waiting->costs_at + index];
		if (index && cost_is_zero(sample.cost))
			continue;
		if (column->is_delay)
			frames[waiting->depth] = wait_after(
				waiting->depth ? frames[waiting->depth - 1] : 0, batch->sink);
		sample.records = index ? 0 : waiting->records;
		sample.frames = frames;
		sample.depth = waiting->depth + column->is_delay;
		sample.comm = waiting->labels.comm;
		sample.labels = waiting->labels.others;
		sample.pid = waiting->labels.pid;
		sample.tid = waiting->labels.tid;
		sink_add(batch->sink, &sample);
	}
}

void batch_flush(struct batch *batch)
{
	sort_by_key(batch->order.items, batch->order.length);
	for (size_t i = 0; i < batch->columns->length; i++)
		flush_column(batch, i);
	id_map_deinit(&batch->places);
	batch->samples.length = batch->order.length = batch->frames.length = batch->costs.length =
		0;
}
