#include "pipeline/cli/comparing.h"
#include "pipeline/cli/options.h"

static enum exit_status run(struct settings *settings)
{
	AUTO_TREND struct trend *trend = NULL;
	enum exit_status status = read_trend(settings, &trend);
	if (status == EXIT_FAILED)
		return status;

	struct outcome outcome = outcome_of_trend(trend);
	return write_verdict(settings, &outcome, status);
}

const struct command trend_command = {
	.name = "trend",
	.operands = "INPUT...",
	.summary = "find the nights on which costs changed",
	.description =
		"Takes one input a night, oldest first, and finds the steps and slow drifts in every function's cost. A spike is no change. The status is 1 if the last night confirmed a regression, or one began in the last five nights.",
	.examples =
		"  stackmill trend history/*.msgpack\n"
		"  stackmill trend --per bench --min-change 5 --format json history/*.msgpack\n",
	.option_groups = (const struct option_spec *const[]){ comparison_options, verdict_options,
							      output_options, input_options, NULL },
	.run = run,
};
