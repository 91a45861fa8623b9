/* Takes the place of the sink in the decoder, and passes on what it is given as messages. */
#pragma once

#include "stages/model/sink.h"

struct relay;

/*
 * Takes over standard output; a process has one relay. What was relayed is sent even after a crash.
 * The process ends when `patience_seconds` of CPU time bring no batch of messages.
 */
struct relay *relay_open(uint64_t patience_seconds);

/* `err` may be NULL. */
void relay_close(struct relay *relay, const struct error *err);

/* The catalog of the names in relayed events. */
struct catalog *relay_catalog(struct relay *relay);

/* One record. The frames of `event` are names, of the kernel's functions; 0 for an unknown one. */
void relay_event(struct relay *relay, const struct sched_event *event);

void relay_filtered(struct relay *relay);
void relay_malformed(struct relay *relay, struct text cause);

/* Also gives a SCHED_LOST. A known time is that at which the CPU's events go on. */
void relay_lost(struct relay *relay, int32_t cpu, int64_t time, uint64_t events);

/*
 * A CPU's events are missing from here until its next one, if any. Any thread that is not on
 * another CPU may be running there, so until then a loss goes before every event.
 */
void relay_break_off(struct relay *relay, int32_t cpu);

void relay_host(struct relay *relay, struct text host);
