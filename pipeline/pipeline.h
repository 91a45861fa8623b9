/* Runs the stages, from a list of inputs to a summary. See docs/architecture.md. */
#pragma once

#include "stages/model/sink.h"
#include "stages/reduce/reduce.h"
#include "stages/shape/setting.h"

struct file_identity {
	uint64_t device;
	uint64_t inode; /* 0 for no file */
};

struct progress {
	uint64_t bytes_read;
	uint64_t bytes_planned; /* 0 when a pipe is among the inputs */
	double seconds;
};

/* Number K of N, from 1. Zeroed for a job that reads all its files. */
struct shard {
	uint32_t number;
	uint32_t count;
};

struct job_options {
	/* Files, directories, "-" and "@LIST". */
	const char *const *inputs;
	size_t input_count;

	unsigned int workers; /* 0 for one for each CPU */
	unsigned int cpus;    /* 0 for those that the process may use */
	size_t block_size;    /* 0 for the default */
	const char
		*by; /* NULL keeps the buckets of summaries, and sorts traces by labels and comm */
	setting_vector shaping; /* labels, selection and rules, and --glob; see shaping.h */
	bool keep_idle;
	bool keep_runs;	     /* with their function tables */
	bool runs_may_merge; /* they are only summed, so that a summary's trees can stand in for
				them */
	bool runs_follow_buckets; /* a run for each bucket's labels */
	struct read_options read;
	struct prune_limits limits;

	const char *
		sched_input; /* gives threads to samples that have only a CPU and a time; or NULL */
	const struct sched_query *sched_query; /* if set, the summary has schedules and no stacks */
	struct stackmill_cpu_provider *provider_to_fill;

	struct shard shard;
	bool makes_part;      /* of a shard, or of some parts: what needs all inputs is put off */
	bool may_lack_shards; /* among the parts that are read */

	/* Those that a shard leaves out; or filled when a merge of parts fails on some. Or NULL. */
	struct repeats *repeats;

	/* Walks pass over it. A trace that is named as an input must not be it. */
	struct file_identity output;
	struct file_identity skipped_folder; /* they do not enter it */

	/* Called on the caller's thread a few times a second while inputs are read. May be NULL. */
	void (*on_progress)(const struct progress *progress);
};

/* What the user may want to hear besides the reports on inputs. */
struct job_notes {
	bool filtered_pruned; /* rules chose among stacks of which some were pruned */
	bool merged_pruned;   /* a pruned summary was merged with others, so nodes may be too low */
	bool lacks_shards;    /* only some of a job's parts were read */
};

/* A bad input is no failure: it gets a report in the summary. `notes` may be NULL. */
MUST_CHECK struct error *pipeline_run(const struct job_options *options, struct job_notes *notes,
				      struct summary **ret);

/* The message in the report on a summary that lies beside traces. */
#define SKIPPED_SUMMARY "a summary among traces, which it may repeat"

/* The messages on what a walk finds and must not open. */
#define SKIPPED_LOOP "a loop of symbolic links"
#define SKIPPED_SPECIAL "a pipe, socket or device, which is read only if it is named"

/* How the message starts on an input that repeats another. */
#define SKIPPED_REPEAT "the same recording as "
