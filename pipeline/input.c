#include "pipeline/input.h"

#include <inttypes.h>

#include "pipeline/cpu_provider.h"
#include "pipeline/split_input.h"
#include "pipeline/threads.h"
#include "stages/open/expansion.h"

struct input *input_create(struct job *job, struct input *container, struct text path)
{
	struct input *input = NEW(struct input);

	input->job = job;
	input->container = container;
	input->path = text_copy(path);
	input->run.path = catalog_keep(job->catalog, path);
	input->holds = 1;
	mutex_init(&input->lock);
	if (container) {
		input->nesting = container->nesting + container->is_archive;
		input_hold(container);
	}
	return input;
}

static void input_destroy(struct input *input)
{
	yield_deinit(&input->whole.yield);
	function_tables_deinit(&input->whole.tables);
	vector_deinit(&input->whole.notices);
	error_destroy(input->whole.error);
	error_destroy(input->first_malformed);
	yield_deinit(&input->summaries);
	vector_deinit(&input->summaries_as_skipped);
	tracker_destroy(input->tracker);
	yield_deinit(&input->run_time);
	split_input_destroy(input->split);
	stream_destroy(input->stream);
	uv_mutex_destroy(&input->lock);
	free(input->path);
	free(input);
}

void input_hold(struct input *input)
{
	input->holds++;
}

void input_add_share(struct input *input, struct share *share)
{
	struct share *whole = &input->whole;

	uv_mutex_lock(&input->lock);
	yield_absorb(&whole->yield, &share->yield);
	vector_move_all(&whole->tables, &share->tables);
	vector_move_all(&whole->notices, &share->notices);
	fingerprinter_absorb(&whole->fingerprinter, &share->fingerprinter);
	whole->has_cpu_samples |= share->has_cpu_samples;
	whole->counts.used += share->counts.used;
	whole->counts.filtered += share->counts.filtered;
	whole->counts.malformed += share->counts.malformed;
	whole->counts.lost += share->counts.lost;
	whole->error = error_graver(whole->error, share->error);
	uv_mutex_unlock(&input->lock);
	*share = (struct share){ 0 };
}

void input_fail(struct input *input, struct error *error)
{
	if (error)
		input_add_share(input, &(struct share){ .error = error });
}

static struct input_report report_of(const struct input *input, enum input_status status,
				     const char *message)
{
	struct catalog *catalog = input->job->catalog;

	return (struct input_report){
		.path = input->run.path,
		.format = text_of(input->format	      ? input->format->name
				  : input->is_archive ? "archive"
						      : ""),
		.message = catalog_keep(catalog, text_of(message)),
		.status = status,
		.stands_for_folder = input->format && input->format->stands_for_folder,
		.counts = status == INPUT_UNREADABLE ? (struct record_counts){ 0 }
						     : input->whole.counts,
	};
}

/* A cut stream also leaves a cut record, so the stream's own fault comes first. */
static void append_damage(struct buffer *message, const struct input *input)
{
	uint64_t malformed = input->whole.counts.malformed;

	if (input->whole.error)
		buffer_format(message, "%s%s", input->whole.error->message, malformed ? "; " : "");
	if (input->first_malformed)
		buffer_format(message, "%s", input->first_malformed->message);
	if (malformed > 1)
		buffer_format(message, " (the first of %" PRIu64 " malformed records)", malformed);
}

static void append_notices(struct buffer *message, const struct input *input)
{
	AUTO_VECTOR VECTOR(struct text) notices = { 0 };

	vector_for_each(id, &input->whole.notices)
		vector_push(&notices, catalog_name(input->job->catalog, *id));
	vector_sort(&notices, text_compare_items);
	vector_for_each(notice, &notices)
		if (notice == notices.items || notice[-1].bytes != notice->bytes)
			buffer_format(message, "%s%s", message->length ? "; " : "", notice->bytes);
}

static struct input_report judge(const struct input *input)
{
	const struct error *error = input->whole.error;

	if (error && (error->kind > ERROR_DAMAGED || (!input->format && !input->is_archive)))
		return report_of(input, INPUT_UNREADABLE, error->message);
	if (input->skip_reason)
		return report_of(input, INPUT_SKIPPED, input->skip_reason);

	AUTO_VECTOR struct buffer message = { 0 };
	append_damage(&message, input);

	bool is_damaged = message.length;
	append_notices(&message, input);
	return report_of(input, is_damaged ? INPUT_DAMAGED : INPUT_OK, message.items ?: "");
}

static bool is_summary(const struct input *input)
{
	return input->format && input->format->is_summary;
}

static int compare_table_labels(const void *a, const void *b)
{
	return COMPARE(((const struct function_table *)a)->run_labels,
		       ((const struct function_table *)b)->run_labels);
}

/* One for each set of labels that its samples have. A selected trace without samples is a run too.
 */
static void add_runs(struct input *input, const struct input_report *report)
{
	const struct job *job = input->job;
	run_vector *runs = &input->whole.yield.ledger.runs;
	table_vector *tables = &input->whole.tables;
	struct run run = input->run;
	AUTO_VECTOR label_vector known = { 0 };

	if (!is_summary(input)) {
		run.damaged = report->status == INPUT_DAMAGED;
		run.records = record_counts_total(report->counts);
		run.lost = report->counts.lost;
	}
	shaping_describe_run(&run, &known);
	if (!tables->length &&
	    selection_accepts(&job->shaping.selection, LABELS_OF(&known), KEYS_OF_RUNS))
		vector_push(runs, run);

	vector_sort(tables, compare_table_labels);
	vector_for_each(table, tables) {
		if (table == tables->items || table[-1].run_labels != table->run_labels) {
			run.labels = catalog_labels(job->catalog, table->run_labels);
			vector_push(runs, run);
		}
		vector_push(&vector_last(runs)->tables, *table);
	}
	vector_deinit(tables);
}

static void drop_all(struct input *input)
{
	struct yield *yield = &input->whole.yield;

	yield_deinit(yield);
	yield_deinit(&input->summaries);
	input->summaries_as_skipped.length = 0;
	if (input->stay_log)
		stay_log_discard(input->stay_log);
	if (input->whole.error->kind == ERROR_FATAL)
		yield_add_fatal(yield, error_format(ERROR_FATAL, "%s: %s", input->path,
						    input->whole.error->message));
}

/* Leaves in the input's yield what is to be kept, its report too. Returns whether it is a trace. */
static bool settle(struct input *input)
{
	struct job *job = input->job;
	struct yield *yield = &input->whole.yield;

	if (input->is_archive)
		input_fail(input, expansion_check(input->stream));
	if (input->format)
		input_fail(input, yield_check_overflow(yield, job->catalog, ERROR_UNREADABLE));

	struct input_report report = judge(input);
	bool is_trace = input->format && !is_summary(input);

	if (report.status == INPUT_UNREADABLE)
		drop_all(input);
	if (report.status <= INPUT_DAMAGED && input->makes_runs)
		add_runs(input, &report);
	if (report.status <= INPUT_DAMAGED && is_trace) {
		yield_add_source(yield, job->shaping.shape);
		report.fingerprint = fingerprinter_result(&input->whole.fingerprinter);
	}

	/* Sound containers and summaries are represented by the inputs that they hold. */
	bool holds_inputs = input->is_walk || yield->ledger.inputs.length ||
			    yield->ledger.shards.length || input->summaries_as_skipped.length;
	if (report.status != INPUT_OK || !holds_inputs)
		vector_push(&yield->ledger.inputs, report);
	return is_trace || input->has_traces;
}

static void settle_summaries(struct input *input)
{
	if (is_summary(input)) {
		yield_absorb(&input->summaries, &input->whole.yield);
		vector_push(&input->summaries_as_skipped,
			    report_of(input, INPUT_SKIPPED, SKIPPED_SUMMARY));
	} else if (input->has_traces) {
		yield_deinit(&input->summaries);
		vector_move_all(&input->whole.yield.ledger.inputs, &input->summaries_as_skipped);
	}
}

static void publish(struct job *job, struct yield *yield)
{
	struct task_runner runner = thread_runner(job->cpus);

	tally_publish(job->forest, &yield->tally, &runner);
	uv_mutex_lock(&job->lock);
	yield_absorb(&job->result, yield);
	uv_mutex_unlock(&job->lock);
}

static void finish(struct input *input)
{
	struct input *container = input->container;
	bool has_traces = settle(input);

	settle_summaries(input);
	if (container) {
		uv_mutex_lock(&container->lock);
		container->has_traces |= has_traces;
		yield_absorb(&container->summaries, &input->summaries);
		vector_move_all(&container->summaries_as_skipped, &input->summaries_as_skipped);
		if (container->is_archive)
			yield_absorb(&container->whole.yield, &input->whole.yield);
		uv_mutex_unlock(&container->lock);
	} else {
		publish(input->job, &input->summaries);
	}
	publish(input->job, &input->whole.yield);
}

void input_release(struct input *input, struct sink *sink)
{
	/* Sequentially consistent, so the last holder sees all that the others did. */
	while (input && --input->holds == 0) {
		struct input *container = input->container;

		if (input->tracker)
			sink_finish_events(sink, input);
		finish(input);
		input_destroy(input);
		input = container;
	}
}
