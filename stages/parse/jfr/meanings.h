/* What the events of a recording are to the sink: their metric, cost and reason for waiting. */
#pragma once

#include "stages/model/sink.h"
#include "stages/parse/jfr/chunk.h"

/* One event stands for `count` samples of the weight `each`. */
struct jfr_meaning {
	uint32_t metric; /* 0 if it is no sample */
	uint32_t wait;	 /* the frame that its stack ends in, or 0 */
	uint32_t count;
	int64_t each;
	int64_t pid;
	bool is_span;	     /* as in a sample */
	bool is_provisional; /* ask again after the other events of the chunk */
};

/* Lasts for one recording. */
struct jfr_meanings;

struct jfr_meanings *jfr_meanings_create(struct sink *sink);
void jfr_meanings_destroy(struct jfr_meanings *meanings);

/*
 * Learns what samples depend on, since events are in no order, and gives a rule to each type that
 * means something. The chunk must outlive the calls below.
 */
void jfr_meanings_survey(struct jfr_meanings *meanings, struct jfr_chunk *chunk);

/* For an event whose type has a rule. One that tells of a loss is reported to the sink. */
struct jfr_meaning jfr_meaning_of(struct jfr_meanings *meanings, const struct jfr_record *event,
				  int64_t time);
