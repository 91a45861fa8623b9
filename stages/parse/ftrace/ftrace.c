/* The text of ftrace, atrace and `trace-cmd report`: a line for each event, and stack traces. */
#include "stages/parse/format.h"
#include "stages/parse/ftrace/syntax.h"
#include "stages/parse/linux_sched/payload.h"
#include "stages/parse/memo.h"
#include "stages/parse/native_names.h"

enum { KNOWN_EVENT_BITS = 10, LONGEST_KNOWN_EVENT = 48 };

struct known_event {
	char name[LONGEST_KNOWN_EVENT];
	uint32_t length;
	struct tracepoint tracepoint;
};

struct scratch {
	struct memo frame_lines;
	struct name_cache names;
	struct known_event events[1 << KNOWN_EVENT_BITS];
	id_vector frames;
};

struct parser {
	struct scratch *scratch;
	struct payload_reader payloads;
	const struct lines *lines;
	struct sink *sink;
};

/* A line that could be either is a frame where it follows a stack's header. */
static bool starts_record(struct text line)
{
	struct ftrace_header header;

	return !ftrace_is_frame(line) && ftrace_parse_header(line, &header);
}

/* perf script can print such a line too, but with an event like `sched:sched_switch` or a period.
 */
static bool is_surely_ftrace(struct text line)
{
	struct ftrace_header header;

	if (!ftrace_parse_header(line, &header))
		return false;
	if (!header.event.length || is_digit(header.event.bytes[0]))
		return false;
	return text_starts_with(header.rest, TEXT(": ")) ||
	       text_starts_with(header.rest, TEXT("(")) || text_starts_with(header.rest, TEXT(" "));
}

static enum confidence detect(struct text head)
{
	enum { LINES_TRIED = 50 };
	size_t tried = 0;

	for (struct text rest = head; rest.length && tried < LINES_TRIED;) {
		struct text line = text_take_until(&rest, '\n');

		if (text_find_byte(line, '\0'))
			break;
		if (text_starts_with(line, TEXT("# tracer: ")) || is_surely_ftrace(line))
			return FORMAT_SURE;
		tried += !ftrace_is_remark(line) && !ftrace_is_frame(line);
	}
	return text_starts_with(head, TEXT("cpus=")) && !tried ? FORMAT_MAYBE : FORMAT_NO;
}

static void *read_head(struct text head, struct sink *sink)
{
	struct payload_dialect *dialect = NEW(struct payload_dialect);
	bool has_origin = false;

	for (struct text rest = head_whole_lines(head); rest.length;) {
		struct ftrace_header header;

		if (!ftrace_parse_header(text_take_until(&rest, '\n'), &header) ||
		    header.time == TIME_UNKNOWN)
			continue;
		if (!has_origin)
			sink_set_time_origin(sink, header.time);
		has_origin = true;
		if (text_is(header.event, "sched_switch") &&
		    text_strip_prefix(&header.rest, TEXT(":")))
			payload_learn_dialect(dialect, header.rest);
	}
	return dialect;
}

static void *create_scratch(void)
{
	return NEW_ALIGNED(struct scratch);
}

static void destroy_scratch(void *scratch)
{
	vector_deinit(&((struct scratch *)scratch)->frames);
	free(scratch);
}

static inline struct tracepoint find_tracepoint(const struct parser *parser, struct text name)
{
	if (unlikely(name.length > LONGEST_KNOWN_EVENT))
		return tracepoint_of_type(TRACEPOINT_OTHER, 0);

	struct known_event *known =
		&parser->scratch
			 ->events[XXH3_64bits(name.bytes, name.length) >> (64 - KNOWN_EVENT_BITS)];

	if (unlikely(!text_equal(name, (struct text){ known->name, known->length }))) {
		memcpy(known->name, name.bytes, name.length);
		known->length = (uint32_t)name.length;
		known->tracepoint = tracepoint_named(parser->payloads.catalog, name);
	}
	return known->tracepoint;
}

/* The kernel prints system calls as `sys_read(fd: 3, ...)` and `sys_read -> 0x0`. */
static inline struct tracepoint tracepoint_of(const struct parser *parser,
					      struct ftrace_header *header)
{
	struct text name = header->event;

	if (likely(text_strip_prefix(&header->rest, TEXT(":"))))
		return find_tracepoint(parser, name);

	bool is_entry = text_starts_with(header->rest, TEXT("("));
	if (!text_strip_prefix(&name, TEXT("sys_")) ||
	    !(is_entry || text_starts_with(header->rest, TEXT(" -> "))))
		return tracepoint_of_type(TRACEPOINT_OTHER, 0);
	return tracepoint_of_type(
		is_entry ? TRACEPOINT_SYSCALL_ENTRY : TRACEPOINT_SYSCALL_EXIT,
		name_cache_id(parser->payloads.names, parser->payloads.catalog, name));
}

static inline struct sched_event event_at(const struct ftrace_header *header)
{
	struct sched_event event = SCHED_EVENT(SCHED_STACK, header->time, header->cpu);

	event.task.tid = header->tid;
	event.task.pid = header->pid;
	return event;
}

static uint32_t frame_of(const struct parser *parser, struct text line)
{
	struct memo *memo = &parser->scratch->frame_lines;
	XXH128_hash_t key = memo_prepare(memo, line);
	uint32_t id = memo_find(memo, key);

	if (likely(id))
		return id;

	struct ftrace_frame frame = ftrace_parse_frame(line);
	return memo_store(memo, key, native_frame(parser->sink, frame.symbol, frame.module));
}

/* The frames are the lines from `first` to `end`, innermost first. */
static void read_stack(const struct parser *parser, const struct ftrace_header *header,
		       size_t first, size_t end)
{
	const struct lines *lines = parser->lines;
	id_vector *frames = &parser->scratch->frames;
	struct sched_event event = event_at(header);

	/* A stack without its end has the wrong root. */
	if (end == lines->count && (lines->is_cut || lines->is_unterminated)) {
		sink_malformed(parser->sink, end, "the last stack trace is cut short");
		return;
	}
	frames->length = 0;
	while (end > first)
		vector_push(frames, frame_of(parser, lines_at(lines, --end)));
	/* Without trace-cmd's plugins, the first frame is on the line of the header. */
	if (ftrace_is_frame(header->rest))
		vector_push(frames, frame_of(parser, header->rest));
	event.frames = frames->items;
	event.depth = frames->length;
	sink_event(parser->sink, &event, 1);
}

/* The text of these is the program's, and may have several lines. */
static bool is_message(struct text event)
{
	return text_is(event, "tracing_mark_write") || text_is(event, "print") ||
	       text_is(event, "bprint") || text_is(event, "bputs");
}

static bool continues_message(struct text line)
{
	struct ftrace_loss loss;

	return !starts_record(line) && !ftrace_parse_loss(line, &loss);
}

/* For a record that is no scheduler event. Returns the line after it. */
static size_t read_other(const struct parser *parser, const struct ftrace_header *header, size_t at)
{
	bool (*continues)(struct text) =
		is_message(header->event) ? continues_message : ftrace_is_frame;
	size_t end = at + 1;

	while (end < parser->lines->count && continues(lines_at(parser->lines, end)))
		end++;
	if (text_is(header->event, "<stack") || text_is(header->event, "kernel_stack"))
		read_stack(parser, header, at + 1, end);
	else
		sink_filtered(parser->sink, 1);
	return end;
}

/* Returns the line after the record. */
static inline size_t read_record(const struct parser *parser, struct ftrace_header *header,
				 size_t at)
{
	const struct lines *lines = parser->lines;
	struct tracepoint tracepoint = tracepoint_of(parser, header);
	struct sched_event event = event_at(header);

	if (unlikely(header->time == TIME_UNKNOWN))
		sink_malformed(parser->sink, at + 1,
			       "the trace's clock counts and tells no time; record with the "
			       "trace_clock local, global, mono or boot");
	else if (unlikely(at + 1 == lines->count && lines->is_cut && lines->is_unterminated))
		sink_malformed(parser->sink, at + 1, "the last record is cut short");
	else if (!tracepoint.type)
		return read_other(parser, header, at);
	else if (likely(payload_read(&parser->payloads, tracepoint, header->rest, &event)))
		sink_event(parser->sink, &event, 1);
	else
		sink_malformed(parser->sink, at + 1, "the fields of %.*s cannot be read",
			       TEXT_ARGS(header->event));
	return at + 1;
}

static void read_line_without_header(const struct parser *parser, size_t at)
{
	struct text line = lines_at(parser->lines, at);
	struct ftrace_loss loss;

	if (ftrace_parse_loss(line, &loss)) {
		struct sched_event event = SCHED_EVENT(SCHED_LOST, TIME_UNKNOWN, loss.cpu);

		event.number = loss.cpu_count;
		sink_lost(parser->sink, loss.events);
		if (loss.cpu != ID_UNKNOWN || loss.cpu_count > 0)
			sink_event(parser->sink, &event, 0);
	} else if (!ftrace_is_remark(line)) {
		sink_stray_line(parser->sink, at + 1, "not an ftrace event", line);
	}
}

static void read_block(void *memory, const void *dialect, const struct lines *lines,
		       struct sink *sink)
{
	struct scratch *scratch = memory;
	struct parser parser = {
		scratch,
		{ sink_catalog(sink), &scratch->names, *(const struct payload_dialect *)dialect },
		lines,
		sink,
	};

	for (size_t at = 0; at < lines->count;) {
		struct ftrace_header header;

		if (likely(ftrace_parse_header(lines_at(lines, at), &header)))
			at = read_record(&parser, &header, at);
		else
			read_line_without_header(&parser, at++);
	}
}

const struct format ftrace_format = {
	.name = "ftrace",
	.extensions = (const char *const[]){ ".ftrace", ".atrace", NULL },
	.detect = detect,
	.lines = &(const struct line_reader){ read_head, starts_record, create_scratch,
					      destroy_scratch, read_block },
};
