#include "pipeline/cli/drawing.h"

#include "pipeline/cli/destination.h"
#include "pipeline/cli/steps.h"
#include "stages/reduce/group_costs.h"

static const char *baseline;

static struct error *set_baseline(struct settings *settings, const char *value)
{
	if (baseline)
		return error_format(ERROR_FATAL, "give one INPUT, such as a directory or @LIST");
	baseline = value;
	return NULL;
}

const struct option_spec baseline_options[] = {
	{ "baseline", 0, "INPUT", "draw the change from the runs in INPUT", set_baseline },
	{ NULL },
};

bool has_baseline(void)
{
	return baseline || sides_are_chosen_by_labels();
}

enum exit_status read_drawn_sides(const struct settings *settings, bool is_judged,
				  struct drawn_sides *ret)
{
	struct compared *compared = &ret->compared;
	struct side_inputs *inputs = ret->inputs;

	inputs[CANDIDATE] = (struct side_inputs){ settings->job.inputs, settings->job.input_count };
	inputs[BASELINE] = baseline ? (struct side_inputs){ &baseline, 1 } : inputs[CANDIDATE];

	enum exit_status status =
		(is_judged ? read_and_compare : read_sides)(settings, inputs, compared);
	if (status != EXIT_FAILED)
		ret->alignment =
			alignment_of(compared->summaries[BASELINE], compared->summaries[CANDIDATE],
				     is_judged ? &compared->comparison->groups : NULL);
	return status;
}

void drawn_sides_deinit(struct drawn_sides *sides)
{
	alignment_deinit(&sides->alignment);
	compared_deinit(&sides->compared);
}

struct error *write_report(const struct settings *settings, const char *path, struct report report)
{
	const struct summary *summary = report.sides[CANDIDATE].summary;
	AUTO_FREE struct bucket_totals *totals = summary_metric_totals(summary);
	struct destination destination;

	/* The page offers every metric and state, so the others need not be named. */
	struct error *err = choose_view(settings, summary, totals, &report.choice)
				    ?: destination_open(&destination, path);
	if (err)
		return err;

	run_group_vector groups[SIDE_COUNT] = { 0 };
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct report_side *shown = &report.sides[side];

		if (shown->summary) {
			groups[side] = run_groups_of(shown->summary);
			group_costs_add_all(&shown->functions, shown->summary, &groups[side]);
		}
	}
	report_write(&report, &destination.writer);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		group_costs_deinit(&report.sides[side].functions);
		run_groups_deinit(&groups[side]);
	}
	return destination_close(&destination);
}

uint32_t settle_pruning(struct settings *settings, bool is_drawn)
{
	struct prune_limits *limits = &settings->job.limits;

	if (limits->max_nodes == MAX_NODES_UNSET)
		limits->max_nodes = is_drawn ? DEFAULT_MAX_NODES : 0;
	if (!option_was_given(settings, "max-heavy-nodes"))
		limits->max_heavy_nodes = limits->max_nodes / 4;
	if (!has_baseline())
		return 0;

	uint32_t max_nodes = limits->max_nodes;
	limits->max_nodes = limits->max_heavy_nodes = 0;
	return max_nodes;
}
