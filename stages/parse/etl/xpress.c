#include "stages/parse/etl/xpress.h"

#include "stages/base/cursor.h"

/* Bytes are copied in chunks, which may overshoot into this much spare room. */
enum { CHUNK = 32, NO_NIBBLE = -1 };

struct decoder {
	struct cursor in;
	int nibble; /* two lengths share a byte */
	char *start;
	char *at;
	char *end;
};

static inline uint64_t take_long_length(struct decoder *decoder)
{
	int nibble = decoder->nibble;

	decoder->nibble = NO_NIBBLE;
	if (nibble == NO_NIBBLE) {
		uint8_t both = cursor_u8(&decoder->in);

		nibble = both & 15;
		decoder->nibble = both >> 4;
	}
	if (nibble < 15)
		return 7 + nibble;

	uint8_t byte = cursor_u8(&decoder->in);
	if (byte < 255)
		return 7 + 15 + byte;
	return cursor_little_endian(&decoder->in, 2) ?: cursor_little_endian(&decoder->in, 4);
}

static inline bool copy_match(struct decoder *decoder)
{
	size_t match = cursor_little_endian(&decoder->in, 2), distance = (match >> 3) + 1;
	uint64_t length = 3 + ((match & 7) == 7 ? take_long_length(decoder) : match & 7);
	char *to = decoder->at;

	if (unlikely(decoder->in.fault || distance > (size_t)(to - decoder->start) ||
		     length > (size_t)(decoder->end - to)))
		return false;

	decoder->at += length;
	if (distance >= CHUNK) {
		for (; to < decoder->at; to += CHUNK)
			memcpy(to, to - distance, CHUNK);
	} else if (distance >= sizeof(uint64_t)) {
		for (; to < decoder->at; to += sizeof(uint64_t))
			memcpy(to, to - distance, sizeof(uint64_t));
	} else {
		/* The source overlaps the target, and so repeats. */
		for (; to < decoder->at; to++)
			*to = *(to - distance);
	}
	return true;
}

/* `count` is at most CHUNK. The input may end before them. */
static inline bool copy_literals(struct decoder *decoder, size_t count)
{
	struct text rest = decoder->in.rest;

	count = MIN(count, rest.length);
	if (unlikely(count > (size_t)(decoder->end - decoder->at)))
		return false;
	if (likely(rest.length >= CHUNK))
		memcpy(decoder->at, rest.bytes, CHUNK);
	else
		memcpy(decoder->at, rest.bytes, count);
	decoder->at += count;
	decoder->in.rest = text_after(rest, count);
	return true;
}

/* 32 items, after a word with a bit for each, from the top: 0 is a literal and 1 a match. */
static inline bool expand_group(struct decoder *decoder)
{
	/* A further bit marks the end. */
	const uint64_t end_mark = UINT64_C(1) << 63;
	uint64_t flags = cursor_little_endian(&decoder->in, 4) << 32 | end_mark >> 32;

	for (;; flags <<= 1) {
		int literals = __builtin_clzll(flags);

		flags <<= literals;
		if (!copy_literals(decoder, literals))
			return false;
		if (flags == end_mark || !decoder->in.rest.length)
			return true;
		if (!copy_match(decoder))
			return false;
	}
}

bool xpress_expand(struct text packed, size_t size, struct buffer *out)
{
	vector_reserve(out, size + CHUNK);

	struct decoder decoder = { cursor_over(packed, 0), NO_NIBBLE, out->items, out->items,
				   out->items + size };
	bool is_sound = true;

	while (is_sound && decoder.in.rest.length)
		is_sound = expand_group(&decoder);
	out->length = (size_t)(decoder.at - decoder.start);
	return is_sound && out->length == size;
}
