/*
 * The options of a job, which the command line and the C API share, and helpers for reading option
 * values. Settings borrow the values that they are given.
 */
#pragma once

#include "pipeline/pipeline.h"
#include "stages/emit/table.h"
#include "stages/model/view.h"

enum { DEFAULT_MAX_NODES = 20000 };

typedef VECTOR(const char *) word_vector;

/* What the shared options set. A command keeps its own options in its own file. */
struct settings {
	struct job_options job;
	setting_vector given; /* in order; the last is the one that is being set */
	word_vector symbol_paths;
	word_vector declarations;

	uint64_t max_memory; /* in bytes, or 0; only the command line can keep to it */

	/* For commands that show a result. */
	const char *output; /* NULL for standard output */
	enum table_style style;
	const char *metric;
	struct view_choice view; /* its metric is chosen once the inputs are read */
};

/* One row serves parsing, help, the man page and completion. */
struct option_spec {
	const char *name; /* NULL ends a group */
	char letter;
	const char *argument; /* its placeholder in help; NULL for a flag */
	const char *help;
	struct error *(*set)(struct settings *settings, const char *value);
	const struct option_spec *
		more; /* in the row that ends a group: it goes on there, under the heading `help` */
};

typedef VECTOR(const struct option_spec *) spec_vector;

/* Each of these four goes on into the next. */
extern const struct option_spec input_options[];
extern const struct option_spec rule_options[];
extern const struct option_spec run_options[];
extern const struct option_spec label_options[];

extern const struct option_spec worker_options[];
extern const struct option_spec prune_options[];

/* Fills in the defaults that depend on other options. */
void settings_settle(struct settings *settings);
void settings_deinit(struct settings *settings);

/* The next row, which may be one that ends a group; NULL after the last. */
static inline const struct option_spec *option_next(const struct option_spec *spec)
{
	return spec->name ? spec + 1 : spec->more;
}

/* Appends the options of `groups`, which end with NULL. */
void options_collect(const struct option_spec *const *groups, spec_vector *specs);

/* `value` is NULL if none was given. */
MUST_CHECK struct error *option_apply(const struct option_spec *spec, struct settings *settings,
				      const char *value);

bool option_was_given(const struct settings *settings, const char *name);

/* Passes the option on to the pipeline, by name. */
MUST_CHECK struct error *option_for_shaping(struct settings *settings, const char *value);

MUST_CHECK struct error *option_number(const char *value, uint32_t lowest, uint32_t highest,
				       uint32_t *ret);

/* In the error of option_word(), before the words. Completion reads them there. */
#define NOT_ONE_OF " is not one of "

/* The position of `value` among `words`, which end with NULL. */
MUST_CHECK struct error *option_word(struct text value, const char *const *words,
				     unsigned int *ret);
