/*
 * What is kept of an .etl file while it is read, to be replayed in the order of time at its end.
 */
#pragma once

#include "stages/parse/address_lists.h"
#include "stages/parse/etl/machine.h"
#include "stages/parse/etl/stack_keys.h"
#include "stages/parse/ticks.h"

/* The words of a moment in `moments`. */
enum {
	WORD_HEAD, /* the CPU, shifted by HAPPENING_BITS, and what happened */
	WORD_TID,
	WORD_OTHER,
	WORD_DETAILS,
};

enum { HAPPENING_BITS = 3 };

enum happening {
	HAPPENING_SAMPLE, /* the other word is its address, and the details its count and flags */
	HAPPENING_SWITCH, /* to the other tid; the details are a switch_details */
	HAPPENING_WAKEUP,
	HAPPENING_THREAD_START,
	HAPPENING_THREAD_END,
	HAPPENING_LOSS,
};

/* A byte is NOT_RECORDED where compact switches leave it out. */
union switch_details {
	struct {
		uint8_t state;
		uint8_t reason;
		uint8_t priority;
		uint8_t new_priority;
	};
	uint32_t word;
};

enum { NOT_RECORDED = UINT8_MAX };

/* What one buffer of a CPU leaves to the next. */
struct cpu_log {
	uint32_t number;
	bool has_gap; /* events are missing after the latest */
	bool has_open_switch;
	struct moment open_switch; /* a compact one, whose new thread is not known yet */
};

/* Zero it, and call etl_init(). */
struct recording {
	struct sink *sink;
	uint64_t ticks_per_second;
	uint64_t ticks_at_zero;
	uint32_t windows_build;
	bool has_losses; /* at places that may not be marked */

	struct machine machine;
	struct address_lists lists;
	struct stacks stacks; /* of those lists */
	struct stack_keys keys;
	struct history intervals; /* of sampling, in 100 ns; at number 0 */
	struct time_queue moments;
	struct spill spill;
	bool has_switches;
	VECTOR(struct cpu_log) cpus;
	struct id_map cpu_ids;
};

static inline struct moment moment_of(enum happening what, int64_t time, const struct cpu_log *cpu)
{
	return (struct moment){ time, { [WORD_HEAD] = cpu->number << HAPPENING_BITS | what } };
}

static inline int64_t etl_time(const struct recording *recording, uint64_t ticks)
{
	return ticks_to_ns(ticks - recording->ticks_at_zero, recording->ticks_per_second);
}

void etl_init(struct recording *recording, struct sink *sink);
void etl_deinit(struct recording *recording);

/* Valid until the next call. */
struct cpu_log *etl_cpu(struct recording *recording, uint32_t number);

void etl_push(struct recording *recording, struct cpu_log *cpu, const struct moment *moment);

/* Pushes the open switch, if there is one. */
void etl_close_switch(struct recording *recording, struct cpu_log *cpu, int32_t new_tid);

void etl_mark_gap(struct recording *recording, struct cpu_log *cpu);

/* intake.c: counts the event, or fails its payload. */
void etl_add(struct recording *recording, struct event *event);

/* switches.c */
void etl_add_switch(struct recording *recording, struct event *event);
void etl_add_compact_switches(struct recording *recording, struct event *event);

/* replay.c */
void etl_replay(struct recording *recording);
