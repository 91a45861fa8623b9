/* A feed is a worker's sink on the caller's thread, and its run an input like any other. */
#include <inttypes.h>

#include "pipeline/api/job.h"
#include "pipeline/worker_sink.h"
#include "stages/parse/memo.h"
#include "stages/parse/name_cache.h"
#include "stages/parse/native_names.h"

struct stackmill_feed {
	struct memo frames;
	struct stackmill_job *job;
	uint32_t metric;
	struct name_cache threads;
	struct sink sink;
};

static const struct format fed_format = { .name = "api" };

/* Under the lock. */
static void bind_to_run(struct stackmill_feed *feed, struct text name)
{
	struct job *job = &feed->job->job;
	struct id_map_slot *slot =
		id_map_claim(&feed->job->runs, catalog_add_name(job->catalog, name));

	sink_init(&feed->sink, job);
	if (feed->job->stocks.length)
		feed->sink.grower.stock = feed->job->stocks.items[--feed->job->stocks.length];
	if (slot->id) {
		sink_bind(&feed->sink, job->fed.items[slot->id - 1]);
		return;
	}

	struct input *input = input_create(job, NULL, name);
	input->format = &fed_format;
	vector_push(&job->fed, input);
	slot->id = (uint32_t)job->fed.length;
	sink_bind(&feed->sink, input);
	sink_label_trace(&feed->sink);
	/* Else each closed feed would leave function tables. They are made once, at the end. */
	input->makes_runs = false;
}

struct stackmill_error *stackmill_feed_open(struct stackmill_job *job, const char *run,
					    const char *metric, const char *unit,
					    struct stackmill_feed **ret)
{
	*ret = NULL;
	if (!run || !*run || !metric || !*metric || !unit || !*unit)
		return api_error(
			error_format(ERROR_FATAL, "a feed needs a run, a metric and a unit"));

	uv_mutex_lock(&job->lock);

	struct error *err = api_check_unfinished(job);
	if (!err) {
		struct stackmill_feed *feed = *ret = NEW_ALIGNED(struct stackmill_feed);

		feed->job = job;
		bind_to_run(feed, text_of(run));
		feed->metric = sink_metric(&feed->sink, text_of(metric), text_of(unit));
		job->open_feeds++;
	}
	uv_mutex_unlock(&job->lock);
	return api_error(err);
}

void stackmill_feed_close(struct stackmill_feed *feed)
{
	if (!feed)
		return;

	/* Its times are on no clock, so two runs can honestly be equal. */
	feed->sink.share.fingerprinter = (struct fingerprinter){ 0 };
	sink_unbind(&feed->sink);
	sink_deinit(&feed->sink);
	uv_mutex_lock(&feed->job->lock);
	vector_push(&feed->job->stocks, feed->sink.grower.stock);
	feed->job->open_feeds--;
	uv_mutex_unlock(&feed->job->lock);
	free(feed);
}

stackmill_frame stackmill_feed_frame(struct stackmill_feed *feed, const char *function,
				     const char *module)
{
	struct text name = text_of(function ?: ""), path = text_of(module ?: "");
	XXH128_hash_t key = memo_key_of_pair(name, path);

	return memo_find(&feed->frames, key)
		       ?: memo_store(&feed->frames, key, native_frame(&feed->sink, name, path));
}

static struct error *check_stack(const struct catalog *catalog,
				 const struct stackmill_sample *sample)
{
	if (sample->depth > STACK_MAX_DEPTH)
		return error_format(ERROR_FATAL, "a stack is deeper than the limit of %d frames",
				    STACK_MAX_DEPTH);

	uint32_t limit = interner_id_limit(&catalog->frames);
	for (size_t i = 0; i < sample->depth; i++)
		if (unlikely(sample->frames[i] - 1 >= limit - 1))
			return error_format(ERROR_FATAL, "%" PRIu32 " is no frame of this job",
					    sample->frames[i]);
	return NULL;
}

struct stackmill_error *stackmill_feed_add(struct stackmill_feed *feed,
					   const struct stackmill_sample *sample)
{
	struct catalog *catalog = sink_catalog(&feed->sink);
	struct error *err = check_stack(catalog, sample);
	if (err)
		return api_error(err);

	struct sample own = SAMPLE_INIT;
	own.frames = sample->frames;
	own.depth = sample->depth;
	own.metric = feed->metric;
	own.comm = name_cache_id(&feed->threads, catalog, text_of(sample->thread ?: ""));
	own.pid = sample->pid ?: ID_UNKNOWN;
	own.tid = sample->tid ?: ID_UNKNOWN;
	own.time = sample->time_ns;
	own.cost = (struct cost){ sample->count ?: 1, sample->weight * DECIMAL_ONE };
	sink_add(&feed->sink, &own);
	return NULL;
}
