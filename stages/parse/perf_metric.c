#include "stages/parse/perf_metric.h"

/* Only the precision `p` repeats, which tells `cycles:upp` from a tracepoint `probe:keep`. */
static bool is_modifiers(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!text_find_byte(TEXT("ukhIGHpPSDWebR"), text.bytes[i]) ||
		    (text.bytes[i] != 'p' && text_find_byte(text_head(text, i), text.bytes[i])))
			return false;
	return true;
}

static struct text without_modifiers(struct text event)
{
	const char *colon = text_find_last_byte(event, ':');

	if (colon && is_modifiers(text_between(colon + 1, text_end(event))))
		return text_between(event.bytes, colon);
	return event;
}

/* Terms that say how an event is sampled. The others say what is counted, and so must stay. */
static bool is_sampling_term(struct text term)
{
	static const char *const names[] = {
		"period",      "freq",	  "time",	"call-graph", "stack-size",
		"max-stack",   "inherit", "no-inherit", "overwrite",  "no-overwrite",
		"branch_type", "nr",	  "percore",	"aux-output", "aux-sample-size",
	};
	struct text name = text_take_until(&term, '=');

	return text_is_among(name, names) || !name.length;
}

struct text perf_event_name(struct text event, struct buffer *scratch)
{
	event = without_modifiers(event);

	const char *open = text_find_byte(event, '/'), *close = text_find_last_byte(event, '/');
	if (open == close)
		return event;

	struct text source = text_between(event.bytes, open), terms = text_between(open + 1, close);
	if (text_is(source, "cpu_core") || text_is(source, "cpu_atom"))
		source = TEXT("cpu");

	buffer_set(scratch, source);
	while (terms.length) {
		struct text term = text_take_until(&terms, ',');

		if (!is_sampling_term(term))
			buffer_format(scratch, "%c%.*s",
				      scratch->length == source.length ? '/' : ',',
				      TEXT_ARGS(term));
	}
	if (scratch->length == source.length)
		return without_modifiers(source);

	/* cpu/cycles/ is plain cycles. */
	struct text kept = text_after(buffer_text(scratch), source.length + 1);
	if (text_is(source, "cpu") && !text_find_byte(kept, '=') && !text_find_byte(kept, ','))
		return without_modifiers(kept);
	vector_push(scratch, '/');
	return buffer_text(scratch);
}

static bool is_clock(struct text name)
{
	return text_is(name, "cpu-clock") || text_is(name, "task-clock") ||
	       text_equal(name, PERF_OFF_CPU_EVENT);
}

/* A bit for each kind of work that the event counts: the user's or the kernel's, by type of core.
 */
static unsigned int scopes_of(struct text event)
{
	enum { IN_USER = 1, IN_KERNEL = 2 };
	const char *slash = text_find_last_byte(event, '/');
	struct text modifiers =
		text_between(slash ?: text_end(without_modifiers(event)), text_end(event));
	unsigned int scopes = (text_find_byte(modifiers, 'u') ? IN_USER : 0) |
			      (text_find_byte(modifiers, 'k') ? IN_KERNEL : 0);

	return (scopes ?: IN_USER | IN_KERNEL)
	       << (text_starts_with(event, TEXT("cpu_atom/")) ? 2 : 0);
}

void perf_naming_learn(struct perf_naming *naming, struct id_map *spellings, struct sink *sink,
		       struct text name, struct text spelling)
{
	/* perf adds dummy events, which have no samples. */
	if (!spelling.length || text_starts_with(name, TEXT("dummy")))
		return;
	if (text_is(name, "cpu-clock"))
		naming->clock = PERF_CPU_CLOCK;
	else if (text_is(name, "task-clock") && !naming->clock)
		naming->clock = PERF_TASK_CLOCK;

	bool *overlaps = is_clock(name) ? &naming->clocks_overlap : &naming->others_overlap;
	uint32_t name_id = catalog_add_name(sink_catalog(sink), name),
		 spelling_id = catalog_add_name(sink_catalog(sink), spelling);

	for (unsigned int scopes = scopes_of(spelling); scopes; scopes &= scopes - 1) {
		struct id_map_slot *first =
			id_map_claim(spellings, pair_key(name_id, __builtin_ctz(scopes)));

		first->id = first->id ?: spelling_id;
		*overlaps |= first->id != spelling_id;
	}
}

/* Where switches tell of the same waits, off-CPU samples would count them again. */
static bool tells_waits(struct text name, struct perf_naming naming)
{
	return text_equal(name, PERF_OFF_CPU_EVENT) && !naming.has_switches;
}

uint32_t perf_event_wait(struct sink *sink, struct text name, struct perf_naming naming)
{
	return tells_waits(name, naming) ? sink_frame(sink, TEXT("[blocked: unknown]"), TEXT(""))
					 : 0;
}

uint32_t perf_event_metric(struct sink *sink, struct text name, struct text spelling,
			   bool has_period, struct perf_naming naming)
{
	bool keeps_spelling = is_clock(name) ? naming.clocks_overlap : naming.others_overlap;
	struct text shown = keeps_spelling && spelling.length ? spelling : name;
	bool is_time = tells_waits(name, naming) ||
		       text_is(shown, naming.clock == PERF_TASK_CLOCK ? "task-clock" : "cpu-clock");

	if (!has_period)
		return sink_metric(sink, shown, TEXT("samples"));
	return sink_metric(sink, is_time ? TEXT("time") : shown,
			   is_clock(name) ? TEXT("ns") : TEXT("count"));
}
