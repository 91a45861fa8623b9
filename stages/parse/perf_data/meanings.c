#include "stages/parse/perf_data/meanings.h"

void meanings_deinit(struct meanings *meanings)
{
	vector_deinit(&meanings->of_events);
	id_map_deinit(&meanings->spellings);
}

/* The value of the next "key:value;". */
static struct text take_value(struct text *line)
{
	struct text item = text_take_until(line, ';');

	text_take_until(&item, ':');
	return item;
}

static uint32_t take_number(struct text *line)
{
	int64_t number;

	return text_to_integer(take_value(line), &number) ? (uint32_t)number : 0;
}

/* The lines that matter are "field:char comm[16]; offset:8; size:16; signed:0;". */
static void add_fields(struct raw_layout *layout, struct text format)
{
	while (format.length) {
		struct text line = text_trim(text_take_until(&format, '\n'));
		if (!text_starts_with(line, TEXT("field:")))
			continue;

		struct text type = take_value(&line), name = text_take_last_word(&type);
		struct raw_field field = { .is_elsewhere =
						   text_starts_with(type, TEXT("__data_loc")) };

		field.offset = take_number(&line);
		field.size = take_number(&line);
		field.is_signed = take_number(&line);
		raw_layout_add(layout, text_take_until(&name, '['), field);
	}
}

static void add_meaning(struct meanings *meanings, const struct recording *recording,
			const struct recorded_event *event, struct text name, struct text spelling,
			struct sink *sink)
{
	const struct tracepoint_format *format = recording_format(recording, event);
	struct meaning meaning = { .is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT,
				   .is_off_cpu = text_equal(name, PERF_OFF_CPU_EVENT) };

	meaning.is_weighed = !meaning.is_tracepoint &&
			     (event->attr.sample_type & PERF_SAMPLE_PERIOD || !event->attr.freq);
	if (format && event->attr.sample_type & PERF_SAMPLE_RAW) {
		meaning.layout.tracepoint =
			tracepoint_named(sink_catalog(sink), text_of(format->name));
		add_fields(&meaning.layout, text_of(format->text));
	}
	perf_naming_learn(&meanings->naming, &meanings->spellings, sink, name, spelling);
	meanings->has_switch_tracepoint |= meaning.layout.tracepoint.type == TRACEPOINT_SWITCH;
	meanings->naming.has_switches |=
		event->attr.context_switch || meanings->has_switch_tracepoint;
	vector_push(&meanings->of_events, meaning);
}

static void choose_metric(const struct meanings *meanings, struct meaning *meaning,
			  struct text name, struct text spelling, struct sink *sink)
{
	meaning->metric =
		perf_event_metric(sink, name, spelling, meaning->is_weighed, meanings->naming);
	meaning->wait_frame = perf_event_wait(sink, name, meanings->naming);
}

void meanings_update(struct meanings *meanings, const struct recording *recording,
		     struct sink *sink)
{
	AUTO_VECTOR struct buffer printed = { 0 }, scratch = { 0 };
	size_t first = meanings->of_events.length;

	/* A metric depends on what the other events are. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = first; i < recording->events.length; i++) {
			const struct recorded_event *event = &recording->events.items[i];
			struct text spelling = recording_event_name(recording, event, &printed);
			struct text name = perf_event_name(spelling, &scratch);

			if (pass == 0)
				add_meaning(meanings, recording, event, name, spelling, sink);
			else
				choose_metric(meanings, &meanings->of_events.items[i], name,
					      spelling, sink);
		}
	}
}
