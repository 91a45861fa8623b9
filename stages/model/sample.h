/* One stack with its cost and, where the format knows them, its thread, CPU and time. */
#pragma once

#include "stages/model/cost.h"

enum { ID_UNKNOWN = -1 };

#define TIME_UNKNOWN INT64_MIN

/* Frames, metric, comm and labels are catalog ids. Start from SAMPLE_INIT. */
struct sample {
	const uint32_t *frames; /* outermost first; a wait ends in its wait frame */
	size_t depth;
	uint32_t metric;
	uint32_t comm;	 /* the thread's name, or else the process's; 0 for none */
	uint32_t labels; /* those that the format carries */
	uint32_t kind;	 /* of thread, by the bucket rules; not for readers to set */
	int32_t cpu;
	int64_t pid;
	int64_t tid;
	int64_t time; /* nanoseconds on the recording's clock */
	struct cost cost;
	uint64_t records;    /* how many records of the input this stands for */
	bool is_span;	     /* its weight is the nanoseconds that passed from `time` on */
	bool is_tracepoint;  /* something that happened, rather than a sample of what ran */
	bool on_idle_thread; /* which is still work inside an interrupt handler */
};

#define SAMPLE_INIT                             \
	((struct sample){ .cpu = ID_UNKNOWN,    \
			  .pid = ID_UNKNOWN,    \
			  .tid = ID_UNKNOWN,    \
			  .time = TIME_UNKNOWN, \
			  .records = 1 })
