/* What every scheduler trace is reduced to. See docs/scheduler.md for what each event does. */
#pragma once

#include "stages/model/sample.h"

enum sched_kind {
	SCHED_SWITCH,	  /* `task` leaves the CPU to `other`; either tid may be unknown */
	SCHED_SWITCH_OUT, /* perf's own switch records, which tracepoints overrule: `task` leaves */
	SCHED_SWITCH_IN,  /* `task` arrives */
	SCHED_STACK,	  /* the frames of the event before it on this CPU, as ftrace gives them */
	SCHED_WAKEUP,	  /* `task` becomes ready; `number` is its CPU */
	SCHED_FORK,	  /* `other` makes `task` */
	SCHED_EXEC,	  /* `task` runs a new program; `other.tid` is the tid that it had */
	SCHED_EXIT,	  /* `task` starts to exit, and runs on until its last switch */
	SCHED_FREE,	  /* `task` is gone */
	SCHED_MIGRATE,	  /* `task` moves to the run queue of CPU `number` */
	SCHED_DESCRIBE,	  /* only the name, pid or priority of `task` */
	SCHED_STATE_DUMP, /* `task`, its parent `other` and `leave`, where they are not known yet */
	SCHED_IRQ_ENTRY,  /* `number`, and `name` if it has one */
	SCHED_IRQ_EXIT,
	SCHED_SOFTIRQ_RAISE, /* `number` is the vector */
	SCHED_SOFTIRQ_ENTRY,
	SCHED_SOFTIRQ_EXIT,
	SCHED_SYSCALL_ENTRY, /* `name`, or else `number`; `task.tid` may be unknown */
	SCHED_SYSCALL_EXIT,
	/*
	 * Events were lost on this CPU, or on an unknown one; the time may be unknown. As the first
	 * event, with a `number` of CPUs: each may have lost all that precedes its own first event.
	 */
	SCHED_LOST,
};

/* The state in which a thread leaves its CPU. */
enum sched_leave {
	LEAVE_UNKNOWN,
	LEAVE_READY, /* preempted, or yielded */
	LEAVE_BLOCKED,
	LEAVE_EXITED,
};

enum { PRIORITY_UNKNOWN = INT32_MIN };

struct sched_task {
	int32_t tid; /* 0 is the idle thread of the event's CPU */
	int32_t pid;
	int32_t priority;
	uint32_t comm; /* a catalog name, or 0 */
};

/* Start from SCHED_EVENT(), and leave unknown what the format does not say. */
struct sched_event {
	int64_t time; /* nanoseconds, on the clock of the input's samples */
	enum sched_kind kind;
	int32_t cpu;
	struct sched_task task;
	struct sched_task other;
	enum sched_leave leave;
	uint32_t name; /* a catalog name; for a switch its reason, such as S, D, R+ or WrQueue */
	int32_t number;

	/* For a switch: where `task` leaves; or, as Windows records it, where `other` resumes. */
	bool stack_is_of_other;
	const uint32_t *frames; /* outermost first */
	size_t depth;
};

#define SCHED_TASK_UNKNOWN ((struct sched_task){ ID_UNKNOWN, ID_UNKNOWN, PRIORITY_UNKNOWN, 0 })

#define SCHED_EVENT(event_kind, event_time, event_cpu)      \
	((struct sched_event){ .time = (event_time),        \
			       .kind = (event_kind),        \
			       .cpu = (event_cpu),          \
			       .task = SCHED_TASK_UNKNOWN,  \
			       .other = SCHED_TASK_UNKNOWN, \
			       .number = ID_UNKNOWN })
