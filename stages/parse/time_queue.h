/*
 * Takes small records in any order, and gives them back in the order of time.
 *
 * Each CPU fills buffers of its own, and a quiet one's may come last, so no event is known to be
 * the earliest before the file has ended. Until then a record is kept in a few bytes, as its
 * difference from the one before. The runs that arrive in order are merged.
 * Once a recording has used its allowance of memory, records go to a temporary file in pages.
 *
 * A zeroed queue is empty. Add all records first.
 */
#pragma once

#include "stages/base/disk_file.h"
#include "stages/base/table_size.h"
#include "stages/parse/time_heap.h"

enum { MOMENT_WORDS = 4 };

struct moment {
	int64_t time; /* less than 2^62 from 0 */
	uint64_t words[MOMENT_WORDS];
};

/* What all queues of a recording share. Set the allowance, and zero the rest. */
struct spill {
	size_t allowance; /* bytes that may still stay in memory */
	struct disk_file file;
	struct error *error; /* the owner's; records are missing after one */
};

#define USUAL_ALLOWANCE ((size_t)TABLE_SIZE(8 * MIB))

typedef VECTOR(struct time_queue_run) run_list;

struct time_queue {
	struct buffer packed;
	run_list runs;
	run_list spilled; /* a page each; they arrived before `runs`, and join them for reading */
	struct moment latest;

	/* While reading. The heap has only the runs that have begun, so that it is shallow. */
	struct keyed *starts; /* of the runs, by time */
	size_t begun;
	time_heap heap;
};

void time_queue_deinit(struct time_queue *queue);

void time_queue_add(struct time_queue *queue, struct spill *spill, const struct moment *moment);

/* The earliest record, and of equally early ones the first added; NULL at the end. */
const struct moment *time_queue_peek(struct time_queue *queue);

/* Passes over the record that was peeked at. */
void time_queue_advance(struct time_queue *queue, struct spill *spill);
