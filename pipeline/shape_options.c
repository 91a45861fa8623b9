/* The options for labels, selection and name rules. The pipeline reads their values. */
#include "pipeline/options.h"

struct error *option_for_shaping(struct settings *settings, const char *value)
{
	vector_push(&settings->job.shaping, *vector_last(&settings->given));
	return NULL;
}

const struct option_spec rule_options[] = {
	{ "include", 0, "PATTERN",
	  "keep only stacks with a function that matches this regular expression; each --include must match",
	  option_for_shaping },
	{ "exclude", 0, "PATTERN", "drop stacks with a function that matches", option_for_shaping },
	{ "focus", 0, "PATTERN",
	  "start stacks at the outermost function that matches, and drop the others",
	  option_for_shaping },
	{ "fold", 0, "PATTERN", "give the cost of functions that match to their callers",
	  option_for_shaping },
	{ "group", 0, "PATTERN=NAME",
	  "rename functions that match, or whose module does, to NAME, which may use $1",
	  option_for_shaping },
	{ "bucket", 0, "PATTERN=NAME",
	  "give samples the kind NAME where the thread's name or a function matches",
	  option_for_shaping },
	{ "short-names", 0, NULL, "drop argument lists and template arguments",
	  option_for_shaping },
	{ "time-range", 0, "FROM..TO", "keep this part of each recording, as in 5s..1m or 5s..",
	  option_for_shaping },
	{ "rules", 0, "FILE", "read such options from FILE, one a line", option_for_shaping },
	{ NULL, .help = "Labels and runs", .more = run_options },
};

const struct option_spec run_options[] = {
	{ "runs", 0, "FILE.csv", "labels and `work` for each file, by its column `path`",
	  option_for_shaping },
	{ "run-by", 0, "KEYS",
	  "files with the same labels are one run; the last key tells runs apart",
	  option_for_shaping },
	{ NULL, .more = label_options },
};

const struct option_spec label_options[] = {
	{ "label", 0, "KEY=VALUE", "give every run this label", option_for_shaping },
	{ "path-labels", 0, "PATTERN",
	  "take labels from the end of each path, as in '{bench}/{host}/*'", option_for_shaping },
	{ "where", 0, "KEY=VALUE",
	  "keep only what has this label, comm, pool, pid, tid, kind or file", option_for_shaping },
	{ "glob", 0, "PATTERN", "read only files that match when walking a directory",
	  option_for_shaping },
	{ NULL },
};
