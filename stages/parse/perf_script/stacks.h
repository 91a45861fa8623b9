/*
 * Turns the lines of a call chain into frames. This is the hot path, so text is parsed about once,
 * and from then on looked up by its hash. Whole stacks seldom repeat, since the leaf's address
 * varies, but stretches of callers do. So those are looked up first, and lines only if need be.
 */
#pragma once

#include "stages/base/scan.h"
#include "stages/parse/format.h"
#include "stages/parse/memo.h"

enum { STRETCH_LINES = 12, KNOWN_STRETCHES = TABLE_SIZE(1 << 13) };

/* Up to STRETCH_LINES callers that are all frames. Stretches are counted from the root. */
struct known_stretch {
	XXH128_hash_t key;
	uint32_t frames[STRETCH_LINES];
} __attribute__((aligned(CACHE_LINE)));

/* One worker's. */
struct stack_reader {
	struct memo memo; /* of lines, and of functions */
	struct known_stretch stretches[KNOWN_STRETCHES];
	const struct scanner *scanner;

	/* Of the stack that is started. */
	size_t end;		    /* the line after it */
	size_t in_stretches;	    /* so many of its outer lines */
	VECTOR(XXH128_hash_t) keys; /* of a stretch or a line, at the place of its first frame */
	id_vector frames;	    /* outermost first */
};

/* `reader` must be zeroed. */
void stack_reader_init(struct stack_reader *reader);
void stack_reader_deinit(struct stack_reader *reader);

/* Starts on the lines from `first` to before `end`. Other work can then hide the fetches. */
void stack_reader_start(struct stack_reader *reader, const struct lines *lines, size_t first,
			size_t end);

/* Sets the sample's frames from those lines, and reports lines that are stray. */
void stack_reader_finish(struct stack_reader *reader, const struct lines *lines, struct sink *sink,
			 struct sample *sample);

/* The frame of what follows an address, which perf_parse_location() accepts. */
uint32_t stack_reader_locate(struct stack_reader *reader, struct text location, struct sink *sink);
