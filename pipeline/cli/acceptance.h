/* `nightly --accept`. */
#pragma once

#include "pipeline/cli/history.h"
#include "stages/model/trend.h"

/* Says what is accepted and what stays open. `trend` is that of all the history's nights. */
MUST_CHECK struct error *accept_night(const struct night_history *history,
				      const struct trend *trend, const struct stored_night *night);
