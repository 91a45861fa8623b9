/*
 * Remembers whole headers. With a fixed period, as a clock has, those of one thread differ only in
 * their microseconds for a second. Such a header is compared and not parsed.
 *
 * A zeroed memo is empty. Threads: one for each worker.
 */
#pragma once

#include "stages/parse/perf_script/record.h"

typedef uint64_t header_piece __attribute__((vector_size(16)));

enum { HEADER_PIECES = 5, LONGEST_REMEMBERED = HEADER_PIECES * sizeof(header_piece), MICROS = 6 };

struct header_memo {
	struct remembered_header {
		size_t length;
		size_t micros_end;
		header_piece pieces[HEADER_PIECES];
		header_piece compared[HEADER_PIECES]; /* a mask */
		struct perf_record record;	      /* at the start of its second */
	} slots[64];
	int64_t last_period;
};

/* The last pieces overlap, so that the length takes no branch. */
static inline header_piece header_piece_at(struct text line, size_t index)
{
	header_piece piece;

	memcpy(&piece, line.bytes + MIN(index * sizeof(piece), line.length - sizeof(piece)),
	       sizeof(piece));
	return piece;
}

/* NULL for a line that is too short or too long. The first piece holds most of the thread. */
static inline struct remembered_header *header_memo_slot(struct header_memo *memo, struct text line)
{
	if (line.length < sizeof(header_piece) || line.length > LONGEST_REMEMBERED)
		return NULL;

	header_piece first = header_piece_at(line, 0);
	return &memo->slots[(hash_integer(first[0] + 31 * first[1]) >> 32) %
			    ARRAY_LENGTH(memo->slots)];
}

static inline bool header_memo_find(struct header_memo *memo, struct text line,
				    struct perf_record *ret)
{
	const struct remembered_header *slot = header_memo_slot(memo, line);
	if (!slot || slot->length != line.length)
		return false;

	header_piece differing = { 0 };
	uint64_t micros;
#pragma GCC unroll HEADER_PIECES
	for (size_t i = 0; i < HEADER_PIECES; i++)
		differing |= (header_piece_at(line, i) ^ slot->pieces[i]) & slot->compared[i];
	if (differing[0] | differing[1] ||
	    perf_read_digits_before(line.bytes, line.bytes + slot->micros_end, &micros) != MICROS)
		return false;
	*ret = slot->record;
	ret->sample.time += (int64_t)micros * 1000;
	return true;
}

/* For a line that was just parsed into `record`, and whose time stamp ends at `colon`. */
static inline void header_memo_offer(struct header_memo *memo, struct text line, const char *colon,
				     const struct perf_record *record)
{
	struct remembered_header *slot = header_memo_slot(memo, line);
	bool has_same_period = record->event.period == memo->last_period;
	uint64_t micros;
	char mask[LONGEST_REMEMBERED];

	memo->last_period = record->event.period;
	if (!slot || !has_same_period || record->event.is_side_band ||
	    text_trim_end(record->event.payload).length || record->sample.time == TIME_UNKNOWN ||
	    perf_read_digits_before(line.bytes, colon, &micros) != MICROS)
		return;

	slot->length = line.length;
	slot->micros_end = (size_t)(colon - line.bytes);
	memset(mask, 0xff, sizeof(mask));
	memset(mask + slot->micros_end - MICROS, 0, MICROS);
	for (size_t i = 0; i < HEADER_PIECES; i++) {
		slot->pieces[i] = header_piece_at(line, i);
		slot->compared[i] = header_piece_at((struct text){ mask, line.length }, i);
	}
	slot->record = *record;
	slot->record.sample.time -= (int64_t)micros * 1000;
	slot->record.event.name = slot->record.event.payload = TEXT("");
}
