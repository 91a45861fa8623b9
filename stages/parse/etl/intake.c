/* Sorts each event into the part of the recording that needs it. */
#include "stages/base/utf16_text.h"
#include "stages/parse/etl/recording.h"

enum kernel_event {
	PROCESS_START = 0x0301,
	PROCESS_END = 0x0302,
	PROCESS_AT_START = 0x0303,
	PROCESS_AT_END = 0x0304,
	PROCESS_MODULE_LOAD = 0x030a,
	THREAD_START = 0x0501,
	THREAD_END = 0x0502,
	THREAD_AT_START = 0x0503,
	THREAD_AT_END = 0x0504,
	SWITCH = 0x0524,
	COMPACT_SWITCHES = 0x0525,
	READY_THREAD = 0x0532,
	THREAD_NAME = 0x0548,
	COMPUTER = 0x0b0a,
	SAMPLE = 0x0f2e,
	INTERVAL_CHANGE = 0x0f48,
	INTERVAL_AT_START = 0x0f49,
	INTERVAL_AT_END = 0x0f4a,
	MODULE_UNLOAD = 0x1402,
	MODULE_AT_START = 0x1403,
	MODULE_AT_END = 0x1404,
	MODULE_LOAD = 0x140a,
	STACK = 0x1820,
	STACK_KEY_DELETE = 0x1823,
	STACK_KEY_AT_END = 0x1824,
	STACK_KEY_KERNEL = 0x1825,
	STACK_KEY_USER = 0x1826,
};

/* e13c0d23-ccbc-4e12-931b-d9cc2eee27e4 and a669021c-c450-4609-a035-5af59af4df18. */
#define RUNTIME_GUID TEXT("\x23\x0d\x3c\xe1\xbc\xcc\x12\x4e\x93\x1b\xd9\xcc\x2e\xee\x27\xe4")
#define RUNDOWN_GUID TEXT("\x1c\x02\x69\xa6\x50\xc4\x09\x46\xa0\x35\x5a\xf5\x9a\xf4\xdf\x18")

static void add_sample(struct recording *recording, struct event *event)
{
	struct moment moment = moment_of(HAPPENING_SAMPLE, event->time, event->cpu);

	moment.words[WORD_OTHER] = cursor_little_endian(&event->payload, event->pointer_size);
	moment.words[WORD_TID] = cursor_little_endian(&event->payload, 4);
	moment.words[WORD_DETAILS] = cursor_little_endian(&event->payload, 3);
	if (!event->payload.fault)
		etl_push(recording, event->cpu, &moment);
}

static void add_thread_moment(struct recording *recording, const struct event *event,
			      enum happening what, uint32_t tid)
{
	struct moment moment = moment_of(what, event->time, event->cpu);

	moment.words[WORD_TID] = tid;
	if (!event->payload.fault)
		etl_push(recording, event->cpu, &moment);
}

static void add_thread(struct recording *recording, struct event *event)
{
	/* A thread runs on after its end is logged. */
	uint32_t tid = machine_add_thread(&recording->machine, recording->sink, event,
					  event->id == THREAD_START ? HOLDS_FROM : HOLDS_AROUND);

	if (event->id == THREAD_START && !event->payload.fault) {
		add_thread_moment(recording, event, HAPPENING_THREAD_START, tid);
		stacks_start_thread(&recording->stacks,
				    (struct stack_owner){ event->time, tid, event->cpu->number });
	} else if (event->id == THREAD_END) {
		add_thread_moment(recording, event, HAPPENING_THREAD_END, tid);
	}
}

static void add_interval(struct recording *recording, struct event *event)
{
	enum { TIMER = 0 };
	uint32_t source = cursor_little_endian(&event->payload, 4);
	struct fact after = { .size = 1, .time = event->time }, before = after;

	after.value = cursor_little_endian(&event->payload, 4);
	before.value = cursor_little_endian(&event->payload, 4);
	if (source != TIMER || event->payload.fault)
		return;

	/* A few samples come before the interval is first stated, and after it is last. */
	after.validity = event->id == INTERVAL_CHANGE ? HOLDS_FROM : HOLDS_AROUND;
	before.validity = event->id == INTERVAL_CHANGE ? HOLDS_UNTIL : HOLDS_AROUND;
	if (event->id != INTERVAL_AT_START)
		history_add(&recording->intervals, before);
	if (event->id != INTERVAL_AT_END)
		history_add(&recording->intervals, after);
}

static struct text take_addresses(struct event *event)
{
	return cursor_bytes(&event->payload,
			    roundup(event->payload.rest.length, event->pointer_size));
}

static void add_stack(struct recording *recording, struct event *event)
{
	struct cursor *payload = &event->payload;
	struct stack_owner owner = {
		.time = etl_time(recording, cursor_little_endian(payload, 8)),
		.cpu = event->cpu->number,
	};

	cursor_bytes(payload, 4); /* the pid */
	owner.tid = cursor_little_endian(payload, 4);
	if (event->id == STACK) {
		struct text addresses = take_addresses(event);
		bool is_kernel = addresses.length && text_end(addresses)[-1] & 0x80;

		if (addresses.length)
			stacks_add_piece(&recording->stacks, owner, is_kernel,
					 address_lists_add(&recording->lists, addresses,
							   event->pointer_size));
	} else {
		uint64_t key = cursor_little_endian(payload, event->pointer_size);

		if (!payload->fault)
			stack_keys_use(&recording->keys, key, event->time, owner,
				       event->id == STACK_KEY_KERNEL);
	}
}

static void drop_stack_key(struct recording *recording, struct event *event)
{
	uint64_t key = cursor_little_endian(&event->payload, event->pointer_size);

	/* Even without content, it keeps its uses from the key's next content. */
	stack_keys_drop(
		&recording->keys, key, event->time,
		address_lists_add(&recording->lists, take_addresses(event), event->pointer_size));
}

static void set_host(struct recording *recording, struct event *event)
{
	AUTO_VECTOR struct buffer name = { 0 };

	cursor_bytes(&event->payload, 20); /* speed and sizes */
	utf16_append_as_utf8(&name, cursor_utf16(&event->payload));
	if (name.length)
		sink_set_host(recording->sink, buffer_text(&name));
}

/* Returns whether the event is counted when it is replayed. */
static bool add_kernel_event(struct recording *recording, struct event *event)
{
	struct machine *machine = &recording->machine;

	switch (event->id) {
	case SAMPLE:
		add_sample(recording, event);
		return true;
	case SWITCH:
		etl_add_switch(recording, event);
		return true;
	case COMPACT_SWITCHES:
		etl_add_compact_switches(recording, event);
		return true;
	case READY_THREAD:
		add_thread_moment(recording, event, HAPPENING_WAKEUP,
				  cursor_little_endian(&event->payload, 4));
		return true;
	case STACK:
	case STACK_KEY_KERNEL:
	case STACK_KEY_USER:
		add_stack(recording, event);
		break;
	case STACK_KEY_DELETE:
	case STACK_KEY_AT_END:
		drop_stack_key(recording, event);
		break;
	case PROCESS_START ... PROCESS_AT_END:
		machine_add_process(machine, recording->sink, event,
				    event->id == PROCESS_START ? HOLDS_FROM : HOLDS_AROUND);
		break;
	case THREAD_START ... THREAD_AT_END:
		add_thread(recording, event);
		break;
	case THREAD_NAME:
		machine_name_thread(machine, recording->sink, event);
		break;
	case MODULE_LOAD:
	case PROCESS_MODULE_LOAD:
		machine_add_module(machine, recording->sink, event, HOLDS_FROM);
		break;
	case MODULE_UNLOAD ... MODULE_AT_END:
		machine_add_module(machine, recording->sink, event,
				   event->id == MODULE_UNLOAD ? HOLDS_UNTIL : HOLDS_AROUND);
		break;
	case INTERVAL_CHANGE ... INTERVAL_AT_END:
		add_interval(recording, event);
		break;
	case COMPUTER:
		set_host(recording, event);
		break;
	default:
		break;
	}
	return false;
}

static void add_manifest_event(struct recording *recording, struct event *event)
{
	enum dotnet_provider provider = text_equal(event->provider, RUNTIME_GUID)   ? DOTNET_RUNTIME
					: text_equal(event->provider, RUNDOWN_GUID) ? DOTNET_RUNDOWN
										    : DOTNET_OTHER;

	dotnet_code_add(&recording->machine.code, recording->sink,
			dotnet_event_of(provider, event->id), event->pid, event->time,
			&event->payload);
}

void etl_add(struct recording *recording, struct event *event)
{
	bool is_replayed = false;

	event->time = etl_time(recording, event->ticks);
	if (event->source == FROM_KERNEL)
		is_replayed = add_kernel_event(recording, event);
	else if (event->source == FROM_MANIFEST)
		add_manifest_event(recording, event);
	if (!is_replayed && !event->payload.fault)
		sink_filtered(recording->sink, 1);
}
