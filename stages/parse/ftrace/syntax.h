/*
 * The kinds of line in ftrace text. These functions only take lines apart.
 *
 *   comm-tid [(pid)] [cpu] [flags] seconds: event: payload
 *   comm-tid cpuflags seconds: event: payload              (the latency layout)
 *    => function[+0xoffset] [[module]]
 *   CPU:n [LOST count EVENTS]
 */
#pragma once

#include "stages/model/sample.h"

/* The comm is left out: it is looked up when the text is printed, and is often a later one. */
struct ftrace_header {
	int32_t tid;
	int32_t pid;
	int32_t cpu;
	int64_t time; /* TIME_UNKNOWN for a clock that only counts */
	struct text event;
	struct text rest; /* from the byte after the event's name */
};

bool ftrace_parse_header(struct text line, struct ftrace_header *ret);

struct ftrace_frame {
	struct text symbol; /* empty where only an address is printed */
	struct text module;
};

static inline bool ftrace_is_frame(struct text line)
{
	return text_starts_with(text_trim_start(line), TEXT("=>"));
}

struct ftrace_frame ftrace_parse_frame(struct text line);

struct ftrace_loss {
	int32_t cpu; /* ID_UNKNOWN for the total of what was overwritten before the first event */
	uint64_t events;
	int32_t cpu_count; /* if a header says that their oldest events were overwritten; else 0 */
};

bool ftrace_parse_loss(struct text line, struct ftrace_loss *ret);

/* Blank lines, comments, and what trace-cmd and atrace print before the events. */
bool ftrace_is_remark(struct text line);
