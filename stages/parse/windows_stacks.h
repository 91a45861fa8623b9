/*
 * Finds the stack of an event. Windows logs it apart, under the event's time and thread, and in
 * two pieces: the kernel's frames at once, and the user's when the thread leaves the kernel. One
 * user piece then serves all events of that stay in the kernel, and bears the time of the last.
 *
 * Add everything, and then ask in the order of time.
 */
#pragma once

#include "stages/base/id_map.h"
#include "stages/parse/time_queue.h"

/* What a piece belongs to. */
struct stack_owner {
	int64_t time;
	uint32_t tid;
	uint32_t cpu; /* tells the idle threads apart */
};

/* The caller's ids for lists of frames, or 0. */
struct joined_stack {
	uint32_t kernel;
	uint32_t user;
	bool is_user_shared; /* with a later event */
};

/* Set the spill, and zero the rest. */
struct stacks {
	struct spill *spill;
	VECTOR(struct thread_stacks) threads;
	struct id_map thread_ids;
};

void stacks_deinit(struct stacks *stacks);

/* A piece is the kernel's if its outermost frame is: one piece may hold both halves. */
void stacks_add_piece(struct stacks *stacks, struct stack_owner owner, bool is_kernel,
		      uint32_t list);

/* Keeps the pieces of a thread from those of an earlier one with its tid. */
void stacks_start_thread(struct stacks *stacks, struct stack_owner start);

struct joined_stack stacks_find(struct stacks *stacks, struct stack_owner owner);
