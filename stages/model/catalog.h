/*
 * The names, frames, metrics and label lists of one job, each stored once and known by an id.
 *
 * Text is repaired to UTF-8 on the way in, and what comes out lives as long as the catalog. Id 0
 * is the empty name, the empty label list, and no frame or metric.
 *
 * Threads: any, without locks.
 */
#pragma once

#include "stages/base/interner.h"
#include "stages/model/frame.h"
#include "stages/model/labels.h"

struct catalog {
	struct interner names;
	struct interner frames;
	struct interner metrics;
	struct interner label_lists;
	_Atomic bool has_state_frames; /* any that is not a FRAME_FUNCTION */
};

struct catalog *catalog_create(void);

/* Accepts NULL. */
void catalog_destroy(struct catalog *catalog);

uint32_t catalog_add_name(struct catalog *catalog, struct text name);
uint32_t catalog_add_frame(struct catalog *catalog, struct frame frame);
uint32_t catalog_add_metric(struct catalog *catalog, struct metric metric);
uint32_t catalog_add_labels(struct catalog *catalog, struct labels labels);

struct text catalog_name(const struct catalog *catalog, uint32_t id);
struct frame catalog_frame(const struct catalog *catalog, uint32_t id);
struct metric catalog_metric(const struct catalog *catalog, uint32_t id);
struct labels catalog_labels(const struct catalog *catalog, uint32_t id);

/* Of those among `known` that describe a run, rather than a sample. */
uint32_t catalog_add_run_labels(struct catalog *catalog, struct labels known);

/* A hash of the frame's content: unlike its id, the same in every job. */
static inline uint32_t catalog_frame_hash(const struct catalog *catalog, uint32_t id)
{
	return interner_hash(&catalog->frames, id);
}

/* The catalog's own copy of `text`, which ends in a NUL. */
struct text catalog_keep(struct catalog *catalog, struct text text);
