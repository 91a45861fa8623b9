#include "stages/parse/time_queue.h"

#include "stages/base/sort.h"

enum { PAGE_SIZE = 16 * KIB };

struct time_queue_run {
	struct moment first; /* of those left */
	size_t start;	     /* of the others: in `packed`, the spill or `page` */
	size_t end;
	bool is_in_spill;
	char *page; /* once it is read back */
};

void time_queue_deinit(struct time_queue *queue)
{
	vector_for_each(run, &queue->runs)
		free(run->page);
	vector_deinit(&queue->packed);
	vector_deinit(&queue->runs);
	vector_deinit(&queue->spilled);
	vector_deinit(&queue->heap);
	free(queue->starts);
}

static inline char *put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

/* Unchecked, since put_varint() wrote it. */
static inline uint64_t take_varint(const char **at)
{
	uint64_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		uint8_t byte = (uint8_t) * (*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

static inline void append(struct time_queue *queue, const struct moment *moment)
{
	enum { LONGEST_VARINT = 10 };
	struct buffer *packed = &queue->packed;

	if (unlikely(!queue->runs.length || moment->time < queue->latest.time)) {
		vector_push(&queue->runs,
			    (struct time_queue_run){ *moment, packed->length, packed->length });
	} else {
		vector_reserve(packed, packed->length + (1 + MOMENT_WORDS) * LONGEST_VARINT);
		char *at = put_varint(packed->items + packed->length,
				      (uint64_t)(moment->time - queue->latest.time));

#pragma GCC unroll 4
		for (size_t i = 0; i < MOMENT_WORDS; i++)
			at = put_varint(at, moment->words[i] ^ queue->latest.words[i]);
		vector_last(&queue->runs)->end = packed->length = (size_t)(at - packed->items);
	}
	queue->latest = *moment;
}

static size_t bytes_held(const struct time_queue *queue)
{
	return queue->packed.length + queue->runs.length * sizeof(struct time_queue_run);
}

/* As one run, since what is known of each run stays in memory. */
static NOINLINE void spill_page(struct time_queue *queue, struct spill *spill)
{
	SCOPED(time_queue_deinit) struct time_queue held = { queue->packed, .runs = queue->runs };
	SCOPED(time_queue_deinit) struct time_queue merged = { 0 };

	*queue = (struct time_queue){ .spilled = queue->spilled };
	for (const struct moment *moment; (moment = time_queue_peek(&held));
	     time_queue_advance(&held, spill))
		append(&merged, moment);
	vector_for_each(run, &merged.runs)
		vector_push(&queue->spilled,
			    (struct time_queue_run){ run->first, spill->file.size,
						     spill->file.size + run->end, true });
	spill->error = spill->error ?: disk_file_append(&spill->file, buffer_text(&merged.packed));
}

FLATTEN void time_queue_add(struct time_queue *queue, struct spill *spill,
			    const struct moment *moment)
{
	size_t before = bytes_held(queue);

	append(queue, moment);
	spill->allowance -= MIN(spill->allowance, bytes_held(queue) - before);
	if (unlikely(!spill->allowance && bytes_held(queue) >= PAGE_SIZE))
		spill_page(queue, spill);
}

static uint64_t key_of(int64_t time)
{
	return (uint64_t)time + INT64_MAX;
}

static inline bool is_run_due(const struct time_queue *queue)
{
	return queue->begun < queue->runs.length &&
	       (!queue->heap.length ||
		queue->starts[queue->begun].key <= key_of(queue->heap.items[0].time));
}

static NOINLINE void begin_runs(struct time_queue *queue)
{
	while (is_run_due(queue)) {
		size_t run = queue->starts[queue->begun++].payload;

		time_heap_add(&queue->heap,
			      (struct timed_source){ queue->runs.items[run].first.time, run });
	}
}

static NOINLINE void start_reading(struct time_queue *queue)
{
	vector_move_all(&queue->spilled, &queue->runs);
	vector_move_all(&queue->runs, &queue->spilled);
	queue->starts = NEW_ARRAY(struct keyed, queue->runs.length + 1);
	for (size_t i = 0; i < queue->runs.length; i++)
		queue->starts[i] = (struct keyed){ key_of(queue->runs.items[i].first.time), i };
	sort_by_key(queue->starts, queue->runs.length);
	begin_runs(queue);
}

const struct moment *time_queue_peek(struct time_queue *queue)
{
	if (unlikely(!queue->starts))
		start_reading(queue);
	return queue->heap.length ? &queue->runs.items[queue->heap.items[0].source].first : NULL;
}

static NOINLINE void read_back(struct time_queue_run *run, struct spill *spill)
{
	struct buffer page = { 0 };
	size_t length = run->end - run->start;

	if (disk_file_read(&spill->file, run->start, length, &page).length < length &&
	    !spill->error)
		spill->error = error_format(ERROR_UNREADABLE, "cannot read a temporary file");
	/* After a failed write, the pages are not where they were expected. */
	*run = (struct time_queue_run){ run->first, 0, spill->error ? 0 : length,
					.page = page.items };
}

void time_queue_advance(struct time_queue *queue, struct spill *spill)
{
	struct time_queue_run *run = &queue->runs.items[queue->heap.items[0].source];

	if (unlikely(run->is_in_spill))
		read_back(run, spill);

	bool has_more = run->start < run->end;
	if (has_more) {
		const char *bytes = run->page ?: queue->packed.items, *at = bytes + run->start;

		run->first.time += (int64_t)take_varint(&at);
#pragma GCC unroll 4
		for (size_t i = 0; i < MOMENT_WORDS; i++)
			run->first.words[i] ^= take_varint(&at);
		run->start = (size_t)(at - bytes);
	} else {
		free(run->page);
		run->page = NULL;
	}
	time_heap_advance(&queue->heap, has_more, run->first.time);
	if (is_run_due(queue))
		begin_runs(queue);
}
