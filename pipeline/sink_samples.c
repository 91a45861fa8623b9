/* The way of a sample: through the filters and rules, to its bucket, and into the tree. */
#include "pipeline/cpu_provider.h"
#include "pipeline/worker_sink.h"
#include "stages/base/duration.h"

enum { SLICES_IN_A_SPAN_LIMIT = 1000000 };

struct place sink_place(struct sink *sink, const struct bucketing *bucketing, uint32_t metric,
			struct labels known, unsigned int selecting_keys)
{
	const struct job *job = sink->job;
	if (!selection_accepts(&job->shaping.selection, known, selecting_keys))
		return (struct place){ 0 };

	/* The files of a run would otherwise each have a tree. */
	AUTO_VECTOR label_vector shared = { 0 };
	labels_set_all(&shared, known);
	if (!bucketing_names(bucketing, job->shaping.labeller.run_key))
		labels_remove(&shared, job->shaping.labeller.run_key);

	uint32_t labels = bucketing_pick(bucketing, job->catalog, LABELS_OF(&shared));
	labels_remove(&shared, job->shaping.labeller.run_key);
	return (struct place){ grower_root(&sink->grower, (struct bucket_key){ metric, labels }),
			       job->options->runs_follow_buckets
				       ? labels
				       : catalog_add_run_labels(job->catalog, LABELS_OF(&shared)) };
}

/* By value, so that the caller can keep the traits in registers. */
static NOINLINE struct place add_place(struct sink *sink, struct bucket_traits traits)
{
	const struct job *job = sink->job;
	AUTO_VECTOR label_vector known = { 0 };

	labels_set_all(&known, catalog_labels(job->catalog, traits.labels));
	shaping_describe_run(&sink->input->run, &known);
	bucketing_describe_traits(&job->shaping.bucketing, job->catalog, &traits, &known);

	struct place place = sink_place(sink, &job->shaping.bucketing, traits.metric,
					LABELS_OF(&known), ALL_KEYS);
	place_table_add(&sink->places, &traits, place);
	return place;
}

/* Counted from the input's origin. */
static inline int64_t time_since_origin(const struct sink *sink, int64_t time)
{
	int64_t since;

	return time == TIME_UNKNOWN ||
			       __builtin_sub_overflow(time, sink->input->time_origin, &since)
		       ? TIME_UNKNOWN
		       : since;
}

static inline struct place place_of(struct sink *sink, const struct sample *sample)
{
	const struct shaping *shaping = &sink->job->shaping;
	struct bucket_traits traits = {
		sample->metric,
		sample->comm,
		sample->kind,
		sample->labels,
		shaping->keys_in_use >> KEY_PID & 1 ? sample->pid : ID_UNKNOWN,
		shaping->keys_in_use >> KEY_TID & 1 ? sample->tid : ID_UNKNOWN,
		shaping->bucketing.slice_ns
			? bucketing_slice_start(&shaping->bucketing,
						time_since_origin(sink, sample->time))
			: TIME_UNKNOWN,
	};
	const struct place *known = place_table_find(&sink->places, &traits);

	return known ? *known : add_place(sink, traits);
}

void sink_book(struct sink *sink, struct yield *yield, struct place place,
	       const struct sample *sample)
{
	struct tally_entry entry = { place.root, sample->metric, place.run_labels, sample->cost };

	if (unlikely(sample->depth > STACK_MAX_DEPTH)) {
		sink_fail(sink, error_format(ERROR_UNREADABLE,
					     "a stack is deeper than the limit of %d frames",
					     STACK_MAX_DEPTH));
		return;
	}
	if (unlikely(cost_is_zero(sample->cost)))
		return;

	yield_note_magnitude(yield, &entry);
	if (likely(yield == &sink->share.yield)) {
		combiner_add(&sink->combiner, &entry, sample->frames, sample->depth,
			     (uint64_t)sample->tid);
	} else {
		entry.node =
			grower_descend(&sink->grower, place.root, sample->frames, sample->depth);
		tally_add(&yield->tally, entry);
	}
}

/* Returns whether --where selects the sample. */
static inline bool place_and_book(struct sink *sink, struct yield *yield,
				  const struct sample *sample)
{
	struct place place = place_of(sink, sample);

	if (likely(place.root))
		sink_book(sink, yield, place, sample);
	return place.root;
}

static inline bool is_idle(struct sink *sink, const struct sample *sample)
{
	return unlikely(sample->on_idle_thread) && !sink->job->options->keep_idle &&
	       !idle_filter_is_in_interrupt(&sink->idle, sink->job->catalog, sample);
}

static void give_thread(struct sink *sink, struct sample *sample)
{
	struct catalog *catalog = sink->job->catalog;
	const struct work_interval *stay =
		cpu_provider_find(sink->job->provider, sink_host(sink), sample->cpu, sample->time);

	if (!stay)
		return;
	sample->tid = stay->tid;
	sample->pid = stay->pid;
	sample->comm = catalog_add_name(catalog, stay->tid ? stay->comm : TEXT("swapper"));
	sample->on_idle_thread = !stay->tid && !sample->is_tracepoint;
}

static bool is_in_time_range(struct sink *sink, int64_t time)
{
	const struct rules *rules = &sink->job->shaping.rules;
	if (!rules_have(rules, RULE_TIME_RANGE))
		return true;

	int64_t since = time_since_origin(sink, time);
	if (since == TIME_UNKNOWN && !sink->share.error)
		sink_fail(
			sink,
			error_format(
				ERROR_FATAL,
				"its samples have no times, so --time-range cannot choose among them"));
	return since >= rules->from && since < rules->until;
}

static bool passes_name_rules(struct sink *sink, struct sample *sample)
{
	return !rules_touch_frames(&sink->job->shaping.rules) ||
	       rewriter_apply(&sink->rewriter, sample);
}

/* For a span: whether the job tells times apart, and its times are within the clock's range. */
static inline bool can_be_divided(const struct sink *sink, const struct sample *span)
{
	const struct shaping *shaping = &sink->job->shaping;
	if (likely(!shaping->bucketing.slice_ns && !rules_have(&shaping->rules, RULE_TIME_RANGE)))
		return false;

	int64_t since = time_since_origin(sink, span->time);
	return since != TIME_UNKNOWN && span->cost.weight > 0 &&
	       MAX(since, span->time) + span->cost.weight / DECIMAL_ONE <= INT64_MAX;
}

/* What came before the recording is one piece, however long. */
static int64_t end_of_piece(const struct bucketing *bucketing, int64_t start, int64_t end)
{
	if (!bucketing->slice_ns)
		return end;
	if (start < 0)
		return MIN(end, 0);
	return start + MIN(end - start, bucketing->slice_ns - start % bucketing->slice_ns);
}

/*
 * Cuts a span to the time range, and divides it among time slices. Its count goes to the first.
 * Returns whether any of it is kept.
 */
static NOINLINE bool add_in_pieces(struct sink *sink, struct yield *yield, struct sample *span)
{
	const struct shaping *shaping = &sink->job->shaping;
	int64_t origin = sink->input->time_origin, start = span->time - origin,
		end = start + (int64_t)(span->cost.weight / DECIMAL_ONE);
	bool is_kept = false;

	if (rules_have(&shaping->rules, RULE_TIME_RANGE)) {
		start = MAX(start, shaping->rules.from);
		end = MIN(end, shaping->rules.until);
	}
	if (start >= end || !passes_name_rules(sink, span))
		return false;

	int64_t slice_ns = shaping->bucketing.slice_ns;
	if (slice_ns && (end - MAX(start, 0)) / slice_ns > SLICES_IN_A_SPAN_LIMIT) {
		sink_fail(
			sink,
			error_format(
				ERROR_FATAL,
				"one wait would fill more than %d time buckets; give --by time a longer duration",
				SLICES_IN_A_SPAN_LIMIT));
		return false;
	}
	for (int64_t until; start < end; start = until, span->cost.count = 0) {
		until = end_of_piece(&shaping->bucketing, start, end);
		span->time = origin + start;
		span->cost.weight = (until - start) * DECIMAL_ONE;
		is_kept |= place_and_book(sink, yield, span);
	}
	return is_kept;
}

/* The way of a span, and of a job with rules or --sched. */
static NOINLINE bool add_reshaped(struct sink *sink, struct sample sample)
{
	if (sink->job->provider && sample.tid == ID_UNKNOWN)
		give_thread(sink, &sample);
	if (sample.is_span && can_be_divided(sink, &sample))
		return add_in_pieces(sink, &sink->share.yield, &sample);
	return !is_idle(sink, &sample) && is_in_time_range(sink, sample.time) &&
	       passes_name_rules(sink, &sample) &&
	       place_and_book(sink, &sink->share.yield, &sample);
}

/* The depth and three of the frames, since all of them would cost a lookup each. */
static inline uint64_t stack_hash(const struct sink *sink, const struct sample *sample)
{
	const struct catalog *catalog = sink->job->catalog;
	size_t depth = sample->depth;

	if (!depth)
		return 0;
	return pair_key(catalog_frame_hash(catalog, sample->frames[depth - 1]),
			catalog_frame_hash(catalog, sample->frames[depth > 1 ? depth - 2 : 0])) +
	       depth * catalog_frame_hash(catalog, sample->frames[0]);
}

FLATTEN void sink_add(struct sink *sink, const struct sample *sample)
{
	const struct job *job = sink->job;
	bool is_used = true;

	if (sink->share.fingerprinter.is_summed) {
		fingerprinter_add_sum(&sink->share.fingerprinter, sample, stack_hash(sink, sample));
	} else if (sample->time != TIME_UNKNOWN) {
		fingerprinter_add_sample(&sink->share.fingerprinter, sample,
					 stack_hash(sink, sample));
		if (!sample->is_tracepoint && sample->tid > 0)
			sink_note_sighting(sink, sample);
	}
	sink->share.has_cpu_samples |= sample->metric == job->time_metric;

	if (unlikely(job->shaping.rules.kinds >> RULE_TIME_RANGE || job->provider ||
		     (sample->is_span && job->shaping.bucketing.slice_ns)))
		is_used = add_reshaped(sink, *sample);
	else if (likely(!job->options->sched_query))
		is_used =
			!is_idle(sink, sample) && place_and_book(sink, &sink->share.yield, sample);
	*(is_used ? &sink->share.counts.used : &sink->share.counts.filtered) += sample->records;
}

FLATTEN void sink_add_span(struct sink *sink, struct yield *yield, struct sample *sample,
			   int64_t length)
{
	sample->cost = (struct cost){ 1, length * DECIMAL_ONE };
	if (unlikely(can_be_divided(sink, sample)))
		add_in_pieces(sink, yield, sample);
	else if (length > 0 && is_in_time_range(sink, sample->time) &&
		 passes_name_rules(sink, sample))
		place_and_book(sink, yield, sample);
}

int64_t sink_coarse_time(struct sink *sink, int64_t time)
{
	const struct shaping *shaping = &sink->job->shaping;
	int64_t since = time_since_origin(sink, time),
		coarse = bucketing_slice_start(&shaping->bucketing, since);

	/* Times that count from 0 are on no clock, and unrelated recordings may share them. */
	sink->share.fingerprinter.is_summed = true;
	if (since != TIME_UNKNOWN && sink->input->time_origin >= NS_PER_SECOND)
		sink->share.fingerprinter.moments += fingerprint_mix((uint64_t)time, 0);

	if (since != TIME_UNKNOWN && rules_have(&shaping->rules, RULE_TIME_RANGE))
		coarse = since < shaping->rules.from	 ? shaping->rules.from - 1
			 : since >= shaping->rules.until ? shaping->rules.until
							 : MAX(coarse, shaping->rules.from);
	return coarse == TIME_UNKNOWN ||
			       __builtin_add_overflow(coarse, sink->input->time_origin, &time)
		       ? TIME_UNKNOWN
		       : time;
}
