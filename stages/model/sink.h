/*
 * Where a reader puts what it finds. The pipeline implements it, with one sink for each worker.
 *
 * Every record of an input is counted once: as used, filtered or malformed.
 * No argument is kept. Ids stay valid for the whole job, so a reader may remember them.
 */
#pragma once

#include "stages/base/error.h"
#include "stages/model/catalog.h"
#include "stages/model/sample.h"
#include "stages/model/sched_event.h"
#include "stages/model/summary.h"

struct sink;
struct stream;

/* What users tell readers. */
struct read_options {
	bool tiers; /* keep optimisation tiers in .NET names */

	/* Where the symbols for perf.data are. */
	const char *const *symbol_paths;
	size_t symbol_path_count;
	const char *kallsyms; /* may be NULL */

	/* What folded stacks and stack maps measure, each as GLOB=MEANING. */
	const char *const *declarations;
	size_t declaration_count;
};

const struct read_options *sink_options(const struct sink *sink);
struct catalog *sink_catalog(struct sink *sink);

/* The input's path as reports show it. */
const char *sink_path(const struct sink *sink);

/* The same if that path is a regular file that holds just the reader's bytes; otherwise NULL. */
const char *sink_plain_file(const struct sink *sink);

/* Opens another file, such as one of symbols, and unpacks it as an input would be. */
MUST_CHECK struct error *sink_open_file(const char *path, struct stream **ret);

typedef struct error *file_visitor(void *context, const char *path, struct stream *content);

/* Likewise an archive. `visit` gets each member as ARCHIVE/MEMBER, until one call fails. */
MUST_CHECK struct error *sink_walk_archive(const char *path, file_visitor *visit, void *context);

/* What the format's create_shared() made. */
void *sink_shared(const struct sink *sink);

static inline uint32_t sink_frame(struct sink *sink, struct text name, struct text module)
{
	return catalog_add_frame(sink_catalog(sink), frame_named(name, module));
}

static inline uint32_t sink_metric(struct sink *sink, struct text name, struct text unit)
{
	return catalog_add_metric(sink_catalog(sink), (struct metric){ name, unit });
}

/* Where the input's time buckets start; 0 by default. Call it before the first sample. */
void sink_set_time_origin(struct sink *sink, int64_t time);

/*
 * One time for all those that the job does not tell apart, for readers that sum samples first.
 * Call it once for each sample.
 */
int64_t sink_coarse_time(struct sink *sink, int64_t time);

void sink_add(struct sink *sink, const struct sample *sample);

/*
 * Events of one CPU must come in the order of time, and all events should. `records` is how many
 * records of the input the event stands for: 0 if sink_add() has counted its record already.
 */
void sink_event(struct sink *sink, const struct sched_event *event, uint64_t records);

/* The machine that was recorded. Call it before the first event. */
void sink_set_host(struct sink *sink, struct text host);

/* The metric that the format itself would show first. */
void sink_prefer_metric(struct sink *sink, uint32_t metric);

/* Well-formed records that are not samples. */
void sink_filtered(struct sink *sink, uint64_t records);

/*
 * A record that cannot be used, which makes the input damaged. `line` counts from 1, in the block
 * for a line reader; it is 0 where `format` gives the place. Only the first cause is kept.
 */
PRINTF_LIKE(3) void sink_malformed(struct sink *sink, uint64_t line, const char *format, ...);

/* The same for a whole line, whose start is quoted after the cause. */
void sink_stray_line(struct sink *sink, uint64_t line, const char *cause, struct text text);

/* Tells the user something about an input that is not damaged. Repeats are dropped. */
PRINTF_LIKE(2) void sink_notice(struct sink *sink, const char *format, ...);

/* Events that the recorder says it lost. A SCHED_LOST event must say when, if that matters. */
void sink_lost(struct sink *sink, uint64_t events);

/* Merges an earlier result. Fails when it cannot answer what the job asks. */
MUST_CHECK struct error *sink_add_summary(struct sink *sink, const struct summary *summary);
