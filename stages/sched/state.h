/* The tracker's state, shared by the files of this stage. */
#pragma once

#include "stages/base/id_map.h"
#include "stages/sched/tracker.h"
#include "stages/sched/wait_histogram.h"

enum { CPU_LIMIT = 1 << 16, SOFTIRQ_VECTORS = 32, IRQ_NESTING = 8 };

#define NO_DEADLINE INT64_MAX

struct thread {
	struct thread_times times; /* `end` is set when it is gone */
	bool is_gone;
	bool is_listed; /* among the tracker's `known` */
	bool is_exiting;

	enum thread_activity activity;
	int64_t since;
	int32_t cpu; /* where it runs, or on whose queue it waits */
	bool in_system_call;
	uint32_t system_call; /* its name, or else */
	int32_t system_call_number;

	/* While it runs. */
	int64_t last_seen;
	int64_t deadline;	    /* when its CPU proved to run another thread */
	bool awaits_arrival_record; /* perf's own record may follow the tracepoint */

	/* A wait is booked when it ends, since Windows gives its stack only then. */
	uint32_t reason;
	bool may_have_exited; /* it left by a record that does not tell a sleep from an exit */
	int64_t blocked_from;
	int64_t blocked_for;
	bool is_being_woken; /* ready by one wake-up event, which another may follow */
	bool woken_early;    /* before it had left its CPU */
	id_vector stack;

	struct wait_histogram *waits; /* if the query asks for threads */
};

enum cpu_mode { MODE_THREAD, MODE_SYSTEM_CALL, MODE_IRQ, MODE_SOFTIRQ, CPU_MODES };

struct cpu {
	struct cpu_times times;
	bool is_seen;
	bool has_gaps; /* a switch was missed here, so its last thread may have left unseen */
	int64_t last_event;

	int32_t tid;	       /* 0 when idle, or ID_UNKNOWN */
	struct thread *thread; /* if tid > 0 */

	bool awaits_departure_record; /* perf's own record may follow the tracepoint */
	struct thread *just_left;     /* if the last event here was its switch */

	/* The current stay counts only once the next switch confirms it. */
	int64_t since;
	int64_t accounted_until;
	int64_t stay[CPU_MODES];

	struct active_irq {
		int32_t number;
		uint32_t name;
	} irqs[IRQ_NESTING];
	unsigned int irq_depth;
	uint32_t softirqs_raised; /* a bit for each vector */
	uint32_t softirqs_running;
};

struct tracker {
	struct catalog *catalog;
	struct sched_query query;
	const struct tracker_output *output; /* during a call */
	uint32_t metric;
	uint32_t running_frame;
	uint32_t ready_frame;
	struct id_map blocked_frames; /* by reason */

	int64_t start; /* TIME_UNKNOWN before the first event */
	int64_t now;
	int64_t last_event;	 /* before the one that is being applied */
	struct sched_event held; /* until the next event shows whether its time is plausible */
	id_vector held_frames;
	bool is_holding;
	unsigned int overtakes; /* earlier events that came after `held` */

	/* Where old events were overwritten, each CPU begins at a time of its own. */
	int32_t cpus_to_begin;
	struct id_map begun_cpus;
	struct event_batch early; /* until it is known whether a CPU begins after them */
	bool lacks_a_cpu;	  /* at the event that is being applied */

	struct id_map thread_places;	 /* from a tid to 1 + an index in `threads` */
	VECTOR(struct thread *) threads; /* the latest with each tid */
	VECTOR(struct thread *) known;	 /* those whose activity a loss of events could spoil */
	VECTOR(struct cpu) cpus;
	struct id_map sighting_places; /* from a tid to 1 + an index in `sightings` */
	VECTOR(int64_t) sightings;

	bool has_switch_tracepoints;
	bool has_wakeups;
	bool has_exits;
	bool has_sleeps;
	bool has_snapshot;
	struct tracker_doubts doubts;
	struct schedule result;
};

/* threads.c: the life of a thread, and the booking of its time. */

/* NULL for the idle thread and an unknown one. */
struct thread *thread_find_latest(const struct tracker *tracker, int32_t tid);

/* NULL also for one that is gone. */
struct thread *thread_find(const struct tracker *tracker, int32_t tid);

/* The same, but makes the thread if it must, and notes what `task` says of it. */
struct thread *thread_meet(struct tracker *tracker, const struct sched_task *task);

static inline bool thread_has_left_unseen(const struct thread *thread)
{
	return thread->activity == ACTIVITY_RUNNING && thread->deadline != NO_DEADLINE;
}

/* The CPU whose current thread it is, or NULL. */
static inline struct cpu *thread_cpu(const struct tracker *tracker, const struct thread *thread)
{
	struct cpu *cpu = thread->cpu >= 0 ? &tracker->cpus.items[thread->cpu] : NULL;

	return cpu && cpu->thread == thread ? cpu : NULL;
}

void thread_describe(struct thread *thread, const struct sched_task *task);

/* Ends the current activity at `time`, and starts another. */
void thread_become(struct tracker *tracker, struct thread *thread, enum thread_activity activity,
		   int64_t time);

/* Takes back the current activity from `time` on. */
void thread_lose_track(struct tracker *tracker, struct thread *thread, int64_t time);

/* For a thread that does what it cannot do in the state that we knew. */
void thread_contradict(struct tracker *tracker, struct thread *thread);

void thread_set_stack(struct thread *thread, const struct sched_event *event);
void thread_end(struct tracker *tracker, struct thread *thread, int64_t time);
void thread_destroy(struct thread *thread);

/* cpus.c: stays on a CPU. */

/* NULL for an unknown CPU. The result lasts until `cpus` grows. */
struct cpu *cpu_meet(struct tracker *tracker, int32_t number);

enum cpu_mode cpu_mode(const struct cpu *cpu);

/* Must precede any change of mode. */
void cpu_account(struct cpu *cpu, int64_t time);

/* Starts a stay, and takes back the one before unless cpu_end_stay() has confirmed it. */
void cpu_start_stay(struct cpu *cpu, int32_t tid, struct thread *thread, int64_t time);

/*
 * Confirms that a thread, or the idle thread for NULL, ran until `how->end`. The rest of `how` is
 * filled here, but for the way that it ended. `cpu` may be NULL for a thread.
 */
void cpu_end_stay(struct tracker *tracker, struct cpu *cpu, struct thread *thread,
		  struct work_interval *how);

/* switches.c. `cpu` may be NULL. */

void switch_apply(struct tracker *tracker, struct cpu *cpu, const struct sched_event *event);

/* Returns NULL for the idle thread and an unknown one. */
struct thread *switch_in(struct tracker *tracker, struct cpu *cpu, const struct sched_task *task,
			 const struct sched_event *event);

/* events.c */

void tracker_apply(struct tracker *tracker, const struct sched_event *event);

/* attributes.c */

/* Fills the result's attribute tree from the present state. */
void tracker_snapshot(struct tracker *tracker);
