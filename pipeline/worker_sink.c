#include "pipeline/worker_sink.h"

#include <inttypes.h>

#include "stages/open/file.h"

void block_notes_deinit(struct block_notes *notes)
{
	free(notes->first_malformed);
	event_batch_deinit(&notes->batch);
}

void sink_init(struct sink *sink, struct job *job)
{
	sink->job = job;
	sink->grower.forest = job->forest;
	sink->combiner.grower = &sink->grower;
	sink->combiner.tally = &sink->share.yield.tally;
	sink->tabulator.forest = job->forest;
	sink->tabulator.catalog = job->catalog;
	sink->rewriter.rules = &job->shaping.rules;
	sink->rewriter.catalog = job->catalog;
}

void sink_deinit(struct sink *sink)
{
	grower_deinit(&sink->grower);
	combiner_deinit(&sink->combiner);
	tabulator_deinit(&sink->tabulator);
	idle_filter_deinit(&sink->idle);
	rewriter_deinit(&sink->rewriter);
	place_table_deinit(&sink->places);
	block_notes_deinit(&sink->notes);
}

void sink_bind(struct sink *sink, struct input *input)
{
	sink->input = input;
	place_table_clear(&sink->places);
}

void sink_label_trace(struct sink *sink)
{
	struct input *input = sink->input;
	const struct shaping *shaping = &sink->job->shaping;
	const char *notice;
	AUTO_VECTOR label_vector known = { 0 };

	sink_fail(sink, labeller_label(&shaping->labeller, &input->run, &notice));
	if (notice)
		sink_notice(sink, "%s", notice);
	input->makes_runs = sink->job->options->keep_runs;
	shaping_describe_run(&input->run, &known);
	if (selection_rules_out(&shaping->selection, LABELS_OF(&known)))
		input->skip_reason = "not selected by --where";
}

void sink_unbind(struct sink *sink)
{
	combiner_flush(&sink->combiner);
	sink_fail(sink, rewriter_check(&sink->rewriter));
	if (sink->input->makes_runs)
		tabulator_run(&sink->tabulator, &sink->share.yield.tally, &sink->share.tables);
	input_add_share(sink->input, &sink->share);
	sink->input = NULL;
}

void sink_apply_notes(struct sink *sink, struct block_notes *notes, uint64_t lines_before)
{
	struct error **first = &sink->input->first_malformed;

	if (notes->first_malformed && !*first) {
		*first = error_format(ERROR_DAMAGED, "%s", notes->first_malformed);
		if (notes->first_malformed_line)
			*first = error_prepend(*first, "line %" PRIu64,
					       lines_before + notes->first_malformed_line);
	}
	free(notes->first_malformed);
	notes->first_malformed = NULL;
	notes->lines = 0;
	sink_apply_events(sink, &notes->batch);
}

void sink_fail(struct sink *sink, struct error *error)
{
	sink->share.error = error_graver(sink->share.error, error);
}

const struct read_options *sink_options(const struct sink *sink)
{
	return &sink->job->options->read;
}

struct catalog *sink_catalog(struct sink *sink)
{
	return sink->job->catalog;
}

const char *sink_path(const struct sink *sink)
{
	return sink->input->path;
}

const char *sink_plain_file(const struct sink *sink)
{
	const struct input *input = sink->input;

	return file_size(input->stream) && strcmp(input->path, "-") != 0 ? input->path : NULL;
}

void *sink_shared(const struct sink *sink)
{
	const struct format *format = sink->input->format;
	struct reader_memory *shared = &sink->job->shared[format_index(format)];

	uv_mutex_lock(&sink->job->lock);
	if (!shared->memory)
		*shared = (struct reader_memory){ format->create_shared(sink_options(sink)),
						  format->destroy_shared };
	uv_mutex_unlock(&sink->job->lock);
	return shared->memory;
}

void sink_set_host(struct sink *sink, struct text host)
{
	sink->input->host = catalog_add_name(sink->job->catalog, host);
}

void sink_prefer_metric(struct sink *sink, uint32_t metric)
{
	vector_push(&sink->share.yield.ledger.preferred_metrics, metric);
}

void sink_set_time_origin(struct sink *sink, int64_t time)
{
	sink->input->time_origin = time;
}

void sink_filtered(struct sink *sink, uint64_t records)
{
	sink->share.counts.filtered += records;
}

void sink_malformed(struct sink *sink, uint64_t line, const char *format, ...)
{
	sink->share.counts.malformed++;
	if (sink->notes.first_malformed)
		return;

	va_list arguments;
	va_start(arguments, format);
	sink->notes.first_malformed = string_vformat(format, arguments);
	sink->notes.first_malformed_line = line;
	va_end(arguments);
}

void sink_stray_line(struct sink *sink, uint64_t line, const char *cause, struct text text)
{
	enum { QUOTED = 60 };

	text = text_trim(text);
	sink_malformed(sink, line, "%s: \"%.*s%s\"", cause, TEXT_ARGS(text_head(text, QUOTED)),
		       text.length > QUOTED ? "..." : "");
}

void sink_notice(struct sink *sink, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *notice = string_vformat(format, arguments);
	va_end(arguments);

	uint32_t id = catalog_add_name(sink->job->catalog, text_of(notice));
	vector_for_each(known, &sink->share.notices)
		if (*known == id)
			return;
	vector_push(&sink->share.notices, id);
}

void sink_lost(struct sink *sink, uint64_t events)
{
	sink->share.counts.lost += events;
}
