#include "pipeline/pipeline.h"

#include "pipeline/cpu_provider.h"
#include "pipeline/parts.h"
#include "pipeline/threads.h"
#include "pipeline/worker.h"
#include "stages/base/duration.h"

static uint64_t planned_bytes(const struct plan *plan)
{
	uint64_t bytes = 0;

	vector_for_each(file, &plan->files) {
		if (file->is_pipe && !file->skip_reason)
			return 0;
		bytes += file->size;
	}
	return bytes;
}

static void watch_progress(struct job *job, struct queue *queue)
{
	struct progress progress = { .bytes_planned = planned_bytes(queue->plan) };
	uint64_t start = uv_hrtime();

	while (!queue_wait(queue, NS_PER_SECOND / 8)) {
		progress.bytes_read = job->bytes_read;
		progress.seconds = (double)(uv_hrtime() - start) / NS_PER_SECOND;
		job->options->on_progress(&progress);
	}
}

/* The caller's thread is one of the workers, unless it has progress to show. */
static void run_workers(struct job *job, struct plan *plan)
{
	AUTO_FREE uv_thread_t *threads = NEW_ARRAY(uv_thread_t, job->workers);
	size_t wanted = job->workers - !job->options->on_progress, started = 0;
	struct queue queue;

	queue_init(&queue, job, plan);
	/* The result does not depend on the number of workers, so fewer will do. */
	while (started < wanted && thread_start(&threads[started], worker_run, &queue) == 0)
		started++;
	if (job->options->on_progress && started)
		watch_progress(job, &queue);
	else
		worker_run(&queue);
	while (started)
		uv_thread_join(&threads[--started]);
	queue_deinit(&queue);
}

/* The smallest and the largest, so that a message does not depend on timing. */
struct name_range {
	struct text first;
	struct text last;
};

static struct name_range name_range(const struct job *job, bool of_rules)
{
	const struct shape *shapes = job->result.shapes.items ?: &job->shaping.shape;
	struct name_range range = { 0 };

	for (size_t i = 0; i < MAX(job->result.shapes.length, 1); i++) {
		struct text name =
			catalog_name(job->catalog, of_rules ? shapes[i].rules : shapes[i].by);

		range.first = !i || text_compare(name, range.first) < 0 ? name : range.first;
		range.last = !i || text_compare(name, range.last) > 0 ? name : range.last;
	}
	return range;
}

static struct error *check_shapes(const struct job *job)
{
	struct name_range by = name_range(job, false), rules = name_range(job, true);

	if (!text_equal(rules.first, rules.last))
		return error_format(
			ERROR_FATAL,
			"the inputs are shaped by different rules, '%.*s' and '%.*s'; give the options that the summaries were made with",
			TEXT_ARGS(text_trim(rules.first)), TEXT_ARGS(text_trim(rules.last)));
	if (!text_equal(by.first, by.last))
		return error_format(
			ERROR_FATAL,
			"some inputs are bucketed by '%s' and some by '%s'; give --by with keys that all of them have",
			by.first.bytes, by.last.bytes);
	return NULL;
}

/* A key of --by that nothing has is most likely mistyped. */
static struct error *check_label_keys(struct text by, const struct summary *summary)
{
	SCOPED(bucketing_deinit) struct bucketing bucketing = { 0 };
	struct error *err = bucketing_init(&bucketing, by);

	vector_for_each(key, &bucketing.keys) {
		bool is_found = sample_key_named(*key) != KEY_OF_RUN ||
				text_is(*key, ALL_RUN_LABELS) || !summary->buckets.length;

		for (size_t i = 0; i < summary->buckets.length && !is_found; i++)
			is_found = labels_find(summary->buckets.items[i].labels, *key);
		if (!is_found)
			return error_format(
				ERROR_FATAL,
				"no input has a label '%s'; the other keys are comm, pool, pid, tid, kind, file, time=DURATION and none",
				key->bytes);
	}
	return err;
}

/* The --sched input is reported where it is at fault, as it is no part of the result. */
static void report_sched_input(struct job *job)
{
	vector_for_each(input, &cpu_provider_summary(job->provider)->inputs) {
		if (input_report_is_bad(input))
			vector_push(
				&job->result.ledger.inputs,
				(struct input_report){ catalog_keep(job->catalog, input->path),
						       catalog_keep(job->catalog, input->format),
						       catalog_keep(job->catalog, input->message),
						       input->status });
	}
}

/* A file that a format reads through another, as CTF's streams through `metadata`, is no input. */
static void hide_parts_of_folders(report_vector *reports)
{
	AUTO_VECTOR VECTOR(struct text) folders = { 0 };
	size_t kept = 0;

	vector_for_each(report, reports)
		if (report->stands_for_folder)
			vector_push(&folders, text_between(report->path.bytes,
							   text_file_name(report->path).bytes));
	vector_for_each(report, reports) {
		bool is_part = false;

		for (size_t i = 0; i < folders.length && !is_part && !report->format.length; i++)
			is_part = report->status != INPUT_UNREADABLE &&
				  text_starts_with(report->path, folders.items[i]);
		if (!is_part)
			reports->items[kept++] = *report;
	}
	reports->length = kept;
}

static struct error *summarise(struct job *job, struct job_notes *notes, struct summary **ret)
{
	const struct job_options *options = job->options;
	const held_shard_vector *shards = &job->result.ledger.shards;
	struct task_runner runner = thread_runner(job->cpus);
	struct text by = name_range(job, false).first;

	struct error *err = yield_check_overflow(&job->result, job->catalog, ERROR_FATAL);
	if (err)
		return err;
	if (!options->makes_part)
		hide_parts_of_folders(&job->result.ledger.inputs);
	if (job->provider && options->shard.number <= 1)
		report_sched_input(job);
	if (notes)
		*notes = (struct job_notes){
			job->result.filtered_pruned,
			job->result.ledger.errors.length && job->result.sources > 1,
			shards->length && shards->length < shards->items->shard_count
		};

	struct summary *summary = reduce(&(struct reduce_job){
		job->catalog, job->forest, &job->result.ledger, options->limits, &runner });
	if (options->makes_part)
		summary->part = parts_describe(job, job->listing);
	else if (options->by || shards->length)
		err = check_label_keys(by, summary);
	if (err) {
		summary_destroy(summary);
		return err;
	}
	summary->by = by;
	summary->rules = name_range(job, true).first;
	summary->catalog = job->catalog;
	job->catalog = NULL;
	*ret = summary;
	return NULL;
}

static struct error *check_repeatable(const struct job *job, const struct plan *plan)
{
	struct repeats *repeats = job->repeats;
	const struct repeat *repeat = repeats->list.items;

	if (job->result.ledger.shards.length) {
		repeats->listing = job->result.ledger.shards.items->listing;
		return error_format(
			ERROR_FATAL,
			"the parts count a recording twice: %s is %s (repeats in all: %zu); merge with `aggregate --save-repeats FILE`, and make the parts again with --skip-repeats FILE",
			repeat->path, repeat->reason, repeats->list.length);
	}
	vector_for_each(file, &plan->files)
		if (planned_file_is_read_once(file))
			return error_format(
				ERROR_FATAL,
				"%s is %s, and %s cannot be read again without it; leave one out",
				repeat->path, repeat->reason, file->path);
	return NULL;
}

static struct error *take_fatal(struct job *job)
{
	struct error *err = job->result.fatal;

	job->result.fatal = NULL;
	return err;
}

static struct error *read_once(struct job *job, struct plan *plan)
{
	struct error *err = plan_init(plan, job->options, job->workers);
	if (err)
		return err;
	if (job->repeats->list.length && !listing_equal(job->repeats->listing, plan->listing))
		return error_format(ERROR_FATAL, "--skip-repeats: the list is for other inputs");

	job->listing = plan->listing;
	run_workers(job, plan);
	return take_fatal(job) ?: parts_check(job);
}

/* Names and tree nodes stay, since feeds refer to them. */
static void forget_inputs(struct job *job)
{
	reader_memories_deinit(job->shared);
	memset(job->shared, 0, sizeof(job->shared));
	yield_deinit(&job->result);
	forest_clear_costs(job->forest);
	job->bytes_read = 0;
}

/* Repeats are known only when all is read, so if there are any, all is read again without them. */
static struct error *read_all(struct job *job)
{
	SCOPED(plan_deinit) struct plan plan = { 0 }, second_plan = { 0 };
	struct error *err = read_once(job, &plan);

	/* A provider has answered from its logs already, and repeats do it no harm. */
	if (err || job->repeats->list.length || job->options->provider_to_fill ||
	    job->options->makes_part)
		return err;
	err = repeats_find(job->repeats, &job->result.ledger.inputs);
	if (err || !job->repeats->list.length || (err = check_repeatable(job, &plan)))
		return err;
	forget_inputs(job);
	return read_once(job, &second_plan);
}

static struct error *analyse_sched_input(const struct job_options *options,
					 struct stackmill_cpu_provider **ret)
{
	*ret = cpu_provider_start(&options->sched_input, 1, options->workers);

	const char *fault = stackmill_cpu_provider_finish(*ret);
	const struct summary *summary = cpu_provider_summary(*ret);
	if (summary && summary->schedules.length)
		return NULL;
	return fault ? error_format(ERROR_FATAL, "--sched: %s", fault)
		     : error_format(ERROR_FATAL, "--sched: %s holds no context switches",
				    options->sched_input);
}

struct error *job_init(struct job *job, const struct job_options *options)
{
	unsigned int cpus = options->cpus ?: threads_available(),
		     workers = options->workers ?: cpus;

	*job = (struct job){ .options = options,
			     .workers = workers,
			     .cpus = MIN(cpus, workers),
			     .repeats = options->repeats ?: &job->own_repeats,
			     .catalog = catalog_create(),
			     .forest = forest_create() };
	mutex_init(&job->lock);
	job->time_metric =
		catalog_add_metric(job->catalog, (struct metric){ TEXT("time"), TEXT("ns") });

	struct error *err = shaping_init(&job->shaping, options, job->catalog);
	return err || !options->sched_input ? err : analyse_sched_input(options, &job->provider);
}

void job_deinit(struct job *job)
{
	vector_for_each(input, &job->fed)
		input_release(*input, NULL);
	vector_deinit(&job->fed);
	shaping_deinit(&job->shaping);
	reader_memories_deinit(job->shared);
	yield_deinit(&job->result);
	repeats_deinit(&job->own_repeats);
	stackmill_cpu_provider_destroy(job->provider);
	forest_destroy(job->forest);
	catalog_destroy(job->catalog);
	uv_mutex_destroy(&job->lock);
}

struct error *job_read(struct job *job)
{
	struct error *err = read_all(job);

	if (!err && job->fed.length)
		yield_add_shape(&job->result, job->shaping.shape);
	return err ?: check_shapes(job);
}

void job_forget_inputs(struct job *job)
{
	forget_inputs(job);
	repeats_deinit(&job->own_repeats);
}

struct error *job_finish(struct job *job, struct job_notes *notes, struct summary **ret)
{
	while (job->fed.length)
		input_release(job->fed.items[--job->fed.length], NULL);
	return take_fatal(job) ?: summarise(job, notes, ret);
}

struct error *pipeline_run(const struct job_options *options, struct job_notes *notes,
			   struct summary **ret)
{
	SCOPED(job_deinit) struct job job;

	*ret = NULL;
	return job_init(&job, options) ?: job_read(&job) ?: job_finish(&job, notes, ret);
}
