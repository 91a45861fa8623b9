/*
 * The two kinds of line in `perf script` text. These functions only take lines apart.
 *
 *   comm [pid/]tid [[cpu]] [time:] [period] event: [payload] [address symbol (module)]
 *           address symbol[+0xoffset] (module)
 */
#pragma once

#include "stages/base/text.h"

struct perf_thread {
	struct text comm;
	int64_t pid;
	int64_t tid;
	int32_t cpu;
	bool has_ids; /* they are ID_UNKNOWN also where perf prints -1 */
};

struct perf_event {
	struct text name; /* as printed; empty if it is not */
	int64_t period;	  /* -1 if it is not printed */
	struct text payload;
	bool is_side_band; /* PERF_RECORD_..., which is no sample */
};

struct perf_header {
	struct perf_thread thread;
	int64_t time;
	struct perf_event event;
};

/* A header cut at its time stamp. The outer parts repeat, so a reader can remember them. */
struct perf_timed_line {
	struct text thread;
	int64_t time;
	struct text event;
};

/* Up to eight digits of a line that end at `end`, at once. Returns how many there are. */
size_t perf_read_digits_before(const char *line, const char *end, uint64_t *ret);

bool perf_split_at_time(struct text line, struct perf_timed_line *ret);
struct perf_thread perf_parse_thread(struct text text);
bool perf_parse_period(struct text word, int64_t *ret);
bool perf_parse_event(struct text text, struct perf_event *ret);

/* Any header, with or without a time stamp. */
bool perf_parse_header(struct text line, struct perf_header *ret);

struct perf_frame {
	struct text symbol;
	struct text module;
	bool has_module;
};

bool perf_parse_frame(struct text line, struct perf_frame *ret);

/* The same for what follows the address. */
bool perf_parse_location(struct text text, struct perf_frame *ret);

/* The frame that ends a header when no call chain was recorded; or empty. */
struct text perf_payload_frame(struct text payload, bool is_tracepoint);

bool perf_is_comment(struct text line);

/* Lines inside a record that are no frames: comments, source lines, and the fields of some events.
 */
bool perf_is_annotation(struct text line);
