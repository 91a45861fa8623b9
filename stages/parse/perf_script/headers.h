/* Turns header lines into samples. Threads and events repeat, so each is parsed about once. */
#pragma once

#include "stages/base/hash.h"
#include "stages/model/sink.h"
#include "stages/parse/linux_sched/payload.h"
#include "stages/parse/perf_metric.h"
#include "stages/parse/perf_script/header_memo.h"

/* The choices for a whole input. */
struct perf_dialect {
	struct perf_naming naming;
	bool has_modules;
	struct payload_dialect payloads;
};

enum { KNOWN_TEXT_SIZE = 64 };

struct known_text {
	size_t length; /* 0 in an unused entry */
	char bytes[KNOWN_TEXT_SIZE];
};

struct known_thread {
	XXH128_hash_t key;
	uint32_t comm;
	bool has_real_comm;
	int32_t cpu;
	int64_t pid;
	int64_t tid;
};

struct known_event {
	struct known_text name;
	uint32_t with_period; /* metrics */
	uint32_t without_period;
	struct tracepoint tracepoint;
	uint32_t wait_frame; /* for off-CPU samples, which end in it */
	bool is_tracepoint;
};

/* A recent header from its time stamp to its event's name. The next is mostly one of a few. */
struct known_lead {
	struct known_text period_text; /* with the blanks before it; empty if none is printed */
	struct known_text name_text;   /* likewise */
	int64_t period;
	struct known_event meaning;
};

/* One worker's. A zeroed cache is empty. */
struct header_cache {
	struct known_thread threads[256];

	struct perf_naming naming; /* which these depend on */
	struct known_event events[64];
	struct known_lead leads[4];
	size_t next_lead;
	struct header_memo whole;
};

/* Is due before the headers of a block. */
void header_cache_use(struct header_cache *cache, struct perf_naming naming);

/* Fails on a line that is no header. `ret->sample` must have started as SAMPLE_INIT. */
bool perf_read_header(struct header_cache *cache, struct text line, struct sink *sink,
		      struct perf_record *ret);
