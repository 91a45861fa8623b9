#include "stages/parse/etl/event.h"

/* The third byte of a header; each kind has one for 4-byte and one for 8-byte pointers. */
enum {
	SYSTEM_32 = 0x01,
	SYSTEM_64 = 0x02,
	COMPACT_32 = 0x03,
	COMPACT_64 = 0x04,
	PERFINFO_32 = 0x10,
	PERFINFO_64 = 0x11,
	MANIFEST_32 = 0x12,
	MANIFEST_64 = 0x13,
};

enum { ALIGNMENT = 8 };

static void take_kernel_header(struct event *event, struct cursor *rest, uint64_t start,
			       uint8_t kind)
{
	bool has_thread = kind < PERFINFO_32, has_times = kind < COMPACT_32;
	size_t extra_words = (start >> 15 & 1) + (start >> 8 & 7); /* counters, and the like */

	event->source = FROM_KERNEL;
	event->id = start >> 48;
	event->version = start & 0xff;
	cursor_bytes(rest, has_thread ? 16 : 8);
	event->ticks = cursor_little_endian(rest, 8);
	cursor_bytes(rest, 8 * (has_times + extra_words));
}

static void take_manifest_header(struct event *event, struct cursor *rest, uint64_t start)
{
	event->source = FROM_MANIFEST;
	cursor_bytes(rest, 12);
	event->pid = cursor_little_endian(rest, 4);
	event->ticks = cursor_little_endian(rest, 8);
	event->provider = cursor_bytes(rest, 16);
	event->id = cursor_little_endian(rest, 2);
	cursor_bytes(rest, 38);

	/* Items such as a stack: two words, a flag for one more item, and the data's size. */
	for (bool has_item = start >> 32 & 1; has_item;) {
		uint64_t item = cursor_little_endian(rest, 8);

		has_item = item >> 32 & 1;
		cursor_bytes(rest, roundup(item >> 48, ALIGNMENT));
	}
}

FLATTEN bool event_take(struct cursor *buffer, struct event *ret)
{
	struct cursor ahead = *buffer;
	if (!ahead.rest.length || text_starts_with(ahead.rest, TEXT("\xff\xff\xff\xff")))
		return false;

	uint64_t start = cursor_little_endian(&ahead, 8);
	uint8_t kind = (start >> 24 & 0xc0) == 0xc0 ? start >> 16 : 0;
	bool is_kernel = (kind >= SYSTEM_32 && kind <= COMPACT_64) || kind == PERFINFO_32 ||
			 kind == PERFINFO_64;
	size_t size = (uint16_t)(is_kernel ? start >> 32 : start);

	if (unlikely(size < sizeof(start) || size > buffer->rest.length)) {
		cursor_fail(buffer, "an event has an impossible size");
		return false;
	}

	struct cursor payload = cursor_part(buffer, size);
	cursor_bytes(buffer, MIN(-size % ALIGNMENT, buffer->rest.length));

	ret->source = FROM_ELSEWHERE;
	ret->pointer_size = kind == SYSTEM_64 || kind == COMPACT_64 || kind == PERFINFO_64 ? 8 : 4;
	if (is_kernel)
		take_kernel_header(ret, &payload, start, kind);
	else if (kind == MANIFEST_32 || kind == MANIFEST_64)
		take_manifest_header(ret, &payload, start);
	ret->payload = payload;
	return true;
}
