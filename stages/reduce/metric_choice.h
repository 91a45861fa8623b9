/* Which metric a view shows. */
#pragma once

#include "stages/base/error.h"
#include "stages/model/summary.h"

/*
 * `wanted` is NAME, NAME/UNIT, or NULL for the default. `totals` are those of every metric. With no
 * metrics and no wish, the result is 0, which matches no bucket.
 */
MUST_CHECK struct error *metric_choose(const struct summary *summary,
				       const struct bucket_totals *totals, const char *wanted,
				       unsigned int states, uint32_t *ret);
