/* Ordered lists of key and value, which tell buckets and runs apart. */
#pragma once

#include "stages/base/buffer.h"
#include "stages/base/error.h"

struct label {
	struct text key;
	struct text value;
};

/* Borrowed, like the text in it. */
struct labels {
	const struct label *items;
	size_t length;
};

typedef VECTOR(struct label) label_vector;

#define LABELS_OF(vector) ((struct labels){ (vector)->items, (vector)->length })

/* The labels that stackmill derives from a sample. All others describe its run. */
enum sample_key { KEY_COMM, KEY_POOL, KEY_PID, KEY_TID, KEY_KIND, KEY_FILE, KEY_TIME, KEY_OF_RUN };

/* Sets of keys are masks of 1 << key. */
enum { ALL_KEYS = (1 << (KEY_OF_RUN + 1)) - 1, KEYS_OF_RUNS = 1 << KEY_OF_RUN | 1 << KEY_FILE };

enum sample_key sample_key_named(struct text name);
const char *sample_key_name(enum sample_key key);

/* Fails for a key that a run's label cannot have, since --by would read it otherwise. */
MUST_CHECK struct error *label_check_key(struct text key);

/* These keep a list sorted by key, with one value for each. */
void labels_set(label_vector *labels, struct label label);
void labels_set_all(label_vector *labels, struct labels others);
void labels_remove(label_vector *labels, struct text key);

/* NULL when the key is absent. */
const struct text *labels_find(struct labels labels, struct text key);

/* Whether the key is there with that value. */
bool labels_include(struct labels labels, struct label label);

int labels_compare(struct labels a, struct labels b);

/* Appends `key=value, key=value`. */
void labels_append(struct buffer *buffer, struct labels labels);
