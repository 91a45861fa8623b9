/* What each event does to the state. Events arrive here in the order of time. */
#include "stages/sched/state.h"

static void set_queue(struct tracker *tracker, struct thread *thread, int32_t cpu)
{
	if (thread->activity != ACTIVITY_RUNNING && cpu >= 0 && cpu < CPU_LIMIT) {
		vector_extend_to(&tracker->cpus, (size_t)cpu + 1);
		thread->cpu = cpu;
	}
}

static void on_wakeup(struct tracker *tracker, const struct sched_event *event)
{
	struct thread *thread = thread_meet(tracker, &event->task);
	if (!thread)
		return;

	tracker->has_wakeups = true;
	if (thread_has_left_unseen(thread))
		thread_contradict(tracker, thread);
	/* One at the very start of a stay is what caused it, and only stands after it. */
	thread->woken_early = thread->activity == ACTIVITY_RUNNING && tracker->now > thread->since;

	/* After sched_waking, sched_wakeup says when the thread really reached its run queue. */
	if (thread->is_being_woken) {
		thread->times.spent[ACTIVITY_BLOCKED] += tracker->now - thread->since;
		thread->blocked_for += tracker->now - thread->since;
		thread->since = tracker->now;
		thread->is_being_woken = false;
	} else if (thread->activity == ACTIVITY_BLOCKED || thread->activity == ACTIVITY_UNKNOWN) {
		bool was_blocked = thread->activity == ACTIVITY_BLOCKED;

		thread_become(tracker, thread, ACTIVITY_READY, tracker->now);
		thread->is_being_woken = was_blocked;
	}
	set_queue(tracker, thread, event->number);
}

static void end_unseen(struct tracker *tracker, struct thread *thread)
{
	thread_lose_track(tracker, thread, thread->since);
	thread_end(tracker, thread, tracker->now);
}

static void on_fork(struct tracker *tracker, const struct sched_event *event)
{
	struct thread *child = thread_find(tracker, event->task.tid);

	/* Tracers tell of one birth in several events. A thread that has run is another thread. */
	if (child && (child->times.switches || child->activity == ACTIVITY_RUNNING))
		end_unseen(tracker, child);
	child = thread_meet(tracker, &event->task);
	if (!child)
		return;

	const struct thread *parent = thread_meet(tracker, &event->other);
	if (child->activity == ACTIVITY_UNKNOWN) {
		child->times.start = child->since = tracker->now;
		memset(child->times.spent, 0, sizeof(child->times.spent));
		thread_become(tracker, child, ACTIVITY_READY, tracker->now);
	}
	if (parent) {
		child->times.parent = parent->times.task.tid;
		child->times.task.comm = child->times.task.comm ?: parent->times.task.comm;
		child->in_system_call = parent->in_system_call;
		child->system_call = parent->system_call;
		child->system_call_number = parent->system_call_number;
		set_queue(tracker, child, parent->cpu);
	}
}

/* A thread that is not its process's leader takes over the leader's tid when it execs. */
static void on_exec(struct tracker *tracker, struct cpu *cpu, const struct sched_event *event)
{
	struct thread *before =
		event->other.tid != event->task.tid ? thread_find(tracker, event->other.tid) : NULL;

	if (before && cpu && cpu->thread == before) {
		cpu_end_stay(tracker, cpu, before,
			     &(struct work_interval){ .end = tracker->now,
						      .leave = LEAVE_EXITED,
						      .reason = TEXT("exec") });
		thread_end(tracker, before, tracker->now);
		switch_in(tracker, cpu, &event->task, event);
	} else {
		thread_meet(tracker, &event->task);
	}
}

/* A state dump is slow, so it is older than what events have told. */
static void on_state_dump(struct tracker *tracker, const struct sched_event *event)
{
	struct thread *thread =
		thread_meet(tracker, &(struct sched_task){ event->task.tid, event->task.pid,
							   PRIORITY_UNKNOWN });
	if (!thread)
		return;

	thread->times.task.comm = thread->times.task.comm ?: event->task.comm;
	if (thread->times.parent == ID_UNKNOWN)
		thread->times.parent = event->other.tid;
	if (thread->activity != ACTIVITY_UNKNOWN || thread->times.switches)
		return;
	if (event->leave == LEAVE_BLOCKED || event->leave == LEAVE_READY) {
		thread_become(tracker, thread,
			      event->leave == LEAVE_READY ? ACTIVITY_READY : ACTIVITY_BLOCKED,
			      tracker->now);
		thread->reason = event->name;
		if (event->leave == LEAVE_READY)
			set_queue(tracker, thread, event->number);
	}
}

static void on_system_call(struct tracker *tracker, struct cpu *cpu,
			   const struct sched_event *event)
{
	struct thread *thread = thread_meet(tracker, &event->task) ?: cpu ? cpu->thread : NULL;
	if (!thread)
		return;

	if (cpu)
		cpu_account(cpu, tracker->now);
	thread->in_system_call = event->kind == SCHED_SYSCALL_ENTRY;
	thread->system_call = event->name;
	thread->system_call_number = event->number;
	thread->last_seen = tracker->now;
}

static void on_interrupt(struct tracker *tracker, struct cpu *cpu, const struct sched_event *event)
{
	uint32_t vector = UINT32_C(1) << (uint32_t)event->number % SOFTIRQ_VECTORS;

	cpu_account(cpu, tracker->now);
	switch (event->kind) {
	case SCHED_IRQ_ENTRY:
		cpu->irq_depth = MIN(cpu->irq_depth + 1, (unsigned int)IRQ_NESTING);
		cpu->irqs[cpu->irq_depth - 1] = (struct active_irq){ event->number, event->name };
		break;
	case SCHED_IRQ_EXIT:
		for (unsigned int depth = cpu->irq_depth; depth--;)
			if (cpu->irqs[depth].number == event->number)
				cpu->irq_depth = depth;
		break;
	case SCHED_SOFTIRQ_RAISE:
		cpu->softirqs_raised |= vector;
		break;
	case SCHED_SOFTIRQ_ENTRY:
		cpu->softirqs_raised &= ~vector;
		cpu->softirqs_running = vector;
		break;
	default:
		cpu->softirqs_running &= ~vector;
	}
}

/* The stay is sure until the CPU's last event. */
static void lose_cpu(struct tracker *tracker, struct cpu *cpu)
{
	struct thread *thread = cpu->thread;

	if (cpu->tid != ID_UNKNOWN && cpu->last_event > cpu->since)
		cpu_end_stay(
			tracker, cpu, thread,
			&(struct work_interval){ .end = cpu->last_event, .reason = TEXT("lost") });
	if (thread)
		thread_lose_track(tracker, thread, cpu->last_event);
	cpu_start_stay(cpu, ID_UNKNOWN, NULL, tracker->now);
}

/* Any thread may have woken, run or slept among the lost events, unless it is seen elsewhere. */
static void lose_threads(struct tracker *tracker, int64_t sure_until)
{
	size_t kept = 0;

	vector_for_each(listed, &tracker->known) {
		struct thread *thread = *listed;
		bool is_running = thread->activity == ACTIVITY_RUNNING;

		thread->is_listed = thread_cpu(tracker, thread);
		if (thread->is_listed)
			tracker->known.items[kept++] = thread;
		else if (!thread->is_gone)
			thread_lose_track(tracker, thread, is_running ? thread->since : sure_until);
	}
	tracker->known.length = kept;
}

static void on_loss(struct tracker *tracker, struct cpu *lossy)
{
	vector_for_each(cpu, &tracker->cpus)
		if (cpu->is_seen && (!lossy || cpu == lossy))
			lose_cpu(tracker, cpu);
	lose_threads(tracker, lossy ? lossy->last_event : tracker->last_event);
}

/* These may come after a thread's last switch, and must not bring it back to life. */
static void on_note(struct tracker *tracker, const struct sched_event *event)
{
	struct thread *thread = thread_find(tracker, event->task.tid);
	if (event->kind != SCHED_FREE && !thread_find_latest(tracker, event->task.tid))
		thread = thread_meet(tracker, &event->task);
	if (!thread)
		return;

	thread_describe(thread, &event->task);
	if (event->kind == SCHED_MIGRATE)
		set_queue(tracker, thread, event->number);
	if (event->kind == SCHED_EXIT) {
		tracker->has_exits = thread->is_exiting = true;
		thread->last_seen = tracker->now;
	}
	if (event->kind == SCHED_FREE)
		end_unseen(tracker, thread);
}

void tracker_apply(struct tracker *tracker, const struct sched_event *event)
{
	struct cpu *cpu = cpu_meet(tracker, event->cpu);
	struct thread *just_left = cpu ? cpu->just_left : NULL;

	if (cpu)
		cpu->just_left = NULL;
	switch (event->kind) {
	case SCHED_SWITCH ... SCHED_SWITCH_IN:
		switch_apply(tracker, cpu, event);
		break;
	case SCHED_STACK:
		if (just_left && !just_left->is_gone && just_left->activity != ACTIVITY_RUNNING &&
		    (event->task.tid == ID_UNKNOWN || event->task.tid == just_left->times.task.tid))
			thread_set_stack(just_left, event);
		break;
	case SCHED_WAKEUP:
		on_wakeup(tracker, event);
		break;
	case SCHED_FORK:
		on_fork(tracker, event);
		break;
	case SCHED_EXEC:
		on_exec(tracker, cpu, event);
		break;
	case SCHED_EXIT:
	case SCHED_FREE:
	case SCHED_MIGRATE:
	case SCHED_DESCRIBE:
		on_note(tracker, event);
		break;
	case SCHED_STATE_DUMP:
		on_state_dump(tracker, event);
		break;
	case SCHED_SYSCALL_ENTRY:
	case SCHED_SYSCALL_EXIT:
		on_system_call(tracker, cpu, event);
		break;
	case SCHED_IRQ_ENTRY ... SCHED_SOFTIRQ_EXIT:
		if (cpu)
			on_interrupt(tracker, cpu, event);
		break;
	case SCHED_LOST:
		on_loss(tracker, cpu);
		break;
	}
	if (unlikely(tracker->lacks_a_cpu))
		lose_threads(tracker, tracker->now);
	/* By number, since the event may have moved the CPUs. */
	if (cpu)
		tracker->cpus.items[event->cpu].last_event = tracker->now;
	tracker->last_event = tracker->now;
}
