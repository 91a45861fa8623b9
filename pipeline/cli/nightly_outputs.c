#include "pipeline/cli/nightly_outputs.h"

#include "pipeline/cli/destination.h"
#include "pipeline/cli/drawing.h"
#include "stages/compare/generated_names.h"
#include "stages/emit/openmetrics.h"
#include "stages/reduce/group_costs.h"

static struct error *write_verdict_file(const struct night_history *history, const char *name,
					verdict_writer *write, const struct trend *trend)
{
	AUTO_FREE char *path = string_format("%s/%s", history->folder, name);
	struct outcome outcome = outcome_of_trend(trend);

	return write_outcome(path, write, &outcome);
}

/* Every metric and state, as the verdict is about them all. */
static struct error *write_metrics(const struct night_history *history, const struct trend *trend,
				   const struct summary *summary)
{
	AUTO_FREE char *path = string_format("%s/metrics.prom", history->folder);
	struct output_job job = { summary, .function_limit = DEFAULT_FUNCTION_LIMIT };
	struct destination destination;
	struct error *err = destination_open(&destination, path);
	if (err)
		return err;

	run_group_vector groups = run_groups_of(summary);
	group_costs_add_all(&job.functions, summary, &groups);
	openmetrics_write(&job, trend, &destination.writer);
	group_costs_deinit(&job.functions);
	run_groups_deinit(&groups);
	return destination_close(&destination);
}

static struct report_side side_of(const struct stored_night *night, const struct summary *summary)
{
	return (struct report_side){ summary, (const char *const *)&night->name, 1 };
}

/* While regressions fail, the graph shows the change from the last night before them. */
static struct error *write_page(const struct settings *settings,
				const struct night_history *history, const struct trend *trend,
				const struct summary *summary)
{
	AUTO_FREE char *path = string_format("%s/index.html", history->folder);
	AUTO_SUMMARY struct summary *before = NULL;
	SCOPED(alignment_deinit) struct alignment alignment = { 0 };
	struct report report = { .is_size_limited = true,
				 .max_nodes = DEFAULT_PAGE_NODES,
				 .trend = trend };
	const struct stored_night *good = vector_last(&history->nights);

	report.sides[CANDIDATE] = side_of(good, summary);
	vector_for_each(point, &trend->changes)
		if (point->finding.fails)
			good = MIN(good, &history->nights.items[point->course.last_good]);
	if (trend->verdict == VERDICT_REGRESSED) {
		/* If it cannot be read after all, the page shows tonight alone. */
		error_destroy(history_read(good, settings->job.workers, &before));
		report.sides[BASELINE] = side_of(good, before);
	}
	if (before) {
		alignment = alignment_of(before, summary, &trend->groups);
		report.alignment = &alignment;
		report.match_name = strip_generated_parts;
	}
	return write_report(settings, path, report);
}

struct error *write_nightly_outputs(const struct settings *settings,
				    const struct night_history *history, const struct trend *trend,
				    const struct summary *tonight)
{
	AUTO_SUMMARY struct summary *read = NULL;

	if (!tonight)
		error_destroy(
			history_read(vector_last(&history->nights), settings->job.workers, &read));

	/* Without a last night that can be read, the verdict alone is brought up to date. */
	const struct summary *last = tonight ?: read;
	struct error *err =
		last ? write_page(settings, history, trend, last)
				?: write_metrics(history, trend, last)
		     : write_verdict_file(history, "index.html", report_write_verdict, trend);

	return err ?:
	       write_verdict_file(history, "history.csv", verdict_write_history, trend) ?:
	       write_verdict_file(history, "verdict.md", verdict_write_markdown, trend) ?:
	       write_verdict_file(history, "verdict.json", verdict_write_json, trend);
}
