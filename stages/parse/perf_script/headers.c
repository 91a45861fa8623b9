#include "stages/parse/perf_script/headers.h"

#include "stages/base/hash.h"

/* Short texts are compared in place, 16 bytes at a time, since a call to memcmp() costs more. */
static inline bool is_known(const struct known_text *known, struct text text)
{
	enum { STEP = 16 };

	if (text.length != known->length)
		return false;
	if (text.length < STEP)
		return text.length && memcmp(known->bytes, text.bytes, text.length) == 0;

	size_t last = text.length - STEP;
	for (size_t at = 0; at < last; at += STEP)
		if (memcmp(known->bytes + at, text.bytes + at, STEP) != 0)
			return false;
	return memcmp(known->bytes + last, text.bytes + last, STEP) == 0;
}

static void make_known(struct known_text *known, struct text text)
{
	known->length = text.length <= KNOWN_TEXT_SIZE ? text.length : 0;
	if (known->length)
		memcpy(known->bytes, text.bytes, known->length);
}

static void set_thread(struct known_thread *known, struct perf_thread thread, struct sink *sink)
{
	*known = (struct known_thread){ .comm = catalog_add_name(sink_catalog(sink), thread.comm),
					.has_real_comm = !text_starts_with(thread.comm, TEXT(":")),
					.cpu = thread.cpu,
					.pid = thread.pid,
					.tid = thread.tid };
}

static const struct known_thread *thread_of(struct header_cache *cache, struct text text,
					    struct sink *sink)
{
	struct known_thread *known = &cache->threads[XXH3_64bits(text.bytes, text.length) %
						     ARRAY_LENGTH(cache->threads)];

	if (unlikely(!is_known(&known->text, text))) {
		set_thread(known, perf_parse_thread(text), sink);
		make_known(&known->text, text);
	}
	return known;
}

static uint8_t choices_of(const struct perf_dialect *dialect)
{
	return 1 | dialect->naming.clocks_overlap << 1 | dialect->naming.others_overlap << 2 |
	       dialect->naming.has_switches << 3 | dialect->naming.clock << 4;
}

static NOINLINE void set_event(struct known_event *known, const struct perf_dialect *dialect,
			       struct text printed, struct sink *sink)
{
	AUTO_VECTOR struct buffer scratch = { 0 };
	struct text name = printed.length ? perf_event_name(printed, &scratch) : TEXT("unnamed");

	*known = (struct known_event){
		.with_period = perf_event_metric(sink, name, printed, true, dialect->naming),
		.without_period = perf_event_metric(sink, name, printed, false, dialect->naming),
		.wait_frame = perf_event_wait(sink, name, dialect->naming),
		.is_tracepoint = text_find_byte(name, ':'),
		.choices = choices_of(dialect),
	};
	if (known->is_tracepoint)
		known->tracepoint = tracepoint_named(sink_catalog(sink), name);
	make_known(&known->name, printed);
}

static inline const struct known_event *meaning_of(struct header_cache *cache,
						   const struct perf_dialect *dialect,
						   struct text name, struct sink *sink)
{
	struct known_event *known =
		&cache->events[XXH3_64bits(name.bytes, name.length) % ARRAY_LENGTH(cache->events)];

	if (unlikely(!is_known(&known->name, name) || known->choices != choices_of(dialect)))
		set_event(known, dialect, name, sink);
	return known;
}

/* Reads what follows a time stamp. Returns NULL if it is no event. */
static inline const struct known_event *read_event(struct header_cache *cache,
						   const struct perf_dialect *dialect,
						   struct text text, struct sink *sink,
						   struct perf_event *ret)
{
	for (const struct known_lead *lead = cache->leads;
	     lead < cache->leads + ARRAY_LENGTH(cache->leads); lead++) {
		size_t length = lead->text.length;

		if (is_known(&lead->text, text_head(text, length)) &&
		    (text.length == length || text.bytes[length] == ' ') &&
		    lead->meaning.choices == choices_of(dialect)) {
			*ret = (struct perf_event){ TEXT(""), lead->period,
						    text_after(text, length) };
			return &lead->meaning;
		}
	}
	if (!perf_parse_event(text, ret))
		return NULL;
	/* The name of a side-band record may hold its fields, and would flood the catalog. */
	if (ret->is_side_band || !ret->name.length)
		return meaning_of(cache, dialect, ret->is_side_band ? TEXT("side-band") : ret->name,
				  sink);

	struct known_lead *lead = &cache->leads[cache->next_lead++ % ARRAY_LENGTH(cache->leads)];
	make_known(&lead->text, text_between(text.bytes, ret->payload.bytes));
	lead->period = ret->period;
	lead->meaning = *meaning_of(cache, dialect, ret->name, sink);
	return &lead->meaning;
}

static inline void fill_record(struct perf_record *record, const struct known_thread *thread,
			       int64_t time, const struct known_event *event)
{
	bool has_period = record->event.period >= 0;

	record->has_real_comm = thread->has_real_comm;
	record->tracepoint = event->tracepoint;
	record->wait_frame = event->wait_frame;

	/* Member by member: an initialiser would first clear the struct, which showed in profiles.
	 */
	struct sample *sample = &record->sample;
	sample->depth = 0;
	sample->metric = has_period ? event->with_period : event->without_period;
	sample->comm = thread->comm;
	sample->cpu = event->wait_frame ? ID_UNKNOWN : thread->cpu;
	sample->pid = thread->pid;
	sample->tid = thread->tid;
	sample->time = time;
	sample->cost = (struct cost){ 1, (has_period ? record->event.period : 1) * DECIMAL_ONE };
	sample->is_tracepoint = event->is_tracepoint;
	sample->on_idle_thread = thread->tid == 0 && !event->is_tracepoint;
}

static NOINLINE bool read_untimed_header(struct header_cache *cache,
					 const struct perf_dialect *dialect, struct text line,
					 struct sink *sink, struct perf_record *ret)
{
	struct perf_header header;
	struct known_thread thread;

	if (!perf_parse_header(line, &header))
		return false;
	set_thread(&thread, header.thread, sink);
	ret->event = header.event;

	fill_record(ret, &thread, header.time, meaning_of(cache, dialect, header.event.name, sink));
	return true;
}

bool perf_read_header(struct header_cache *cache, const struct perf_dialect *dialect,
		      struct text line, struct sink *sink, struct perf_record *ret)
{
	struct perf_timed_line parts;
	if (unlikely(!perf_split_at_time(line, &parts)))
		return read_untimed_header(cache, dialect, line, sink, ret);

	const struct known_event *event =
		read_event(cache, dialect, parts.event, sink, &ret->event);
	if (event)
		fill_record(ret, thread_of(cache, parts.thread, sink), parts.time, event);
	return event;
}
