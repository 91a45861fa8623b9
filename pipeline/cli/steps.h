/* The steps that commands have in common: read the inputs, choose a metric, write the result. */
#pragma once

#include "pipeline/cli/command.h"

/*
 * Runs the pipeline and says what became of bad inputs. *ret is set unless the result is
 * EXIT_FAILED, which is also the result when no input could be read.
 */
enum exit_status read_inputs(struct settings *settings, struct summary **ret);

typedef void result_writer(const struct settings *settings, const struct summary *summary,
			   struct writer *writer);

/* The view of the settings, with defaults that suit the summary. `totals` are those of its metrics.
 */
MUST_CHECK struct error *choose_view(const struct settings *settings, const struct summary *summary,
				     const struct bucket_totals *totals, struct view_choice *ret);

/* Does that to the settings' own view, and says what the view leaves out. */
MUST_CHECK struct error *choose_metric(struct settings *settings, const struct summary *summary);

/* EXIT_DONE, or EXIT_FAILED when the output cannot be written. */
enum exit_status write_result(const struct settings *settings, const struct summary *summary,
			      result_writer *write);

enum metric_use { ALL_METRICS, ONE_METRIC };

/* The whole of a command that reads its inputs and writes one result. */
enum exit_status read_and_write(struct settings *settings, enum metric_use use,
				result_writer *write);

/* Above a table for people: the metric, the states and their total. */
void write_view_title(const struct settings *settings, const struct summary *summary,
		      struct writer *writer);
