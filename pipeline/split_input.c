#include "pipeline/split_input.h"

#include "pipeline/threads.h"
#include "stages/base/scan.h"

/* A block and what is made of it should stay in a core's own cache. */
enum { DEFAULT_BLOCK_SIZE = 256 * KIB, LOOK_AHEAD_PER_WORKER = 8 };

struct pending_notes {
	struct block_notes notes;
	bool is_ready;
};

struct split_input {
	void *dialect;

	uv_mutex_t cutter_lock; /* taken before `order_lock` */
	struct block_cutter cutter;

	uv_mutex_t order_lock;
	uv_cond_t advanced;
	uint64_t applied; /* blocks */
	uint64_t lines;	  /* in them */
	bool is_applying;
	size_t look_ahead;
	struct pending_notes pending[]; /* a ring, by block index */
};

void block_parser_deinit(struct block_parser *parser)
{
	vector_deinit(&parser->storage);
	vector_deinit(&parser->line_starts);
	reader_memories_deinit(parser->scratch);
}

static bool is_any_line(struct text line)
{
	return true;
}

struct split_input *split_input_create(struct sink *sink, struct text head)
{
	const struct line_reader *reader = sink->input->format->lines;
	size_t look_ahead = (size_t)LOOK_AHEAD_PER_WORKER * sink->job->cpus;
	struct split_input *split =
		memory_zeroed(1, sizeof(*split) + look_ahead * sizeof(split->pending[0]));

	split->dialect = reader->read_head ? reader->read_head(head, sink) : NULL;
	split->look_ahead = look_ahead;
	block_cutter_init(&split->cutter, sink->input->stream,
			  sink->job->options->block_size ?: DEFAULT_BLOCK_SIZE,
			  reader->starts_record ?: is_any_line);
	mutex_init(&split->cutter_lock);
	mutex_init(&split->order_lock);
	condition_init(&split->advanced);
	return split;
}

void split_input_destroy(struct split_input *split)
{
	if (!split)
		return;
	for (size_t i = 0; i < split->look_ahead; i++)
		block_notes_deinit(&split->pending[i].notes);
	free(split->dialect);
	block_cutter_deinit(&split->cutter);
	uv_mutex_destroy(&split->cutter_lock);
	uv_mutex_destroy(&split->order_lock);
	uv_cond_destroy(&split->advanced);
	free(split);
}

bool split_input_is_large(const struct split_input *split)
{
	struct stream *stream = split->cutter.stream;

	return !stream->ended || stream_peek(stream, 1).length > split->cutter.block_size;
}

static bool claim(struct split_input *split, struct buffer *storage, struct block *ret)
{
	uv_mutex_lock(&split->cutter_lock);
	uv_mutex_lock(&split->order_lock);
	while (!split->cutter.exhausted &&
	       split->cutter.claimed >= split->applied + split->look_ahead)
		uv_cond_wait(&split->advanced, &split->order_lock);
	uv_mutex_unlock(&split->order_lock);

	bool claimed = block_cutter_claim(&split->cutter, storage, ret);
	uv_mutex_unlock(&split->cutter_lock);
	return claimed;
}

/* One worker at a time applies notes, outside the lock, so that the others go on parsing. */
static void complete(struct split_input *split, struct sink *sink, uint64_t index)
{
	uv_mutex_lock(&split->order_lock);
	struct pending_notes *slot = &split->pending[index % split->look_ahead], *next;
	struct block_notes emptied = slot->notes;

	*slot = (struct pending_notes){ sink->notes, true };
	sink->notes = emptied;

	while (!split->is_applying &&
	       (next = &split->pending[split->applied % split->look_ahead])->is_ready) {
		split->is_applying = true;
		uv_mutex_unlock(&split->order_lock);
		uint64_t lines = next->notes.lines;
		sink_apply_notes(sink, &next->notes, split->lines);
		uv_mutex_lock(&split->order_lock);

		split->lines += lines;
		split->applied++;
		next->is_ready = split->is_applying = false;
		uv_cond_broadcast(&split->advanced);
	}
	uv_mutex_unlock(&split->order_lock);
}

static void parse(struct block_parser *parser, struct sink *sink, const struct block *block)
{
	const struct format *format = sink->input->format;
	struct reader_memory *scratch = &parser->scratch[format_index(format)];

	if (!scratch->memory && format->lines->create_scratch)
		*scratch = (struct reader_memory){ format->lines->create_scratch(),
						   format->lines->destroy_scratch };
	scanner_best()->split(block->text, '\n', &parser->line_starts);

	struct lines lines = {
		.bytes = block->text.bytes,
		.starts = parser->line_starts.items,
		.count = parser->line_starts.length - 1,
		.is_unterminated = !text_ends_with(block->text, TEXT("\n")),
		.is_cut = block->is_cut,
	};
	sink->notes.lines = lines.count;
	format->lines->read_block(scratch->memory, sink->input->split->dialect, &lines, sink);
}

void split_input_work(struct block_parser *parser, struct sink *sink)
{
	struct split_input *split = sink->input->split;
	struct block block;

	while (claim(split, &parser->storage, &block)) {
		block_cutter_load(&split->cutter, &parser->storage, &block);
		if (block.text.length)
			parse(parser, sink, &block);
		complete(split, sink, block.index);
		if (block.error) {
			uv_mutex_lock(&split->cutter_lock);
			split->cutter.exhausted = true;
			uv_mutex_unlock(&split->cutter_lock);
			sink_fail(sink, block.error);
		}
	}
}
