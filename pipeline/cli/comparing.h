/* The steps of the commands that compare runs. */
#pragma once

#include "pipeline/cli/command.h"
#include "pipeline/cli/comparison_options.h"

enum exit_status status_of_verdict(enum verdict verdict, bool is_damaged);

struct side_inputs {
	const char *const *inputs;
	size_t count;
};

struct compared {
	struct summary *summaries[SIDE_COUNT];
	struct comparison *comparison;
};

void compared_deinit(struct compared *compared);

/* Reads each side with its conditions. `ret` starts zeroed. */
enum exit_status read_sides(const struct settings *settings,
			    const struct side_inputs sides[SIDE_COUNT], struct compared *ret);

/* `ret` starts zeroed, and has a comparison unless the result is EXIT_FAILED. */
enum exit_status read_and_compare(const struct settings *settings,
				  const struct side_inputs sides[SIDE_COUNT], struct compared *ret);

/* Reads the settings' inputs, one a night. *ret is set unless the result is EXIT_FAILED. */
enum exit_status read_trend(const struct settings *settings, struct trend **ret);

/* `path` is NULL for standard output. */
MUST_CHECK struct error *write_outcome(const char *path, verdict_writer *write,
				       const struct outcome *outcome);

/* As --format and --output say. Returns `status` unless the output fails. */
enum exit_status write_verdict(const struct settings *settings, const struct outcome *outcome,
			       enum exit_status status);
