#include <unistd.h>

#include "pipeline/cli/destination.h"
#include "pipeline/cli/options.h"
#include "pipeline/cli/steps.h"
#include "pipeline/cli/terminal.h"
#include "pipeline/repeats.h"
#include "stages/emit/summary.h"

static const char *repeats_to_save;
static const char *repeats_to_skip;

static struct error *set_shard(struct settings *settings, const char *value)
{
	struct text rest = text_of(value);
	int64_t number, count;

	if (!text_to_integer(text_take_until(&rest, '/'), &number) ||
	    !text_to_integer(rest, &count) || number < 1 || number > count || count > SHARD_LIMIT)
		return error_format(ERROR_FATAL,
				    "'%s' is not K/N, with K from 1 to N and N up to %d", value,
				    SHARD_LIMIT);
	settings->job.shard = (struct shard){ (uint32_t)number, (uint32_t)count };
	settings->job.makes_part = true;
	return NULL;
}

static struct error *set_partial(struct settings *settings, const char *value)
{
	settings->job.makes_part = true;
	return NULL;
}

static struct error *set_save_repeats(struct settings *settings, const char *value)
{
	repeats_to_save = value;
	return NULL;
}

static struct error *set_skip_repeats(struct settings *settings, const char *value)
{
	repeats_to_skip = value;
	return NULL;
}

static const struct option_spec shard_options[] = {
	{ "shard", 0, "K/N",
	  "read the Kth of N fixed shares of the inputs, from 1, and write it as an unpruned part",
	  set_shard },
	{ "partial", 0, NULL, "merge some of a job's parts into one, which is a part again",
	  set_partial },
	{ "save-repeats", 0, "FILE",
	  "if the merge of all parts fails on recordings that they hold twice, list these in FILE",
	  set_save_repeats },
	{ "skip-repeats", 0, "FILE", "with --shard: leave out the recordings in that list",
	  set_skip_repeats },
	{ NULL },
};

static struct error *check_usage(const struct settings *settings)
{
	if (!settings->output && isatty(STDOUT_FILENO))
		return error_format(ERROR_FATAL,
				    "a summary is binary: give -o FILE, or redirect it");
	if (repeats_to_skip && !settings->job.shard.count)
		return error_format(ERROR_FATAL, "--skip-repeats needs --shard");
	if (repeats_to_save && settings->job.makes_part)
		return error_format(ERROR_FATAL, "--save-repeats is for the merge of all parts");
	return NULL;
}

static void save_repeats(const struct repeats *repeats)
{
	struct destination destination;
	struct error *err = destination_open(&destination, repeats_to_save);

	if (!err) {
		repeats_pack(repeats, &destination.writer.pending);
		err = destination_close(&destination);
	}
	if (err)
		fail(err);
}

static void write_summary(const struct settings *settings, const struct summary *summary,
			  struct writer *writer)
{
	summary_pack(summary, &writer->pending);
}

static enum exit_status run(struct settings *settings)
{
	SCOPED(repeats_deinit) struct repeats repeats = { 0 };
	struct error *err = check_usage(settings);

	if (err || (repeats_to_skip && (err = repeats_load(&repeats, repeats_to_skip))))
		return fail(err);
	/* Merge first, prune last. */
	if (settings->job.makes_part && !option_was_given(settings, "max-nodes"))
		settings->job.limits.max_nodes = 0;
	settings->job.keep_runs = true;
	settings->job.repeats = &repeats;

	enum exit_status status = read_and_write(settings, ALL_METRICS, write_summary);
	if (repeats_to_save && repeats.listing.files)
		save_repeats(&repeats);
	return status;
}

const struct command aggregate_command = {
	.name = "aggregate",
	.operands = "INPUT... -o FILE",
	.summary = "merge traces and summaries into one msgpack summary",
	.description =
		"Merges all inputs into a summary: a call tree for each bucket, and exact function totals for each run. The trees are pruned to 20000 nodes unless --max-nodes says otherwise.",
	.examples =
		"  stackmill aggregate traces/ -o tonight.msgpack\n"
		"  stackmill aggregate --by pool,time=10s server.perf.txt.zst -o server.msgpack\n"
		"  stackmill aggregate monday.msgpack tuesday.msgpack -o week.msgpack\n"
		"  stackmill aggregate --shard 3/8 traces/ -o parts/3.msgpack\n",
	.option_groups = (const struct option_spec *const[]){ output_options, prune_options,
							      shard_options, input_options, NULL },
	.default_max_nodes = DEFAULT_MAX_NODES,
	.run = run,
};
