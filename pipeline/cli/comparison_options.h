/* The options of the commands that compare runs. */
#pragma once

#include "pipeline/options.h"
#include "stages/compare/criteria.h"
#include "stages/emit/verdict.h"

/* --gate, --min-change, --alpha and --per. */
extern const struct option_spec comparison_options[];

/* --pair-by, --baseline-where and --candidate-where, for two sides. */
extern const struct option_spec side_options[];

/* Whether one of them would change a comparison. */
bool comparison_options_were_given(void);

const struct criteria *comparison_criteria(void);

/* It holds unless --alpha is given. */
void comparison_set_usual_alpha(double alpha);

const setting_vector *side_conditions(enum side side);
bool sides_are_chosen_by_labels(void);

/* --format. */
extern const struct option_spec verdict_options[];

verdict_writer *chosen_verdict_writer(void);
