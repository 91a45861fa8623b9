#include "stages/parse/kernel_traces/decoder/relay.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

#include "stages/base/vector.h"
#include "stages/parse/kernel_traces/messages.h"

struct relay {
	int channel;
	struct catalog *catalog;
	uint32_t names_sent;
	VECTOR(int32_t) broken_cpus;
	struct itimerval patience;
	size_t length;
	char batch[BATCH_SIZE];
};

/* For the signal handler. */
static struct relay *only_relay;

static void send_batch(struct relay *relay)
{
	for (size_t sent = 0; sent < relay->length;) {
		ssize_t result = write(relay->channel, relay->batch + sent, relay->length - sent);

		if (result < 0)
			_exit(EXIT_FAILURE);
		sent += (size_t)result;
	}
	relay->length = 0;
}

static void send_message(struct relay *relay, enum message_type type, uint64_t number,
			 struct text body)
{
	struct message message = { type, (uint32_t)MIN(body.length, LONGEST_BODY), number };

	if (relay->length + sizeof(message) + message.length > BATCH_SIZE) {
		setitimer(ITIMER_PROF, &relay->patience, NULL);
		send_batch(relay);
	}
	memcpy(relay->batch + relay->length, &message, sizeof(message));
	memcpy(relay->batch + relay->length + sizeof(message), body.bytes, message.length);
	/* The signal handler must see whole messages only. */
	atomic_signal_fence(memory_order_release);
	relay->length += sizeof(message) + message.length;
}

struct catalog *relay_catalog(struct relay *relay)
{
	return relay->catalog;
}

static void send_event(struct relay *relay, const struct sched_event *event, uint64_t records)
{
	while (relay->names_sent < interner_id_limit(&relay->catalog->names))
		send_message(relay, MESSAGE_NAME, 0,
			     catalog_name(relay->catalog, relay->names_sent++));
	if (event->depth)
		send_message(relay, MESSAGE_FRAMES, 0,
			     (struct text){ (const char *)event->frames,
					    event->depth * sizeof(*event->frames) });
	send_message(relay, MESSAGE_EVENT, records,
		     (struct text){ (const char *)event, offsetof(struct sched_event, frames) });
}

void relay_break_off(struct relay *relay, int32_t cpu)
{
	relay_lost(relay, cpu, TIME_UNKNOWN, 0);
	if (cpu != ID_UNKNOWN)
		vector_push(&relay->broken_cpus, cpu);
}

static void resume(struct relay *relay, int32_t resumed)
{
	size_t kept = 0;

	vector_for_each(cpu, &relay->broken_cpus)
		if (*cpu != resumed)
			relay->broken_cpus.items[kept++] = *cpu;
	relay->broken_cpus.length = kept;
}

static void repeat_loss(struct relay *relay, const struct sched_event *next)
{
	resume(relay, next->cpu);
	if (relay->broken_cpus.length)
		send_event(relay, &SCHED_EVENT(SCHED_LOST, next->time, relay->broken_cpus.items[0]),
			   0);
}

void relay_event(struct relay *relay, const struct sched_event *event)
{
	if (unlikely(relay->broken_cpus.length))
		repeat_loss(relay, event);
	send_event(relay, event, 1);
}

void relay_filtered(struct relay *relay)
{
	send_message(relay, MESSAGE_FILTERED, 0, TEXT(""));
}

void relay_malformed(struct relay *relay, struct text cause)
{
	send_message(relay, MESSAGE_MALFORMED, 0, cause);
}

void relay_lost(struct relay *relay, int32_t cpu, int64_t time, uint64_t events)
{
	if (time != TIME_UNKNOWN)
		resume(relay, cpu);
	send_message(relay, MESSAGE_LOST, events, TEXT(""));
	send_event(relay, &SCHED_EVENT(SCHED_LOST, time, cpu), 0);
}

void relay_host(struct relay *relay, struct text host)
{
	send_message(relay, MESSAGE_HOST, 0, host);
}

/* The handler runs once, so the signal then ends the process. */
static void send_last_batch(int signal)
{
	send_batch(only_relay);
	raise(signal);
}

static void send_last_batch_on_crash(void)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGPROF };
	struct sigaction action = { .sa_handler = send_last_batch, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_LENGTH(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
}

struct relay *relay_open(uint64_t patience_seconds)
{
	struct relay *relay = only_relay = NEW(struct relay);

	relay->catalog = catalog_create();
	/* Libraries print, which must not get among the messages. */
	relay->channel = dup(STDOUT_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	send_last_batch_on_crash();
	relay->patience.it_value.tv_sec = (time_t)patience_seconds;
	setitimer(ITIMER_PROF, &relay->patience, NULL);
	return relay;
}

void relay_close(struct relay *relay, const struct error *err)
{
	send_message(relay, MESSAGE_END, err ? err->kind : 0,
		     err ? text_of(err->message) : TEXT(""));
	send_batch(relay);
}
