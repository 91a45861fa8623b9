/*
 * Reads the streams of one CTF trace with libbabeltrace2, and merges their events by time.
 *
 * babeltrace's own muxer ends the whole trace at a time stamp that goes backwards, as real traces
 * have them, and at the first stream that is damaged.
 */
#include "stages/parse/kernel_traces/decoder/ctf_events.h"
#include "stages/parse/kernel_traces/decoder/ctf_mending.h"
#include "stages/parse/kernel_traces/decoder/decoders.h"
#include "stages/parse/time_heap.h"

struct source {
	const bt_port_output *port;
	bt_self_component_port_input *input;
	bt_message_iterator *iterator;
	bt_message_array_const messages; /* of which the first is the stream's next event */
	uint64_t count;
	int32_t cpu;
	uint64_t lost; /* before that event */
	uint64_t lost_after_packet;
};

struct merge {
	struct relay *relay;
	struct ctf_events *events;
	VECTOR(struct source) sources;
	struct error *error;
	bool is_cut; /* so that what follows the end of a stream is not known */
};

/* The root cause, less its addresses and absolute paths, which differ between machines. */
static struct error *take_library_error(enum error_kind kind)
{
	const bt_error *error = bt_current_thread_take_error();
	struct text cause = TEXT("no cause given");

	if (error && bt_error_get_cause_count(error))
		cause = text_of(
			bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0)));
	cause = text_take_until(&cause, ':');

	struct text words = text_take_until(&cause, '/'), file = text_file_name(cause);
	return error_format(kind, "cut short or corrupt; libbabeltrace2 says: %.*s%.*s",
			    TEXT_ARGS(words), TEXT_ARGS(file));
}

static void drop_message(struct source *source)
{
	bt_message_put_ref(*source->messages++);
	source->count--;
}

static bool fetch_messages(struct merge *merge, struct source *source)
{
	bt_message_iterator_next_status status =
		bt_message_iterator_next(source->iterator, &source->messages, &source->count);

	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
		return true;
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
		merge->error = error_graver(merge->error, take_library_error(ERROR_DAMAGED));
	source->lost += source->lost_after_packet;
	if (source->lost)
		relay_lost(merge->relay, source->cpu, TIME_UNKNOWN, source->lost);
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END || source->lost || merge->is_cut)
		relay_break_off(merge->relay, source->cpu);
	return false;
}

static bool read_time(const bt_message *message, int64_t *ret)
{
	return bt_message_event_borrow_stream_class_default_clock_class_const(message) &&
	       bt_clock_snapshot_get_ns_from_origin(
		       bt_message_event_borrow_default_clock_snapshot_const(message), ret) ==
		       BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK;
}

static void read_notice(struct merge *merge, struct source *source, const bt_message *message)
{
	uint64_t count = 1;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		if (!merge->events)
			merge->events = ctf_events_create(
				merge->relay,
				bt_stream_borrow_trace_const(
					bt_message_stream_beginning_borrow_stream_const(message)));
		break;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		source->cpu =
			ctf_packet_cpu(bt_message_packet_beginning_borrow_packet_const(message));
		break;
	case BT_MESSAGE_TYPE_PACKET_END:
		source->lost += source->lost_after_packet;
		source->lost_after_packet = 0;
		break;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		/* This comes before the packet that counts them, but they follow its last event. */
		source->lost_after_packet +=
			bt_message_discarded_events_get_count(message, &count) ? count : 1;
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		source->lost += bt_message_discarded_packets_get_count(message, &count) ? count : 1;
		break;
	case BT_MESSAGE_TYPE_EVENT:
		bt_current_thread_clear_error();
		relay_malformed(merge->relay, TEXT("an event has no time, or one out of range"));
		break;
	default:
		break;
	}
}

/* Moves to the stream's next event, if there is one. */
static bool seek_event(struct merge *merge, struct source *source, int64_t *ret_time)
{
	for (; source->count || fetch_messages(merge, source); drop_message(source)) {
		const bt_message *message = *source->messages;

		if (bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT &&
		    read_time(message, ret_time)) {
			if (source->lost)
				relay_break_off(merge->relay, source->cpu);
			return true;
		}
		read_notice(merge, source, message);
	}
	return false;
}

static void merge_sources(struct merge *merge)
{
	AUTO_VECTOR time_heap heap = { 0 };
	int64_t time = 0;

	for (size_t i = 0; i < merge->sources.length; i++)
		if (seek_event(merge, &merge->sources.items[i], &time))
			time_heap_add(&heap, (struct timed_source){ time, i });

	while (heap.length) {
		struct source *source = &merge->sources.items[heap.items[0].source];

		time = heap.items[0].time;
		if (source->lost)
			relay_lost(merge->relay, source->cpu, time, source->lost);
		source->lost = 0;
		ctf_events_read(merge->events,
				bt_message_event_borrow_event_const(*source->messages), time,
				source->cpu);
		drop_message(source);

		bool has_event = seek_event(merge, source, &time);
		time_heap_advance(&heap, has_event, time);
	}
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
	  const bt_value *parameters, void *context)
{
	struct merge *merge = context;

	bt_self_component_set_data(bt_self_component_sink_as_self_component(self), merge);
	vector_for_each(source, &merge->sources) {
		AUTO_FREE char *name = string_format("%td", source - merge->sources.items);

		if (bt_self_component_sink_add_input_port(self, name, NULL, &source->input))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume_all(bt_self_component_sink *self)
{
	struct merge *merge =
		bt_self_component_get_data(bt_self_component_sink_as_self_component(self));

	vector_for_each(source, &merge->sources)
		if (bt_message_iterator_create_from_sink_component(self, source->input,
								   &source->iterator))
			return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	merge_sources(merge);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static int compare_sources(const void *a, const void *b)
{
	return strcmp(
		bt_port_get_name(bt_port_output_as_port_const(((const struct source *)a)->port)),
		bt_port_get_name(bt_port_output_as_port_const(((const struct source *)b)->port)));
}

static bool add_sources(struct merge *merge, bt_graph *graph, const bt_plugin *plugin,
			const char *folder)
{
	bt_value *parameters = memory_require(bt_value_map_create()), *inputs;
	const bt_component_source *files;

	if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, folder) ||
	    bt_graph_add_source_component(
		    graph, bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"),
		    "files", parameters, BT_LOGGING_LEVEL_NONE, &files))
		return false;
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(files); i++)
		vector_push(&merge->sources,
			    (struct source){
				    bt_component_source_borrow_output_port_by_index_const(files, i),
				    .cpu = ID_UNKNOWN });
	/* Ports come in the order of the directory, which must not decide between equal times. */
	vector_sort(&merge->sources, compare_sources);
	return true;
}

static bool add_sink(struct merge *merge, bt_graph *graph)
{
	bt_component_class_sink *class =
		memory_require(bt_component_class_sink_create("merge", consume_all));
	const bt_component_sink *sink;

	bt_component_class_sink_set_initialize_method(class, add_ports);
	if (bt_graph_add_sink_component_with_initialize_method_data(
		    graph, class, "merge", NULL, merge, BT_LOGGING_LEVEL_NONE, &sink))
		return false;
	for (size_t i = 0; i < merge->sources.length; i++)
		if (bt_graph_connect_ports(
			    graph, merge->sources.items[i].port,
			    bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL))
			return false;
	return true;
}

static bool opens(const char *folder, const void *plugin)
{
	struct merge trial = { 0 };
	bt_graph *graph = memory_require(bt_graph_create(0));
	bool has_opened = add_sources(&trial, graph, plugin, folder);

	bt_current_thread_clear_error();
	bt_graph_put_ref(graph);
	vector_deinit(&trial.sources);
	return has_opened;
}

static struct error *read_trace(struct merge *merge, const bt_plugin *plugin, const char *folder)
{
	bt_graph *graph = memory_require(bt_graph_create(0));

	if (!add_sources(merge, graph, plugin, folder) || !add_sink(merge, graph) ||
	    bt_graph_run(graph))
		return take_library_error(ERROR_UNREADABLE);
	return merge->error;
}

struct error *decode_ctf(struct relay *relay, const char *folder)
{
	struct merge merge = { relay };
	const bt_plugin *plugin;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	/* Only the system's plugins, so that nothing in the user's home changes the result. */
	if (bt_plugin_find("ctf", BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin))
		return error_format(ERROR_UNREADABLE,
				    "libbabeltrace2's ctf plugin is not installed");

	SCOPED(mended_trace_remove) struct mended_trace mended = { 0 };
	struct error *err = read_trace(&merge, plugin, folder);
	if (!err || merge.sources.length || !ctf_mend(folder, opens, plugin, &mended) ||
	    !opens(mended.folder, plugin))
		return err;

	merge.is_cut = true;
	return read_trace(&merge, plugin, mended.folder)
		       ?: error_format(ERROR_DAMAGED, "%s: cut short; the last packet is left out",
				       mended.cut_streams.items);
}
