/* What all workers of one job share. */
#pragma once

#include <uv.h>

#include "pipeline/repeats.h"
#include "pipeline/shaping.h"
#include "stages/merge/yield.h"
#include "stages/parse/format.h"

/* Memory that a reader made, and how to release it. */
struct reader_memory {
	void *memory;
	void (*destroy)(void *memory);
};

static inline void reader_memories_deinit(struct reader_memory memories[static FORMAT_LIMIT])
{
	for (size_t i = 0; i < FORMAT_LIMIT; i++)
		if (memories[i].memory)
			memories[i].destroy(memories[i].memory);
}

struct job {
	const struct job_options *options;
	unsigned int workers;
	unsigned int cpus; /* at most `workers`. Further ones help only while some wait for files */
	struct shaping shaping;
	struct listing listing;	 /* of the files that the inputs name */
	struct repeats *repeats; /* recordings to leave out: the options', or else the next */
	struct repeats own_repeats;
	struct stackmill_cpu_provider *provider; /* of --sched; or NULL */
	uint32_t time_metric;
	struct catalog *catalog;
	struct forest *forest;
	_Atomic uint64_t bytes_read;

	uv_mutex_t lock;
	struct yield result;			   /* under `lock`; its tally stays empty */
	struct reader_memory shared[FORMAT_LIMIT]; /* under `lock` */
	VECTOR(struct input *) fed;		   /* the runs of the C API, held until the end */
};

/* pipeline_run() in steps, between which samples can be fed. Deinit is due after a failure too. */
MUST_CHECK struct error *job_init(struct job *job, const struct job_options *options);
void job_deinit(struct job *job);

/* Reads the inputs that the options name by now. */
MUST_CHECK struct error *job_read(struct job *job);

/* After job_read() has failed, so that it can be called again. Fed samples stay. */
void job_forget_inputs(struct job *job);

/* Once, after job_read() has succeeded. */
MUST_CHECK struct error *job_finish(struct job *job, struct job_notes *notes, struct summary **ret);
