/* trace-cmd's trace.dat, through libtracecmd. */
#include <inttypes.h>
#include <unistd.h>

#include "stages/parse/kernel_traces/decoder/decoders.h"
#include "stages/parse/kernel_traces/decoder/libtracecmd.h"
#include "stages/parse/kernel_traces/decoder/trace_dat_mending.h"
#include "stages/parse/linux_sched/raw.h"
#include "stages/parse/time_heap.h"

/* One CPU of the main buffer or of an instance. */
struct source {
	struct tracecmd_input *buffer;
	int index;
	struct tep_record *next;
};

struct event_type {
	struct raw_layout layout;
	bool is_stack;
	struct raw_field stack_size, first_caller;
};

struct reader {
	struct relay *relay;
	struct tep_handle *formats;
	struct payload_reader payloads;
	struct name_cache names;
	struct raw_field type_field, tid_field;
	bool is_big_endian;
	struct event_type *types[UINT16_MAX + 1];
	id_vector frames;
	VECTOR(struct source) sources;
	time_heap heap;
	int32_t first_cut_cpu;
	struct error *error;
};

/* Of size 0 for a field that is missing. */
static struct raw_field raw_field_of(const struct tep_format_field *field)
{
	if (!field)
		return (struct raw_field){ 0 };
	return (struct raw_field){ (uint32_t)field->offset, (uint32_t)field->size,
				   field->flags & TEP_FIELD_IS_SIGNED,
				   field->flags & TEP_FIELD_IS_DYNAMIC };
}

static void put_number(const struct reader *reader, struct raw_field field, uint16_t value,
		       char *record)
{
	for (uint32_t i = 0; i < 2; i++)
		record[field.offset + (reader->is_big_endian ? field.size - 1 - i : i)] =
			(char)(value >> 8 * i);
}

/* Whether the recorded format of sched_switch prints `expected` for a prev_state. */
static bool prints_state(const struct reader *reader, struct tep_event *format, uint16_t state,
			 const char *expected)
{
	char data[256] = { 0 };
	struct tep_record record = { .data = data, .size = sizeof(data) };
	struct raw_field field = raw_field_of(tep_find_field(format, "prev_state"));
	struct trace_seq text;

	if (field.size < 2 || (uint64_t)field.offset + field.size > sizeof(data))
		return false;
	put_number(reader, (struct raw_field){ 0, 2 }, (uint16_t)format->id, data);
	put_number(reader, field, state, data);
	trace_seq_init(&text);
	tep_print_event(reader->formats, &text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&text);
	return strstr(text.buffer, expected);
}

/* Old files do not name their kernel, but all say how it prints the bits. */
static enum state_coding coding_of(const struct reader *reader, struct tep_event *format)
{
	if (prints_state(reader, format, 128, "prev_state=I "))
		return CODING_REPORTED;
	return prints_state(reader, format, 512, "prev_state=R+ ") ? CODING_TASK_3_8
								   : CODING_TASK_4_13;
}

static void add_type(struct reader *reader, struct tep_event *format)
{
	struct event_type *type = reader->types[(uint16_t)format->id] = NEW(struct event_type);

	reader->type_field = raw_field_of(tep_find_common_field(format, "common_type"));
	reader->tid_field = raw_field_of(tep_find_common_field(format, "common_pid"));
	type->layout.tracepoint = tracepoint_named(reader->payloads.catalog, text_of(format->name));
	type->layout.is_big_endian = reader->is_big_endian;
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next)
		raw_layout_add(&type->layout, text_of(field->name), raw_field_of(field));

	if (type->layout.tracepoint.type == TRACEPOINT_SWITCH)
		reader->payloads.dialect.coding = coding_of(reader, format);
	type->is_stack = strcmp(format->name, "kernel_stack") == 0;
	type->stack_size = raw_field_of(tep_find_field(format, "size"));
	type->first_caller = (struct raw_field){
		raw_field_of(tep_find_field(format, "caller")).offset,
		(uint32_t)tep_get_header_page_size(reader->formats), /* the kernel's word */
	};
}

/* Old kernels do not give the depth, and end the addresses with all ones. */
static void read_stack(struct reader *reader, const struct event_type *type, struct text record,
		       struct sched_event *event)
{
	id_vector *frames = &reader->frames;
	struct raw_field caller = type->first_caller;
	int64_t most = INT64_MAX, address;
	uint32_t depth = 0;

	raw_number(type->stack_size, reader->is_big_endian, record, &most);
	for (; depth < most && raw_number(caller, reader->is_big_endian, record, &address) &&
	       address && address != -1 && address != UINT32_MAX;
	     depth++)
		caller.offset += caller.size;

	for (frames->length = 0; frames->length < depth;) {
		caller.offset -= caller.size;
		raw_number(caller, reader->is_big_endian, record, &address);

		const char *function = tep_find_function(reader->formats, (uint64_t)address);
		vector_push(frames, name_cache_id(&reader->names, reader->payloads.catalog,
						  text_of(function ?: "")));
	}
	event->frames = frames->items;
	event->depth = depth;
}

static void reject(struct reader *reader, const struct tep_record *record, const char *cause)
{
	AUTO_FREE char *message = string_format("CPU %d, byte %" PRIu64 ": %s", record->cpu,
						(uint64_t)record->offset, cause);

	relay_malformed(reader->relay, text_of(message));
}

static int64_t time_of(const struct tep_record *record)
{
	return (int64_t)(record->ts & INT64_MAX);
}

static void read_record(struct reader *reader, const struct tep_record *record)
{
	struct text data = { record->data, (size_t)MAX(record->size, 0) };
	struct sched_event event = SCHED_EVENT(SCHED_STACK, time_of(record), record->cpu);
	int64_t id, tid;

	/* A negative number says that the kernel did not count them. */
	if (unlikely(record->missed_events))
		relay_lost(reader->relay, event.cpu, event.time,
			   (uint64_t)MAX(record->missed_events, 1));
	if (!raw_number(reader->type_field, reader->is_big_endian, data, &id) ||
	    !raw_number(reader->tid_field, reader->is_big_endian, data, &tid) ||
	    !reader->types[(uint16_t)id]) {
		reject(reader, record, "an event has no known format");
		return;
	}

	const struct event_type *type = reader->types[(uint16_t)id];
	event.task.tid = (int32_t)tid;
	if (type->is_stack) {
		read_stack(reader, type, data, &event);
		relay_event(reader->relay, &event);
	} else if (!type->layout.tracepoint.type) {
		relay_filtered(reader->relay);
	} else if (raw_read(&reader->payloads, &type->layout, data, &event)) {
		relay_event(reader->relay, &event);
	} else {
		reject(reader, record, "the fields of an event cannot be read");
	}
}

static struct error *check_clock(struct tracecmd_input *handle)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	const char *clock = tracecmd_get_trace_clock(handle) ?: "";

	/* The library converts those of a recording with --tsc2nsec. */
	if (strcmp(clock, "x86-tsc") == 0 && tracecmd_get_flags(handle) & TRACECMD_FL_IN_USECS)
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
		if (strcmp(clock, counters[i]) == 0)
			return error_format(
				ERROR_UNREADABLE,
				"the trace's clock %s does not tell nanoseconds; record "
				"with -C local, global, mono or boot",
				clock);
	return NULL;
}

static struct tep_record *fetch(struct reader *reader, struct tracecmd_input *buffer, int index)
{
	struct tep_record *record = tracecmd_read_data(buffer, index);

	if (unlikely(record ? record->missed_events != 0 : index >= reader->first_cut_cpu))
		relay_break_off(reader->relay, index);
	return record;
}

static void add_sources(struct reader *reader, struct tracecmd_input *buffer)
{
	if (!buffer) {
		reader->error = error_format(ERROR_DAMAGED, "a buffer instance cannot be read");
		return;
	}
	for (int index = 0; index < tracecmd_cpus(buffer); index++) {
		struct tep_record *first = fetch(reader, buffer, index);

		if (!first)
			continue;
		time_heap_add(&reader->heap,
			      (struct timed_source){ time_of(first), reader->sources.length });
		vector_push(&reader->sources, (struct source){ buffer, index, first });
	}
}

/* The library ends a CPU at a bad page without saying so, but its cursor then stays there. */
static void check_end(struct reader *reader, const struct source *source,
		      const struct tep_record *last)
{
	if (tracecmd_get_cursor(source->buffer, source->index) <= last->offset)
		return;
	relay_break_off(reader->relay, last->cpu);
	reader->error = error_graver(
		reader->error,
		error_format(ERROR_DAMAGED, "CPU %d, after byte %" PRIu64 ": a page is corrupt",
			     last->cpu, (uint64_t)last->offset));
}

/* Without the option `overwrite`, a full buffer drops new events, and no page tells of them. */
static void report_dropped_events(struct reader *reader, struct tracecmd_input *handle)
{
	int64_t count;

	for (struct text rest = text_of(tracecmd_get_cpustats(handle) ?: ""); rest.length;) {
		struct text line = text_take_until(&rest, '\n');

		if (text_strip_prefix(&line, TEXT("dropped events: ")) &&
		    text_to_integer(line, &count) && count > 0)
			relay_lost(reader->relay, ID_UNKNOWN, TIME_UNKNOWN, (uint64_t)count);
	}
}

static struct error *read_records(struct reader *reader, struct tracecmd_input *top)
{
	report_dropped_events(reader, top);
	add_sources(reader, top);
	for (int i = 0; i < tracecmd_buffer_instances(top); i++)
		add_sources(reader, tracecmd_buffer_instance_handle(top, i));

	while (reader->heap.length) {
		struct source *source = &reader->sources.items[reader->heap.items[0].source];
		struct tep_record *record = source->next;

		read_record(reader, record);
		source->next = fetch(reader, source->buffer, source->index);
		if (!source->next)
			check_end(reader, source, record);
		time_heap_advance(&reader->heap, source->next, time_of(source->next ?: record));
		tracecmd_free_record(record);
	}
	return reader->error;
}

static struct error *read_file(struct relay *relay, struct mended_dat file)
{
	lseek(file.fd, 0, SEEK_SET);

	struct tracecmd_input *handle = tracecmd_open_fd(file.fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!handle)
		return error_format(
			ERROR_UNREADABLE,
			"libtracecmd cannot open it: it is cut short in its headers, corrupt, or of a version or compression that the library lacks");

	struct reader *reader = NEW(struct reader);
	reader->relay = relay;
	reader->first_cut_cpu = file.first_cut_cpu;
	reader->formats = tracecmd_get_tep(handle);
	reader->is_big_endian = tep_is_file_bigendian(reader->formats);
	reader->payloads = (struct payload_reader){ relay_catalog(relay), &reader->names };
	for (int i = 0; i < tep_get_events_count(reader->formats); i++)
		add_type(reader, tep_get_event(reader->formats, i));

	/* Such as `Linux HOST 6.1.0 x86_64`. */
	struct text system = text_of(tracecmd_get_uname(handle) ?: "");
	text_take_word(&system);
	relay_host(relay, text_take_word(&system));
	return check_clock(handle) ?: read_records(reader, handle);
}

struct error *decode_trace_dat(struct relay *relay, int fd)
{
	struct disk_file file = { true, fd, (uint64_t)lseek(fd, 0, SEEK_END) };
	struct mended_dat mended;
	struct error *err = trace_dat_mend(&file, &mended) ?: read_file(relay, mended);

	if (!mended.is_cut || (err && err->kind != ERROR_DAMAGED))
		return err;
	error_destroy(err);
	if (mended.first_cut_cpu == INT32_MAX)
		return error_format(ERROR_DAMAGED, "byte %" PRIu64 ": the file is cut short",
				    file.size);
	return error_format(ERROR_DAMAGED,
			    "byte %" PRIu64
			    ": the file is cut short, and lacks the rest of CPU %" PRId32
			    " and all later CPUs",
			    file.size, mended.first_cut_cpu);
}
