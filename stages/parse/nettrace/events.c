/* The blocks that hold events. */
#include <inttypes.h>

#include "stages/base/utf16_text.h"
#include "stages/parse/nettrace/trace.h"
#include "stages/parse/ticks.h"

/* In a packed block, a field that an event leaves out keeps its value from the event before. */
struct event {
	uint32_t type;
	uint32_t sequence_number;
	uint64_t writer; /* the thread that wrote it; for a sample, the sampler */
	uint64_t thread;
	uint32_t stack;
	uint64_t ticks;
	uint64_t payload_size;
	struct cursor payload;
};

enum { GUID_SIZE = 16 };

static inline void take_packed(const struct trace *trace, struct cursor *block, struct event *event)
{
	enum {
		HAS_TYPE = 0x01,
		HAS_WRITER = 0x02,
		HAS_THREAD = 0x04,
		HAS_STACK = 0x08,
		HAS_ACTIVITY = 0x10,
		HAS_RELATED_ACTIVITY = 0x20,
		HAS_PAYLOAD_SIZE = 0x80,
	};
	uint8_t flags = cursor_u8(block);

	if (flags & HAS_TYPE)
		event->type = cursor_varint(block);
	event->sequence_number++;
	if (flags & HAS_WRITER) {
		event->sequence_number += cursor_varint(block);
		event->writer = cursor_varint(block);
		cursor_varint(block); /* the writer's CPU */
	}
	if (flags & HAS_THREAD)
		event->thread = cursor_varint(block);
	if (flags & HAS_STACK)
		event->stack = cursor_varint(block);
	event->ticks += cursor_varint(block);
	if (flags & HAS_ACTIVITY && trace->is_version_6)
		cursor_varint(block);
	else if (flags & HAS_ACTIVITY)
		cursor_bytes(block, GUID_SIZE);
	if (flags & HAS_RELATED_ACTIVITY && !trace->is_version_6)
		cursor_bytes(block, GUID_SIZE);
	if (flags & HAS_PAYLOAD_SIZE)
		event->payload_size = cursor_varint(block);
	event->payload = cursor_part(block, event->payload_size);
}

static inline void take_plain(const struct trace *trace, struct cursor *block, struct event *event)
{
	cursor_bytes(block, 4); /* its size, which the fields give too */
	event->type = cursor_little_endian(block, 4) & INT32_MAX;
	event->sequence_number = cursor_little_endian(block, 4);
	event->thread = cursor_little_endian(block, 8);
	event->writer = cursor_little_endian(block, 8);
	cursor_bytes(block, 4); /* the writer's CPU */
	event->stack = cursor_little_endian(block, 4);
	event->ticks = cursor_little_endian(block, 8);
	cursor_bytes(block, trace->is_version_6 ? 4 : 2 * GUID_SIZE); /* labels, or activities */
	event->payload = cursor_part(block, cursor_little_endian(block, 4));
	if (!trace->is_version_6)
		cursor_bytes(block, MIN(-cursor_offset(block) % 4, block->rest.length));
}

/* Returns whether the events are packed. */
static bool take_block_header(struct cursor *block)
{
	uint64_t size = cursor_little_endian(block, 2), flags = cursor_little_endian(block, 2);

	cursor_bytes(block, size - 4);
	return flags & 1;
}

static inline bool take_event(const struct trace *trace, struct cursor *block, bool is_packed,
			      struct event *event)
{
	if (!block->rest.length)
		return false;
	if (is_packed)
		take_packed(trace, block, event);
	else
		take_plain(trace, block, event);
	return !block->fault;
}

void trace_read_type_events(struct trace *trace, struct cursor *block)
{
	bool is_packed = take_block_header(block);

	for (struct event event = { 0 }; take_event(trace, block, is_packed, &event);) {
		trace_read_type_payload(trace, &event.payload);
		if (event.payload.fault)
			cursor_fail(block,
				    "the event type before this is too short for its fields");
	}
}

/* The index in samples.threads. Only version 6 describes threads beforehand. */
static inline uint32_t thread_of(struct trace *trace, struct event *event)
{
	uint32_t id = id_map_find(&trace->thread_ids, event->thread);
	if (likely(id))
		return id - 1;

	if (trace->is_version_6) {
		cursor_fail(&event->payload, "an event is of a thread that was not described");
		return 0;
	}
	return trace_add_thread(
		trace, event->thread,
		(struct sampled_thread){ .pid = trace->pid, .tid = (int64_t)event->thread });
}

/* The id in samples.stacks. */
static uint32_t stack_of(struct trace *trace, struct event *event)
{
	uint32_t id = id_map_find(&trace->stack_ids, event->stack);
	if (!id) {
		if (event->stack)
			cursor_fail(&event->payload, "a sample has a stack that was not defined");
		return 0;
	}

	struct recent_stack *stack = &trace->stacks.items[id - 1];
	if (!stack->interned)
		stack->interned = address_lists_add(
			&trace->samples.stacks,
			(struct text){ trace->stack_bytes.items + stack->start, stack->length },
			trace->pointer_size);
	return stack->interned;
}

static void read_sample(struct trace *trace, struct event *event)
{
	enum { IN_MANAGED_CODE = 2 };
	uint32_t thread = thread_of(trace, event), stack = stack_of(trace, event);
	bool is_managed = cursor_little_endian(&event->payload, 4) == IN_MANAGED_CODE;

	if (likely(!event->payload.fault))
		samples_add(&trace->samples, thread, stack, is_managed,
			    ticks_to_ns(event->ticks, trace->ticks_per_second));
}

static void read_process_info(struct trace *trace, struct cursor *payload)
{
	AUTO_VECTOR struct buffer command = { 0 };

	utf16_append_as_utf8(&command, cursor_utf16(payload));

	struct text rest = buffer_text(&command);
	bool is_quoted = text_strip_prefix(&rest, TEXT("\""));
	struct text program = dotnet_short_name(text_take_until(&rest, is_quoted ? '"' : ' '));

	trace->program = catalog_add_name(sink_catalog(trace->sink), program);
}

static void read_code_event(struct trace *trace, struct dotnet_event type, struct event *event)
{
	uint32_t thread = thread_of(trace, event);

	trace->has_rundown |= type.subject == DOTNET_METHOD && type.validity == HOLDS_AROUND;
	if (event->payload.fault)
		return;
	dotnet_code_add(&trace->code, trace->sink, type, trace->samples.threads.items[thread].pid,
			ticks_to_ns(event->ticks, trace->ticks_per_second), &event->payload);
	if (type.subject == DOTNET_METHOD && type.validity == HOLDS_UNTIL && !event->payload.fault)
		samples_unload(&trace->samples, vector_last(&trace->code.addresses.facts));
}

static void report(struct trace *trace, const char *fault, uint64_t offset)
{
	sink_malformed(trace->sink, 0, "byte %" PRIu64 ": %s", offset, fault);
}

/* It takes copies, so that the caller's event can stay in registers. */
static NOINLINE void read_other(struct trace *trace, const struct event_type *type, uint64_t thread,
				uint64_t ticks, struct text payload, uint64_t offset)
{
	struct event event = { .thread = thread,
			       .ticks = ticks,
			       .payload = cursor_over(payload, offset) };

	if (!type)
		cursor_fail(&event.payload, "an event is of a type that was not defined");
	else if (type->use == EVENT_PROCESS_INFO)
		read_process_info(trace, &event.payload);
	else if (type->code.subject != DOTNET_NOTHING)
		read_code_event(trace, type->code, &event);

	if (event.payload.fault)
		report(trace, event.payload.fault, event.payload.fault_offset);
	else
		sink_filtered(trace->sink, 1);
}

static const struct event_type *type_of(const struct trace *trace, uint32_t number)
{
	uint32_t id = id_map_find(&trace->type_ids, number);

	return id ? &trace->types.items[id - 1] : NULL;
}

FLATTEN void trace_read_events(struct trace *trace, struct cursor *block)
{
	bool is_packed = take_block_header(block);
	struct cursor rest = *block;
	const struct event_type *type = NULL;
	uint32_t *latest = NULL, type_number = 0;
	uint64_t writer = 0;

	for (struct event event = { 0 }; take_event(trace, &rest, is_packed, &event);) {
		if (!latest || event.writer != writer)
			latest = trace_sequence_number(trace, writer = event.writer);
		if (!type || event.type != type_number)
			type = type_of(trace, type_number = event.type);

		bool follows_loss = *latest + 1 != event.sequence_number &&
				    trace_skip_to(trace, latest, event.sequence_number - 1);
		*latest = event.sequence_number;

		if (!type || type->use != EVENT_SAMPLE) {
			read_other(trace, type, event.thread, event.ticks, event.payload.rest,
				   cursor_offset(&event.payload));
			continue;
		}
		if (unlikely(follows_loss))
			samples_break_off(&trace->samples);
		read_sample(trace, &event);
		if (unlikely(event.payload.fault))
			report(trace, event.payload.fault, event.payload.fault_offset);
	}
	*block = rest;
}
