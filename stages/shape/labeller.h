/* Gives a run its labels and its work, from --label, --path-labels and --runs, the last winning. */
#pragma once

#include "stages/model/summary.h"
#include "stages/shape/pattern.h"
#include "stages/shape/run_sheet.h"
#include "stages/shape/setting.h"

struct path_pattern {
	struct pattern *pattern;
	VECTOR(struct text) keys; /* of its groups */
};

/* Borrows from the settings. Threads: any, once it is made. */
struct labeller {
	struct catalog *catalog;
	label_vector fixed;
	VECTOR(struct path_pattern) path_patterns;
	sheet_row_vector rows;
	struct interner
		*row_paths;  /* NULL without a sheet; a path's id is 1 + the index of its row */
	struct text run_key; /* the last key of --run-by; or empty */
};

/* Deinit is due after a failure too. */
MUST_CHECK struct error *labeller_init(struct labeller *labeller, struct catalog *catalog,
				       const setting_vector *settings);
void labeller_deinit(struct labeller *labeller);

/* A path in it that names a file from `directory`, or from here, stands for that file alone. */
MUST_CHECK struct error *labeller_add_sheet(struct labeller *labeller, struct text csv,
					    struct text directory);

/*
 * Adds to the labels of a run whose path is set; sets its work and its identity. *notice is NULL,
 * or what the user should be told: that an option which was given says nothing of this run.
 */
MUST_CHECK struct error *labeller_label(const struct labeller *labeller, struct run *run,
					const char **notice);
