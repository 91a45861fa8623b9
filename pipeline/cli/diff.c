#include "pipeline/cli/comparing.h"
#include "pipeline/cli/options.h"
#include "pipeline/cli/terminal.h"

static enum exit_status run(struct settings *settings)
{
	const char *const *inputs = settings->job.inputs;
	size_t count = settings->job.input_count;

	if (count != 2 && !(count == 1 && sides_are_chosen_by_labels())) {
		say("give a baseline and a candidate, each one input (a directory, a summary or @LIST); or one input with --baseline-where and --candidate-where");
		return EXIT_FAILED;
	}

	SCOPED(compared_deinit) struct compared compared = { 0 };
	struct side_inputs sides[SIDE_COUNT] = { { inputs, 1 }, { inputs + count - 1, 1 } };
	enum exit_status status = read_and_compare(settings, sides, &compared);
	if (status == EXIT_FAILED)
		return status;

	struct outcome outcome = outcome_of_comparison(compared.comparison);
	return write_verdict(settings, &outcome, status);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BASELINE CANDIDATE",
	.summary = "say what got slower between two sets of runs",
	.description =
		"Tests every function and the total, in each group of like runs, and names the cause of each change once. Each side needs five runs; ten see much more. The status is 1 for a regression, and 4 if the runs cannot tell.",
	.examples =
		"  stackmill diff main/ branch/\n"
		"  stackmill diff --path-labels '{bench}/*' --format markdown main/ branch/\n"
		"  stackmill diff --baseline-where build=41 --candidate-where build=42 --pair-by host all.msgpack\n",
	.option_groups = (const struct option_spec *const[]){ comparison_options, side_options,
							      verdict_options, output_options,
							      input_options, NULL },
	.run = run,
};
