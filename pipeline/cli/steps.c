#include "pipeline/cli/steps.h"

#include <inttypes.h>

#include "pipeline/cli/destination.h"
#include "pipeline/cli/terminal.h"

#include "stages/emit/units.h"
#include "stages/reduce/metric_choice.h"

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static bool is_surprising_skip(struct text reason)
{
	return text_is(reason, SKIPPED_SUMMARY) || text_is(reason, SKIPPED_LOOP) ||
	       text_is(reason, SKIPPED_SPECIAL) || text_starts_with(reason, TEXT(SKIPPED_REPEAT));
}

static enum exit_status report_inputs(const struct summary *summary)
{
	size_t bad = 0, bad_before = 0, skipped = 0;

	vector_for_each(input, &summary->inputs) {
		bool is_bad = input_report_is_bad(input);
		bool is_skipped = input->status == INPUT_SKIPPED;

		if (input->from_summary) {
			bad_before += is_bad;
			continue;
		}
		bad += is_bad;
		if (is_bad || (is_skipped && is_surprising_skip(input->message)))
			say("%s: %s: %s", input->path.bytes, input_status_name(input->status),
			    input->message.bytes);
		else
			skipped += is_skipped;
		if (input->status == INPUT_OK && input->message.length)
			say("%s: %s", input->path.bytes, input->message.bytes);
		if (input->counts.lost)
			say("%s: the recorder lost %" PRIu64 " event%s", input->path.bytes,
			    input->counts.lost, plural(input->counts.lost));
	}
	if (skipped)
		say("skipped %zu file%s with nothing to read; `stackmill info` has the list",
		    skipped, plural(skipped));
	if (bad_before)
		say("%zu input%s could not be read whole when summarised; `stackmill info` has the list",
		    bad_before, plural(bad_before));
	/* A part may be all that is left of more shards than files. */
	if (!summary_has_readable_input(summary) && !summary->part.shard_count) {
		say("no readable input");
		return EXIT_FAILED;
	}
	return bad ? EXIT_DAMAGED : EXIT_DONE;
}

enum exit_status read_inputs(struct settings *settings, struct summary **ret)
{
	struct job_notes notes = { 0 };

	if (progress_is_visible())
		settings->job.on_progress = progress_show;

	struct error *err = destination_check(settings->output, &settings->job.output)
				    ?: pipeline_run(&settings->job, &notes, ret);
	progress_hide();
	if (err)
		return fail(err);
	if (notes.filtered_pruned)
		say("the rules cannot see into pruned stacks, so all of their cost is kept, as [pruned]");
	if (notes.merged_pruned)
		say("pruned summaries were merged: totals and function tables are exact, and a tree node may be low by up to its bucket's error bound");
	if (notes.lacks_shards && !settings->job.makes_part)
		say("these parts hold only some shards of their job");

	enum exit_status status = report_inputs(*ret);
	if (status == EXIT_FAILED) {
		summary_destroy(*ret);
		*ret = NULL;
	}
	return status;
}

static void say_what_is_left_out(const struct summary *summary, const struct view_choice *view,
				 const struct bucket_totals *totals)
{
	AUTO_VECTOR struct buffer shown = { 0 }, others = { 0 };

	metric_append_name(&shown, summary, view->metric);
	for (size_t i = 0; i < summary->metrics.length; i++) {
		if (i != view->metric) {
			buffer_append(&others, others.length ? TEXT(", ") : TEXT(""));
			metric_append_name(&others, summary, i);
		}
	}
	if (others.length)
		say("showing %.*s; --metric also takes %.*s", TEXT_ARGS(buffer_text(&shown)),
		    TEXT_ARGS(buffer_text(&others)));

	for (enum state state = 0; state < STATE_COUNT; state++) {
		struct cost cost = totals[view->metric].by_state[state];
		if (view->states & 1U << state || cost_is_zero(cost))
			continue;

		shown.length = 0;
		amount_append(&shown, cost.weight, summary->metrics.items[view->metric].unit);
		say("left out: %.*s %s; see --state", TEXT_ARGS(buffer_text(&shown)),
		    state_name(state));
	}
}

struct error *choose_view(const struct settings *settings, const struct summary *summary,
			  const struct bucket_totals *totals, struct view_choice *ret)
{
	*ret = settings->view;

	struct error *err =
		metric_choose(summary, totals, settings->metric, ret->states, &ret->metric);
	if (err || option_was_given(settings, "state") || !summary->metrics.length ||
	    states_with_cost(&totals[ret->metric]) & ret->states)
		return err;

	/* Nothing ran, as in an off-CPU profile, so the waits are what there is to see. */
	err = metric_choose(summary, totals, settings->metric, STATES_ALL, &ret->metric);
	ret->states = states_with_cost(&totals[ret->metric]) ?: ret->states;
	return err;
}

struct error *choose_metric(struct settings *settings, const struct summary *summary)
{
	AUTO_FREE struct bucket_totals *totals = summary_metric_totals(summary);
	struct error *err = choose_view(settings, summary, totals, &settings->view);

	if (!err && summary->metrics.length)
		say_what_is_left_out(summary, &settings->view, totals);
	else if (!err)
		say("the inputs hold no samples, or the options select none");
	return err;
}

enum exit_status write_result(const struct settings *settings, const struct summary *summary,
			      result_writer *write)
{
	struct destination destination;
	struct error *err = destination_open(&destination, settings->output);
	if (err)
		return fail(err);

	write(settings, summary, &destination.writer);
	err = destination_close(&destination);
	return err ? fail(err) : EXIT_DONE;
}

enum exit_status read_and_write(struct settings *settings, enum metric_use use,
				result_writer *write)
{
	AUTO_SUMMARY struct summary *summary = NULL;
	enum exit_status status = read_inputs(settings, &summary);
	if (!summary)
		return status;

	struct error *err = use == ONE_METRIC ? choose_metric(settings, summary) : NULL;
	return err ? fail(err) : write_result(settings, summary, write) ?: status;
}

void write_view_title(const struct settings *settings, const struct summary *summary,
		      struct writer *writer)
{
	if (settings->style != TABLE_TEXT || !summary->metrics.length)
		return;

	AUTO_FREE struct bucket_totals *totals = summary_metric_totals(summary);
	const struct metric *metric = &summary->metrics.items[settings->view.metric];
	struct cost total = bucket_totals_in(&totals[settings->view.metric], settings->view.states);

	view_choice_append_title(&writer->pending, &settings->view, summary);
	writer_put(writer, TEXT(": "));
	amount_append(&writer->pending, total.weight, metric->unit);
	writer_format(writer, " in %" PRIu64 " sample%s\n\n", total.count, plural(total.count));
}
