/* Java Flight Recorder files of version 2, from the JDK and from async-profiler. */
#include <inttypes.h>

#include "stages/parse/format.h"
#include "stages/parse/jfr/meanings.h"
#include "stages/parse/jfr/origins.h"

/* Lasts for one chunk. */
struct reader {
	struct sink *sink;
	struct jfr_meanings *meanings;
	struct jfr_chunk *chunk;
	struct jfr_origins origins;
	VECTOR(struct jfr_event) postponed;
	bool has_seen_all;
};

static void reader_deinit(struct reader *reader)
{
	jfr_origins_deinit(&reader->origins);
	vector_deinit(&reader->postponed);
}

/* Returns the cause when the event cannot be used. */
static const char *add_event(struct reader *reader, const struct jfr_event *event)
{
	struct jfr_chunk *chunk = reader->chunk;
	const struct jfr_type *type = jfr_schema_type(&chunk->schema, event->type_id);
	if (!type)
		return "an event is of an undeclared type";
	if (!type->rule) {
		sink_filtered(reader->sink, 1);
		return NULL;
	}

	struct cursor fields = event->fields;
	struct jfr_record record;
	jfr_record_read(&fields, type, &record);
	if (fields.fault)
		return "an event does not have the fields of its type";

	struct sample sample = SAMPLE_INIT;
	uint64_t misses = chunk->misses;
	int64_t weight;

	sample.time = jfr_chunk_time(chunk, jfr_number(&record, ROLE_START));
	struct jfr_meaning meaning = jfr_meaning_of(reader->meanings, &record, sample.time);
	if (meaning.is_provisional && !reader->has_seen_all) {
		vector_push(&reader->postponed, *event);
		return NULL;
	}
	if (!meaning.metric) {
		sink_filtered(reader->sink, 1);
		return NULL;
	}
	if (__builtin_mul_overflow(meaning.each, meaning.count, &weight))
		return "an event stands for more than 2^63 nanoseconds";

	/* The JVM itself leaves out a constant now and then. */
	bool is_whole = jfr_origins_apply(&reader->origins, &record, meaning.wait, &sample);
	if (chunk->damage && (!is_whole || chunk->misses != misses))
		return "the stack or thread of an event is missing";
	if (jfr_chunk_is_overexpanded(chunk))
		return NULL;

	sample.pid = meaning.pid;
	sample.metric = meaning.metric;
	sample.is_span = meaning.is_span;
	sample.cost = (struct cost){ meaning.count, weight * DECIMAL_ONE };
	sink_add(reader->sink, &sample);
	return NULL;
}

static void read_event(struct reader *reader, const struct jfr_event *event)
{
	const char *fault =
		jfr_chunk_is_overexpanded(reader->chunk) ? NULL : add_event(reader, event);

	if (fault)
		sink_malformed(reader->sink, 0, "byte %" PRIu64 ": %s", event->offset, fault);
}

static struct error *read_events(struct jfr_meanings *meanings, struct jfr_chunk *chunk,
				 struct sink *sink)
{
	SCOPED(reader_deinit) struct reader reader = { sink, meanings, chunk, { chunk, sink } };
	struct cursor events = jfr_chunk_events(chunk);

	jfr_meanings_survey(meanings, chunk);
	for (struct jfr_event event; jfr_event_next(&events, &event);)
		read_event(&reader, &event);
	reader.has_seen_all = true;
	vector_for_each(event, &reader.postponed)
		read_event(&reader, event);
	if (reader.origins.has_truncated_stack)
		sink_notice(sink,
			    "the stacks under [truncated] lack their outer frames; record with "
			    "-XX:FlightRecorderOptions=stackdepth=2048");
	if (jfr_chunk_is_overexpanded(chunk))
		return error_format(ERROR_UNREADABLE,
				    "byte %" PRIu64
				    ": the names of a chunk expand to more than 100 times its size",
				    chunk->offset);

	struct error *damage = chunk->damage;
	chunk->damage = NULL;
	return damage;
}

static struct error *read_recording(struct stream *stream, struct sink *sink)
{
	struct jfr_meanings *meanings = jfr_meanings_create(sink);
	struct error *err = NULL;

	while ((!err || err->kind == ERROR_DAMAGED) && stream_peek(stream, 1).length) {
		SCOPED(jfr_chunk_deinit) struct jfr_chunk chunk = { 0 };
		struct error *fault = jfr_chunk_read(&chunk, stream);

		if (fault) {
			err = error_graver(err, fault);
			break;
		}
		if (!chunk.offset)
			sink_set_time_origin(sink, chunk.start_ns);
		err = error_graver(err, read_events(meanings, &chunk, sink));
	}
	jfr_meanings_destroy(meanings);
	return err;
}

static enum confidence detect(struct text head)
{
	return text_starts_with(head, JFR_MAGIC) ? FORMAT_SURE : FORMAT_NO;
}

const struct format jfr_format = {
	.name = "jfr",
	.extensions = (const char *const[]){ ".jfr", NULL },
	.detect = detect,
	.read = read_recording,
};
