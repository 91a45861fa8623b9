/* The library's side of <stackmill/stackmill.h>. */
#pragma once

#include <stackmill/stackmill.h>

#include "pipeline/job.h"
#include "pipeline/options.h"
#include "stages/base/id_map.h"
#include "stages/merge/grower.h"

struct stackmill_job {
	VECTOR(char *) words; /* what the settings borrow */
	struct settings settings;
	struct job job;

	uv_mutex_t lock; /* for the rest, and for job.fed */
	VECTOR(char *) inputs;
	struct id_map runs; /* from a catalog name to 1 + its index in job.fed */
	size_t open_feeds;
	VECTOR(struct id_stock) stocks; /* of closed feeds, for the next ones */

	bool is_finished;
	struct error *failure; /* why there is no summary */
	struct buffer summary;
	char *fault; /* of the first bad input; or NULL */
};

/* Under the lock. */
MUST_CHECK struct error *api_check_unfinished(const struct stackmill_job *job);

/* Takes `error`, which may be NULL. */
struct stackmill_error *api_error(struct error *error);
