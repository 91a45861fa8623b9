#include "stages/parse/windows_stacks.h"

/* The words of a piece's moment. Its time is its owner's. */
enum { PIECE_KIND, PIECE_LIST };

enum piece_kind { KERNEL_PIECE, USER_PIECE, THREAD_START };

struct timed_stack {
	int64_t time;
	struct joined_stack stack;
	bool has_kernel;
	bool has_user;
};

struct thread_stacks {
	struct time_queue pieces;
	size_t user_pieces;		 /* that are left among them */
	VECTOR(struct timed_stack) stay; /* the stacks up to the next with a user piece */
	size_t passed;
};

void stacks_deinit(struct stacks *stacks)
{
	vector_for_each(thread, &stacks->threads) {
		time_queue_deinit(&thread->pieces);
		vector_deinit(&thread->stay);
	}
	vector_deinit(&stacks->threads);
	id_map_deinit(&stacks->thread_ids);
}

static uint64_t thread_key(struct stack_owner owner)
{
	return pair_key(owner.tid ? 0 : owner.cpu, owner.tid);
}

static void add_moment(struct stacks *stacks, struct stack_owner owner, enum piece_kind kind,
		       uint32_t list)
{
	struct id_map_slot *slot = id_map_claim(&stacks->thread_ids, thread_key(owner));
	struct moment piece = { owner.time, { [PIECE_KIND] = kind, [PIECE_LIST] = list } };

	slot->id = slot->id ?: stacks->threads.length + 1;
	vector_extend_to(&stacks->threads, slot->id);

	struct thread_stacks *thread = &stacks->threads.items[slot->id - 1];
	time_queue_add(&thread->pieces, stacks->spill, &piece);
	thread->user_pieces += kind == USER_PIECE;
}

void stacks_add_piece(struct stacks *stacks, struct stack_owner owner, bool is_kernel,
		      uint32_t list)
{
	add_moment(stacks, owner, is_kernel ? KERNEL_PIECE : USER_PIECE, list);
}

void stacks_start_thread(struct stacks *stacks, struct stack_owner start)
{
	add_moment(stacks, start, THREAD_START, 0);
}

static void join_piece(const struct moment *piece, struct timed_stack *into)
{
	uint32_t list = piece->words[PIECE_LIST];

	if (piece->words[PIECE_KIND] == KERNEL_PIECE) {
		into->has_kernel = true;
		into->stack.kernel = into->stack.kernel ?: list;
	} else {
		into->has_user = true;
		into->stack.user = into->stack.user ?: list;
	}
}

static void read_stay(struct stacks *stacks, struct thread_stacks *thread)
{
	struct timed_stack *last = NULL;

	thread->stay.length = thread->passed = 0;
	for (const struct moment *piece; (piece = time_queue_peek(&thread->pieces));
	     time_queue_advance(&thread->pieces, stacks->spill)) {
		bool is_start = piece->words[PIECE_KIND] == THREAD_START;

		/* The stay of one of the kernel's own threads would be the whole recording. */
		if (last && (is_start || (last->time != piece->time &&
					  (last->has_user || !thread->user_pieces))))
			break;
		if (is_start)
			continue;
		if (!last || last->time != piece->time) {
			vector_push(&thread->stay, (struct timed_stack){ .time = piece->time });
			last = vector_last(&thread->stay);
		}
		join_piece(piece, last);
		thread->user_pieces -= piece->words[PIECE_KIND] == USER_PIECE;
	}

	/* An event without a kernel piece shows that the thread had left the kernel before it. */
	if (!last || !last->has_kernel)
		return;
	for (struct timed_stack *earlier = thread->stay.items; earlier < last; earlier++) {
		earlier->stack.user = last->stack.user;
		earlier->stack.is_user_shared = true;
	}
}

struct joined_stack stacks_find(struct stacks *stacks, struct stack_owner owner)
{
	uint32_t id = id_map_find(&stacks->thread_ids, thread_key(owner));

	for (struct thread_stacks *thread = id ? &stacks->threads.items[id - 1] : NULL; thread;
	     thread->passed++) {
		if (thread->passed == thread->stay.length)
			read_stay(stacks, thread);
		if (!thread->stay.length || thread->stay.items[thread->passed].time > owner.time)
			break;
		if (thread->stay.items[thread->passed].time == owner.time)
			return thread->stay.items[thread->passed].stack;
	}
	return (struct joined_stack){ 0 };
}
