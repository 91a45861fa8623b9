#include "stages/open/blocks.h"

#include "stages/open/file.h"

/* Read beyond a block in the hope of holding the end of its last record. */
enum { OVERLAP = 4 * KIB };

/* Text from some offset on, which grows as far as the search for a record needs. */
struct window {
	const struct block_cutter *cutter;
	struct buffer *bytes;
	uint64_t offset;
	bool at_end;
	struct error *error;
};

static void window_extend(struct window *window, size_t length)
{
	const struct block_cutter *cutter = window->cutter;
	size_t before = window->bytes->length;

	if (cutter->file_end) {
		uint64_t from = window->offset + before;

		window->error = file_read_at(cutter->stream, from,
					     MIN(length, cutter->file_end - from), window->bytes);
	} else {
		stream_append_to(cutter->stream, length, window->bytes);
	}
	window->at_end = window->bytes->length - before < length;
}

/* The position after the first line feed at or after `from`, or SIZE_MAX. */
static size_t next_line(struct window *window, size_t from, size_t limit)
{
	for (;;) {
		struct text text = buffer_text(window->bytes);
		const char *found =
			from < text.length ? text_find_byte(text_after(text, from), '\n') : NULL;

		if (found)
			return (size_t)(found - text.bytes) + 1;
		if (window->at_end || text.length >= limit)
			return SIZE_MAX;
		from = MAX(from, text.length);
		window_extend(window, OVERLAP + text.length / 8);
	}
}

/* The first record that starts after the byte at `after` and before `limit`, or SIZE_MAX. */
static size_t find_record(struct window *window, size_t after, size_t limit)
{
	for (size_t start = next_line(window, after, limit), end; start < limit; start = end) {
		end = next_line(window, start, start + RECORD_LIMIT);
		if (end != SIZE_MAX && window->cutter->starts_record((struct text){
					       window->bytes->items + start, end - 1 - start }))
			return start;
	}
	return SIZE_MAX;
}

/* Ends the block at the first record after the byte at `last`. Returns that position. */
static size_t finish_block(struct window *window, size_t start, size_t last, struct block *block)
{
	size_t end = find_record(window, last, last + RECORD_LIMIT);

	if (end == SIZE_MAX && window->bytes->length >= last + RECORD_LIMIT) {
		window->error = error_graver(
			window->error,
			error_format(ERROR_UNREADABLE,
				     "a line or record is longer than the limit of %d MiB",
				     RECORD_LIMIT / MIB));
		end = start;
	} else if (end == SIZE_MAX) {
		end = window->bytes->length;
		if (window->cutter->file_end && !window->error)
			window->error = file_check_end(window->cutter->stream);
		block->is_cut = window->error || stream_has_failed(window->cutter->stream);
	}
	block->text = (struct text){ window->bytes->items + start, end - start };
	return end;
}

void block_cutter_init(struct block_cutter *cutter, struct stream *stream, size_t block_size,
		       bool (*starts_record)(struct text line))
{
	*cutter = (struct block_cutter){ stream, block_size, starts_record, stream->offset };
	if (!stream->ended && file_size(stream) > stream->offset)
		cutter->file_end = file_size(stream);
}

void block_cutter_deinit(struct block_cutter *cutter)
{
	vector_deinit(&cutter->carried);
}

static void claim_from_stream(struct block_cutter *cutter, struct buffer *storage,
			      struct block *block)
{
	struct stream *stream = cutter->stream;

	/* A small input lies whole in its stream already. */
	if (!block->index && stream->ended && stream_peek(stream, 1).length <= cutter->block_size) {
		block->text = stream_peek(stream, 1);
		block->is_cut = stream_has_failed(stream);
		stream_consume(stream, block->text.length);
		cutter->exhausted = true;
		return;
	}

	struct window window = { cutter, storage };
	buffer_append(storage, buffer_text(&cutter->carried));
	if (storage->length < cutter->block_size)
		window_extend(&window, cutter->block_size + OVERLAP - storage->length);

	size_t end = finish_block(&window, 0, cutter->block_size - 1, block);
	cutter->carried.length = 0;
	buffer_append(&cutter->carried, text_after(buffer_text(storage), end));
	cutter->exhausted = window.error || !cutter->carried.length;
	block->error = window.error;
}

bool block_cutter_claim(struct block_cutter *cutter, struct buffer *storage, struct block *ret)
{
	if (cutter->exhausted)
		return false;

	*ret = (struct block){ .index = cutter->claimed++, .text = TEXT("") };
	storage->length = 0;
	if (cutter->file_end)
		cutter->exhausted =
			cutter->start + cutter->claimed * cutter->block_size >= cutter->file_end;
	else
		claim_from_stream(cutter, storage, ret);
	return true;
}

void block_cutter_load(const struct block_cutter *cutter, struct buffer *storage,
		       struct block *block)
{
	if (!cutter->file_end)
		return;

	/*
	 * The byte before a later block says whether a line starts with it. More are read, since
	 * the kernel copies faster from the start of a cache line.
	 */
	size_t lead = block->index ? MIN(cutter->block_size, (size_t)CACHE_LINE) : 0;
	size_t size = lead + cutter->block_size;
	struct window window = { cutter, storage,
				 cutter->start + block->index * cutter->block_size - lead };

	window_extend(&window, size + OVERLAP);
	file_report_progress(cutter->stream, MIN(storage->length, cutter->block_size));

	size_t start = lead ? find_record(&window, lead - 1, size) : 0;
	if (start != SIZE_MAX)
		finish_block(&window, start, size - 1, block);
	block->error = window.error;
}
