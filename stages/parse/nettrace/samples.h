/*
 * Sums the samples of a .nettrace file by thread and list of addresses, since the names come last.
 *
 * The sampler visits every thread that has managed frames, round after round, and much less often
 * than it is asked to. So a sample weighs the time until its thread's next one. If the thread is
 * missing from the next round, the sample weighs as long as its own round took.
 */
#pragma once

#include "stages/base/id_map.h"
#include "stages/parse/address_lists.h"
#include "stages/parse/dotnet_code.h"

struct sampled_thread {
	int64_t pid;
	int64_t tid;
	uint32_t name; /* a catalog name, or 0 */

	/* Its latest sample, which is tallied when its weight is known. */
	uint64_t round; /* counted from 1; 0 before its first sample */
	uint32_t stack;
	bool is_managed;
	int64_t time;
	int64_t round_length; /* once that round has ended */
	bool is_like_previous;

	/* What its earlier samples still owe to their tally, which is being fetched meanwhile. */
	uint32_t tally; /* counted from 1 */
	struct cost owed;
};

/* Zero it, and call samples_init(). */
struct samples {
	struct sink *sink;
	int64_t interval; /* the one asked for, for when nothing better is known */
	VECTOR(struct sampled_thread) threads;
	struct address_lists stacks;

	VECTOR(struct sample_tally) tallies;
	struct id_map latest_tallies;

	/* When a method was last freed: anywhere, and on each page of code. */
	int64_t last_unload;
	VECTOR(int64_t) page_unloads;
	struct id_map pages;

	uint64_t round;
	int64_t round_start;
	id_vector round_threads;
};

void samples_init(struct samples *samples, struct sink *sink);
void samples_deinit(struct samples *samples);

/* `stack` is an id in `stacks`. */
void samples_add(struct samples *samples, uint32_t thread_index, uint32_t stack, bool is_managed,
		 int64_t time);

/* Equal addresses there may be another method's from now on. */
void samples_unload(struct samples *samples, const struct fact *method);

/* Samples may be missing here, so the time until the next ones says nothing. */
void samples_break_off(struct samples *samples);

/* Names the stacks, and gives all to the sink. `program` is the comm of threads without a name. */
void samples_finish(struct samples *samples, struct dotnet_code *code, uint32_t program);
