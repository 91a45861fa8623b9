/* The options by which a history was last judged, so that --accept sees the same regressions. */
#pragma once

#include "pipeline/cli/history.h"
#include "stages/base/interner.h"

MUST_CHECK struct error *last_options_store(const struct night_history *history,
					    const struct settings *settings);

/* Applies those that were not given now. The settings then borrow from `values`. */
MUST_CHECK struct error *last_options_apply(const struct night_history *history,
					    const struct command *command,
					    struct settings *settings, struct interner *values);
