/* The text of `xperf -a dumper`. It is read in order, since stacks and names refer far back. */
#include <inttypes.h>

#include "stages/base/id_map.h"
#include "stages/parse/format.h"
#include "stages/parse/memo.h"
#include "stages/parse/name_cache.h"
#include "stages/parse/native_names.h"
#include "stages/parse/windows_sched.h"
#include "stages/parse/xperf/table.h"
#include "stages/parse/xperf/timeline.h"

enum { LONGEST_LINE = 16 * MIB, NS_PER_TICK = 100, DEFAULT_INTERVAL = 1000000 };

struct reader {
	struct memo frames;
	struct sink *sink;
	struct xperf_table table;
	struct timeline timeline;
	struct name_cache names;
	struct id_map thread_names; /* by tid: a catalog id, plus 1 */
	struct stack_piece piece;   /* the one being read, if it has frames */
	int32_t frame_number;	    /* of its last line */
	int64_t first_reliable;
	int64_t interval; /* between samples, in ns; 0 until the dump says */
	bool has_assumed_interval;
	bool is_in_header;
};

static enum confidence detect(struct text head)
{
	struct text rest = text_trim_start(head);

	return text_is(text_trim(text_take_until(&rest, '\n')), "BeginHeader") ? FORMAT_SURE
									       : FORMAT_NO;
}

static inline int32_t number_or(struct text cell, int32_t unknown)
{
	int64_t number;

	return text_to_integer(cell, &number) && number == (int32_t)number ? (int32_t)number
									   : unknown;
}

static uint32_t name_id(struct reader *reader, struct text name)
{
	return name_cache_id(&reader->names, sink_catalog(reader->sink), name);
}

static struct text unquoted(struct text text)
{
	struct text inside = text;

	return text_strip_prefix(&inside, TEXT("\"")) && text_strip_suffix(&inside, TEXT("\""))
		       ? inside
		       : text;
}

/* `cells` are a process, as `name (pid)`, a tid and a priority. */
static struct sched_task task_of(struct reader *reader, const struct text *cells)
{
	struct sched_task task = { number_or(cells[1], ID_UNKNOWN), ID_UNKNOWN,
				   number_or(cells[2], PRIORITY_UNKNOWN) };
	struct text process = cells[0];
	const char *bracket = text_find_last_byte(process, '(');

	if (bracket && text_strip_suffix(&process, TEXT(")")))
		task.pid = number_or(text_trim(text_between(bracket + 1, text_end(process))),
				     ID_UNKNOWN);
	task.comm = (id_map_find(&reader->thread_names, (uint32_t)task.tid) ?: 1) - 1;
	if (!task.comm && task.pid != ID_UNKNOWN)
		task.comm =
			name_id(reader, unquoted(text_trim(text_between(process.bytes, bracket))));
	return task;
}

/* `module!function`, where the function may be an address and the module "Unknown". */
static uint32_t parse_frame(const struct reader *reader, struct text cell)
{
	struct text module = text_find_byte(cell, '!') ? text_take_until(&cell, '!') : TEXT("");

	if (text_starts_with(cell, TEXT("0x")) || text_is(cell, "\"Unknown\"") ||
	    text_is(cell, "?"))
		cell = TEXT("");
	return native_frame(reader->sink, unquoted(cell),
			    text_is(module, "\"Unknown\"") ? TEXT("") : unquoted(module));
}

static inline uint32_t frame_of(struct reader *reader, struct text cell)
{
	XXH128_hash_t key = memo_prepare(&reader->frames, cell);

	return memo_find(&reader->frames, key)
		       ?: memo_store(&reader->frames, key, parse_frame(reader, cell));
}

static bool is_kernel_address(struct text address)
{
	return text_strip_prefix(&address, TEXT("0x")) && address.length && address.bytes[0] >= '8';
}

static void end_piece(struct reader *reader)
{
	if (reader->piece.frames.length && reader->piece.tid != ID_UNKNOWN)
		timeline_add_piece(&reader->timeline, &reader->piece);
	reader->piece.frames.length = 0;
}

/* The user's part of a stack may come after the kernel's, numbered from 1 again. */
static bool read_frame(struct reader *reader, const struct xperf_row *row, int64_t time)
{
	int32_t number = number_or(row->cells[COLUMN_NUMBER], 0);
	int32_t tid = number_or(row->cells[COLUMN_TID], ID_UNKNOWN);
	struct stack_piece *piece = &reader->piece;

	if (number <= 0)
		return false;
	if (number < reader->frame_number || number == 1 || piece->time != time ||
	    piece->tid != tid)
		end_piece(reader);
	reader->frame_number = number;
	piece->time = time;
	piece->tid = tid;
	piece->ends_in_kernel = is_kernel_address(row->cells[COLUMN_ADDRESS]);
	vector_push(&piece->frames, frame_of(reader, row->cells[COLUMN_TEXT]));
	return true;
}

static bool read_sample(struct reader *reader, const struct xperf_row *row,
			struct sched_event event)
{
	int32_t count = number_or(row->cells[COLUMN_NUMBER], 0);
	struct text leaf = row->cells[COLUMN_TEXT];

	if (count <= 0)
		return false;
	reader->has_assumed_interval |= !reader->interval;
	timeline_add_sample(&reader->timeline, &event, count, reader->interval ?: DEFAULT_INTERVAL,
			    leaf.length ? frame_of(reader, leaf) : 0);
	return true;
}

static bool read_switch_or_wakeup(struct reader *reader, const struct xperf_row *row,
				  struct sched_event event)
{
	struct sched_task other = task_of(reader, &row->cells[COLUMN_OTHER_PROCESS]);
	int32_t stack_tid = event.task.tid;

	if (other.tid < 0 || (row->type == XPERF_SWITCH && (event.task.tid < 0 || event.cpu < 0)))
		return false;
	if (event.time < reader->first_reliable) {
		sink_filtered(reader->sink, 1);
		return true;
	}
	if (row->type == XPERF_SWITCH) {
		event.kind = SCHED_SWITCH;
		event.other = other;
		event.leave = windows_leave_named(row->cells[COLUMN_STATE]);
		event.name = name_id(reader, row->cells[COLUMN_REASON]);
		stack_tid = other.tid;
	} else {
		event.kind = SCHED_WAKEUP;
		event.task = other;
	}
	timeline_add_event(&reader->timeline, &event, stack_tid);
	return true;
}

/* A thread is made before it is ready, so its start only describes it. */
static bool read_thread(struct reader *reader, const struct xperf_row *row,
			struct sched_event event)
{
	if (event.task.tid < 0)
		return false;
	if (row->type == XPERF_THREAD_NAME || row->type == XPERF_THREAD_START) {
		uint32_t name = row->type == XPERF_THREAD_NAME
					? name_id(reader, unquoted(row->cells[COLUMN_TEXT]))
					: 0;

		id_map_claim(&reader->thread_names, (uint32_t)event.task.tid)->id = name + 1;
		event.task = task_of(reader, &row->cells[COLUMN_PROCESS]);
	}
	if (row->type == XPERF_THREAD_START)
		stacks_start_thread(&reader->timeline.stacks,
				    (struct stack_owner){ event.time, event.task.tid });
	event.kind = row->type == XPERF_THREAD_END ? SCHED_EXIT : SCHED_DESCRIBE;
	timeline_add_event(&reader->timeline, &event, ID_UNKNOWN);
	return true;
}

/* Other sources are hardware counters. */
static void read_interval(struct reader *reader, const struct xperf_row *row)
{
	struct text source = row->cells[COLUMN_SOURCE];
	int64_t ticks = number_or(row->cells[COLUMN_NUMBER], 0);

	if (ticks > 0 && (text_is(source, "0") || text_find(source, TEXT("Time"))))
		reader->interval = ticks * NS_PER_TICK;
	sink_filtered(reader->sink, 1);
}

static bool read_row(struct reader *reader, const struct xperf_row *row)
{
	const int64_t most_microseconds = INT64_MAX / 2 / 1000;
	int64_t time;

	if (!text_to_integer(row->cells[COLUMN_TIME], &time) || llabs(time) >= most_microseconds)
		return false;
	time *= 1000;
	if (row->type == XPERF_STACK)
		return read_frame(reader, row, time);
	end_piece(reader);

	struct sched_event event =
		SCHED_EVENT(SCHED_DESCRIBE, time, number_or(row->cells[COLUMN_CPU], ID_UNKNOWN));
	event.task = task_of(reader, &row->cells[COLUMN_PROCESS]);
	switch (row->type) {
	case XPERF_SAMPLE:
		return read_sample(reader, row, event);
	case XPERF_SWITCH:
	case XPERF_READY:
		return read_switch_or_wakeup(reader, row, event);
	case XPERF_THREAD_START ... XPERF_THREAD_NAME:
		return read_thread(reader, row, event);
	case XPERF_SET_INTERVAL ... XPERF_LAST_INTERVAL:
		read_interval(reader, row);
		return true;
	case XPERF_FIRST_RELIABLE:
		reader->first_reliable = time;
		return true;
	default:
		sink_filtered(reader->sink, 1);
		return true;
	}
}

/* `OS Version: 10.0, ..., Events Lost: 0, Buffers lost: 0, ...`, which does not say when. */
static void read_losses(struct reader *reader, struct text rest)
{
	enum { EVENTS_IN_A_BUFFER = 1000 }; /* roughly, at the default of 64 KB */
	int64_t count;

	while (rest.length) {
		struct text value = text_take_until(&rest, ',');
		struct text key = text_trim(text_take_until(&value, ':'));

		if ((text_ends_with(key, TEXT(" Lost")) || text_ends_with(key, TEXT(" lost"))) &&
		    text_to_integer(text_trim(value), &count) && count > 0)
			sink_lost(reader->sink, (uint64_t)MIN(count, UINT32_MAX) *
							(text_starts_with(key, TEXT("Buffers"))
								 ? EVENTS_IN_A_BUFFER
								 : 1));
	}
}

static void read_line(struct reader *reader, struct text line, uint64_t number)
{
	struct xperf_row row;

	if (text_is(line, "BeginHeader") || text_is(line, "EndHeader")) {
		reader->is_in_header = line.bytes[0] == 'B';
	} else if (reader->is_in_header) {
		xperf_table_add_header(&reader->table, line);
	} else if (text_starts_with(line, TEXT("OS Version:"))) {
		read_losses(reader, line);
	} else if (line.length && !text_starts_with(line, TEXT("Error:"))) {
		const char *fault = xperf_table_read(&reader->table, line, &row);

		if (fault || !read_row(reader, &row))
			sink_stray_line(reader->sink, number, fault ?: "not an xperf event", line);
	}
}

static struct error *read_lines(struct reader *reader, struct stream *stream)
{
	struct text line;
	uint64_t number = 0;

	while ((line = stream_next_line(stream, LONGEST_LINE)).length) {
		number++;
		if (line.length == LONGEST_LINE)
			return error_format(ERROR_UNREADABLE,
					    "line %" PRIu64 ": longer than the limit of %d MiB",
					    number, LONGEST_LINE / MIB);
		if (!text_ends_with(line, TEXT("\n")) && stream_has_failed(stream))
			sink_malformed(reader->sink, number, "the last line is cut short");
		else
			read_line(reader, text_trim(line), number);
	}
	/* Without its end, the last stack would have the wrong root. */
	if (!stream_has_failed(stream))
		end_piece(reader);
	if (reader->is_in_header)
		return error_format(ERROR_DAMAGED, "line %" PRIu64 ": the header has no end",
				    number);
	return NULL;
}

static struct error *read_dump(struct stream *stream, struct sink *sink)
{
	AUTO_FREE struct reader *reader = NEW_ALIGNED(struct reader);

	reader->sink = sink;
	timeline_init(&reader->timeline, sink);

	struct error *err = read_lines(reader, stream);
	err = error_graver(err, timeline_finish(&reader->timeline));
	id_map_deinit(&reader->thread_names);
	vector_deinit(&reader->piece.frames);
	if (reader->has_assumed_interval)
		sink_notice(
			sink,
			"samples come before any sampling interval, and count as Windows's default of 1 ms");
	return err;
}

const struct format xperf_format = {
	.name = "xperf",
	.extensions = (const char *const[]){ ".etl.csv", ".csvz", NULL },
	.detect = detect,
	.read = read_dump,
};
