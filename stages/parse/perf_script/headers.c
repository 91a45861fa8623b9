#include "stages/parse/perf_script/headers.h"

/* Short texts are compared in place, a word at a time, since a call to memcmp() costs more. */
static inline bool is_known(const struct known_text *known, struct text text)
{
	enum { STEP = 8 };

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

static NOINLINE void set_thread(struct known_thread *known, struct perf_thread thread,
				struct sink *sink)
{
	*known = (struct known_thread){ .comm = catalog_add_name(sink_catalog(sink), thread.comm),
					.has_real_comm = !text_starts_with(thread.comm, TEXT(":")),
					.cpu = thread.cpu,
					.pid = thread.pid,
					.tid = thread.tid };
}

static inline const struct known_thread *thread_of(struct header_cache *cache, struct text text,
						   struct sink *sink)
{
	XXH128_hash_t key = XXH3_128bits(text.bytes, text.length);
	struct known_thread *known = &cache->threads[key.low64 % ARRAY_LENGTH(cache->threads)];

	if (unlikely(!XXH128_isEqual(known->key, key))) {
		set_thread(known, perf_parse_thread(text), sink);
		known->key = key;
	}
	return known;
}

void header_cache_use(struct header_cache *cache, struct perf_naming naming)
{
	if (perf_namings_equal(cache->naming, naming))
		return;
	cache->naming = naming;
	memset(cache->events, 0, sizeof(cache->events));
	memset(cache->leads, 0, sizeof(cache->leads));
	memset(&cache->whole, 0, sizeof(cache->whole));
}

static NOINLINE void set_event(struct known_event *known, struct perf_naming naming,
			       struct text printed, struct sink *sink)
{
	AUTO_VECTOR struct buffer scratch = { 0 };
	struct text name = printed.length ? perf_event_name(printed, &scratch) : TEXT("unnamed");

	*known = (struct known_event){
		.with_period = perf_event_metric(sink, name, printed, true, naming),
		.without_period = perf_event_metric(sink, name, printed, false, naming),
		.wait_frame = perf_event_wait(sink, name, naming),
		.is_tracepoint = text_find_byte(name, ':'),
	};
	if (known->is_tracepoint)
		known->tracepoint = tracepoint_named(sink_catalog(sink), name);
	make_known(&known->name, printed);
}

static const struct known_event *meaning_of(struct header_cache *cache, struct text name,
					    struct sink *sink)
{
	struct known_event *known =
		&cache->events[XXH3_64bits(name.bytes, name.length) % ARRAY_LENGTH(cache->events)];

	if (!is_known(&known->name, name))
		set_event(known, cache->naming, name, sink);
	return known;
}

static NOINLINE const struct known_event *read_new_event(struct header_cache *cache,
							 struct text text, struct sink *sink,
							 struct perf_event *ret)
{
	if (!perf_parse_event(text, ret))
		return NULL;
	/* The name of a side-band record may hold its fields, and would flood the catalog. */
	if (ret->is_side_band || !ret->name.length)
		return meaning_of(cache, ret->is_side_band ? TEXT("side-band") : ret->name, sink);

	struct known_lead *lead = &cache->leads[cache->next_lead++ % ARRAY_LENGTH(cache->leads)];
	struct text period = text_trim_end(text_between(text.bytes, ret->name.bytes));

	make_known(&lead->period_text, period);
	make_known(&lead->name_text, lead->period_text.length == period.length
					     ? text_between(text_end(period), ret->payload.bytes)
					     : TEXT(""));
	lead->period = ret->period;
	lead->meaning = *meaning_of(cache, ret->name, sink);
	return &lead->meaning;
}

/* Whether `text` starts as the lead does, but perhaps for another period in the same columns. */
static inline bool follows(const struct known_lead *lead, struct text text, struct perf_event *ret)
{
	size_t name_at = lead->period_text.length, end = name_at + lead->name_text.length;

	if (text.length < end ||
	    !is_known(&lead->name_text, text_after(text_head(text, end), name_at)) ||
	    (text.length > end && text.bytes[end] != ' '))
		return false;
	*ret = (struct perf_event){ TEXT(""), lead->period, text_after(text, end) };
	return !name_at || is_known(&lead->period_text, text_head(text, name_at)) ||
	       perf_parse_period(text_trim_start(text_head(text, name_at)), &ret->period);
}

/* Reads what follows a time stamp. Returns NULL if it is no event. */
static inline const struct known_event *read_event(struct header_cache *cache, struct text text,
						   struct sink *sink, struct perf_event *ret)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cache->leads); i++)
		if (follows(&cache->leads[i], text, ret))
			return &cache->leads[i].meaning;
	return read_new_event(cache, text, sink, ret);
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

static NOINLINE bool read_untimed_header(struct header_cache *cache, struct text line,
					 struct sink *sink, struct perf_record *ret)
{
	struct perf_header header;
	struct known_thread thread;

	if (!perf_parse_header(line, &header))
		return false;
	set_thread(&thread, header.thread, sink);
	ret->event = header.event;

	fill_record(ret, &thread, header.time, meaning_of(cache, header.event.name, sink));
	return true;
}

static NOINLINE FLATTEN bool parse_header(struct header_cache *cache, struct text line,
					  struct sink *sink, struct perf_record *ret)
{
	struct perf_timed_line parts;
	if (unlikely(!perf_split_at_time(line, &parts)))
		return read_untimed_header(cache, line, sink, ret);

	const struct known_event *event = read_event(cache, parts.event, sink, &ret->event);
	if (!event)
		return false;
	fill_record(ret, thread_of(cache, parts.thread, sink), parts.time, event);
	header_memo_offer(&cache->whole, line, parts.event.bytes - 1, ret);
	return true;
}

FLATTEN bool perf_read_header(struct header_cache *cache, struct text line, struct sink *sink,
			      struct perf_record *ret)
{
	return header_memo_find(&cache->whole, line, ret) || parse_header(cache, line, sink, ret);
}
