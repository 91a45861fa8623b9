/* The text that `perf script` and simpleperf's report_sample.py print: records of lines. */
#include "stages/parse/perf_script/event_memo.h"
#include "stages/parse/perf_script/stacks.h"

struct scratch {
	struct stack_reader stacks;
	struct header_cache headers;
	struct name_cache names;
	struct event_memo events;
	id_vector waiting;   /* the stack of an off-CPU sample */
	uint32_t only_frame; /* of a record without a call chain */
};

struct parser {
	struct scratch *scratch;
	const struct perf_dialect *dialect;
	const struct lines *lines;
	struct sink *sink;
	struct payload_reader payloads;
};

static bool starts_record(struct text line)
{
	struct perf_header header;

	return perf_parse_header(line, &header);
}

static enum confidence detect(struct text head)
{
	enum { LINES_TRIED = 50 };
	enum confidence confidence = FORMAT_NO;
	struct perf_header header;
	struct perf_frame frame;

	if (text_starts_with(head, TEXT("# ========")) && text_find(head, TEXT("\n# captured on")))
		return FORMAT_SURE;

	size_t tried = 0;
	for (struct text rest = head; rest.length && tried < LINES_TRIED;) {
		struct text line = text_take_until(&rest, '\n'), after = rest;

		if (text_find_byte(line, '\0'))
			break;
		if (!perf_parse_header(line, &header)) {
			tried += text_trim(line).length && !perf_is_comment(line) &&
				 !perf_parse_frame(line, &frame);
			continue;
		}
		tried++;
		if (perf_parse_frame(text_take_until(&after, '\n'), &frame) ||
		    (header.thread.has_ids && header.time != TIME_UNKNOWN &&
		     header.event.name.length))
			return FORMAT_SURE;
		if (header.event.name.length)
			confidence = FORMAT_MAYBE;
	}
	return confidence;
}

/* `# hostname : NAME`, from --header. */
static void read_comment(struct text line, struct sink *sink)
{
	if (text_strip_prefix(&line, TEXT("# hostname :")))
		sink_set_host(sink, text_trim(line));
}

/* Of the head's first frame, be it on a line of its own or at the end of a header. */
static bool has_module(struct text line, const struct perf_header *header, bool *ret)
{
	struct perf_frame frame;
	struct text location = header ? perf_payload_frame(header->event.payload, true) : line;

	if (header ? !location.length || !perf_parse_location(location, &frame)
		   : perf_is_annotation(line) || !perf_parse_frame(line, &frame))
		return false;
	*ret = frame.has_module;
	return true;
}

static void *read_head(struct text head, struct sink *sink)
{
	/* A file of CPU samples alone is settled by its first few records. */
	enum { RECORDS_TO_SETTLE = 16 };
	struct perf_dialect *dialect = NEW(struct perf_dialect);
	AUTO_VECTOR struct buffer scratch = { 0 };
	bool has_frame = false, has_tracepoints = false;
	SCOPED(id_map_deinit) struct id_map spellings = { 0 };
	size_t records = 0;

	for (struct text rest = head_whole_lines(head); rest.length;) {
		struct text line = text_take_until(&rest, '\n');
		struct perf_header header;
		bool is_header = perf_parse_header(line, &header);

		has_frame = has_frame ||
			    has_module(line, is_header ? &header : NULL, &dialect->has_modules);
		if (!is_header)
			read_comment(line, sink);
		/* perf gives the time 0 to the records that describe what ran before it started. */
		if (!is_header || (header.event.is_side_band && !header.time))
			continue;
		if (!records++ && header.time != TIME_UNKNOWN)
			sink_set_time_origin(sink, header.time);

		struct text name = perf_event_name(header.event.name, &scratch);
		perf_naming_learn(&dialect->naming, &spellings, sink, name, header.event.name);
		dialect->naming.has_switches |= text_is(name, "sched:sched_switch") ||
						text_starts_with(name, TEXT("PERF_RECORD_SWITCH"));
		has_tracepoints |= header.event.is_side_band || text_find_byte(name, ':');
		if (text_is(name, "sched:sched_switch"))
			payload_learn_dialect(&dialect->payloads, text_trim(header.event.payload));
		if (records >= RECORDS_TO_SETTLE && dialect->naming.clock == PERF_CPU_CLOCK &&
		    !has_tracepoints)
			break;
	}
	return dialect;
}

static void *create_scratch(void)
{
	struct scratch *scratch = NEW_ALIGNED(struct scratch);

	stack_reader_init(&scratch->stacks);
	return scratch;
}

static void destroy_scratch(void *scratch)
{
	stack_reader_deinit(&((struct scratch *)scratch)->stacks);
	vector_deinit(&((struct scratch *)scratch)->waiting);
	free(scratch);
}

static inline bool read_header(const struct parser *parser, size_t index, struct perf_record *ret)
{
	return perf_read_header(&parser->scratch->headers, lines_at(parser->lines, index),
				parser->sink, ret);
}

static inline bool is_blank_line(const struct lines *lines, size_t index)
{
	/* From the end, since a header may start with padding. */
	return !text_trim_end(lines_at(lines, index)).length;
}

/* The first line from `at` on that is blank or a header, which is then read into `next`. */
static inline size_t find_record_end(const struct parser *parser, size_t at,
				     struct perf_record *next, bool *has_next)
{
	const struct lines *lines = parser->lines;

	for (*has_next = false;; at++) {
		while (at < lines->count && lines->bytes[lines->starts[at]] == '\t')
			at++;
		if (at == lines->count || is_blank_line(lines, at))
			return at;
		*has_next = read_header(parser, at, next);
		if (*has_next)
			return at;
	}
}

/* For the record that runs to the end of the block. A stack without its end has the wrong root. */
static bool is_cut_short(const struct parser *parser, const struct perf_record *record,
			 size_t header)
{
	const struct lines *lines = parser->lines;
	struct text last = lines_at(lines, lines->count - 1);
	bool is_one_line = header + 1 == lines->count;
	struct perf_frame frame;

	if (lines->is_cut)
		return lines->is_unterminated || !is_one_line ||
		       !(last.bytes[0] == ' ' || record->event.is_side_band);
	if (!lines->is_unterminated)
		return false;
	if (is_one_line) {
		struct text location =
			perf_payload_frame(record->event.payload, record->sample.is_tracepoint);

		if (record->sample.is_tracepoint || record->event.is_side_band ||
		    !parser->dialect->has_modules)
			return !text_trim(record->event.payload).length;
		return !perf_parse_location(location, &frame) || !frame.has_module;
	}
	if (!text_trim(last).length)
		return true;
	return !perf_is_annotation(last) && (!perf_parse_frame(last, &frame) ||
					     (parser->dialect->has_modules && !frame.has_module));
}

/*
 * perf pads the comm of a record that has no stack. If a stray line follows one, that was the
 * header of whatever frames come next.
 */
static bool owns_following_lines(const struct parser *parser, size_t header)
{
	struct text next = lines_at(parser->lines, header + 1);
	struct perf_frame frame;

	return lines_at(parser->lines, header).bytes[0] != ' ' || perf_is_annotation(next) ||
	       perf_parse_frame(next, &frame);
}

static void read_orphans(const struct parser *parser, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		struct text line = lines_at(parser->lines, i);

		if (!perf_is_comment(line) && text_trim(line).length) {
			sink_stray_line(parser->sink, i + 1, "not the start of a perf record",
					line);
			return;
		}
	}
}

/* Returns false for a malformed record. Without a time or a payload it is only a sample. */
static bool read_event(const struct parser *parser, const struct perf_record *record, size_t header)
{
	struct sched_event event;

	if (record->sample.time == TIME_UNKNOWN)
		return true;
	if (event_memo_read(&parser->scratch->events, &parser->payloads, record, &event)) {
		sink_event(parser->sink, &event, 0);
		return true;
	}
	if (!text_find_byte(record->event.payload, '='))
		return true;
	sink_stray_line(parser->sink, header + 1, "a scheduler event whose fields cannot be read",
			record->event.payload);
	return false;
}

static void end_in_wait(struct scratch *scratch, struct perf_record *record)
{
	scratch->waiting.length = 0;
	vector_append(&scratch->waiting, record->sample.frames, record->sample.depth);
	vector_push(&scratch->waiting, record->wait_frame);
	record->sample.frames = scratch->waiting.items;
	record->sample.depth = scratch->waiting.length;
}

static inline void read_record(const struct parser *parser, struct perf_record *record,
			       size_t header, size_t end, bool has_stack)
{
	struct stack_reader *stacks = &parser->scratch->stacks;

	if (unlikely(end == parser->lines->count && is_cut_short(parser, record, header))) {
		sink_malformed(parser->sink, end, "the last record is cut short");
		return;
	}
	if (has_stack)
		stack_reader_finish(stacks, parser->lines, parser->sink, &record->sample);
	else
		read_orphans(parser, header + 1, end);

	if (unlikely(record->event.is_side_band)) {
		perf_read_side_band(&parser->payloads, record, parser->sink);
		return;
	}
	if (!record->sample.depth) {
		struct text location =
			perf_payload_frame(record->event.payload, record->sample.is_tracepoint);

		if (location.length) {
			parser->scratch->only_frame =
				stack_reader_locate(stacks, location, parser->sink);
			record->sample.frames = &parser->scratch->only_frame;
			record->sample.depth = 1;
		}
	}
	if (unlikely(record->wait_frame))
		end_in_wait(parser->scratch, record);
	if (!record->tracepoint.type || read_event(parser, record, header))
		sink_add(parser->sink, &record->sample);
}

static void read_block(void *scratch, const void *dialect, const struct lines *lines,
		       struct sink *sink)
{
	struct parser parser = { scratch, dialect, lines, sink };
	struct perf_record records[2] = { { SAMPLE_INIT }, { SAMPLE_INIT } };
	struct perf_record *record = &records[0], *next = &records[1];
	bool has_header = false;

	parser.payloads = (struct payload_reader){ sink_catalog(sink), &parser.scratch->names,
						   parser.dialect->payloads };
	header_cache_use(&parser.scratch->headers, parser.dialect->naming);
	for (size_t at = 0; at < lines->count;) {
		if (!has_header && is_blank_line(lines, at)) {
			at++;
			continue;
		}

		bool is_record = has_header || read_header(&parser, at, record);
		size_t end = find_record_end(&parser, at + 1, next, &has_header);

		bool has_stack = is_record && end > at + 1 && owns_following_lines(&parser, at);
		size_t after = end + (!has_header && end < lines->count);

		/* The next header is read while the stack's memo entries are fetched. */
		if (has_stack)
			stack_reader_start(&parser.scratch->stacks, lines, at + 1, end);
		if (after > end && after < lines->count)
			has_header = read_header(&parser, after, next);
		if (likely(is_record))
			read_record(&parser, record, at, end, has_stack);
		else
			read_orphans(&parser, at, end);
		at = after;

		struct perf_record *done = record;
		record = next;
		next = done;
	}
}

const struct format perf_script_format = {
	.name = "perf-script",
	.extensions = (const char *const[]){ ".perf", ".perf-script", ".perf.data.dump", NULL },
	.detect = detect,
	.lines = &(const struct line_reader){ read_head, starts_record, create_scratch,
					      destroy_scratch, read_block },
};
