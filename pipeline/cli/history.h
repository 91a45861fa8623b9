/*
 * The folder of `nightly`: docs/nightly.md has its layout. Every file is replaced whole, and one
 * process at a time holds the lock, which ends with it.
 */
#pragma once

#include "pipeline/cli/command.h"
#include "pipeline/note.h"

/* What a later failure begins with. */
#define NIGHT_IS_STORED "the night is stored"

struct stored_night {
	char *name;
	char *path; /* of its summary */
	char *note_path;
	struct note note;

	int64_t time;  /* in seconds: the date that its name starts with, or else its arrival */
	int64_t place; /* what orders the nights, before their arrival does */
};

struct night_history {
	char *folder;
	int lock;
	VECTOR(struct stored_night) nights; /* oldest first */
	VECTOR(struct stored_night) dropped;
};

bool history_exists(const char *folder);

/* Makes the folder if need be. history_close() is due only after success. */
MUST_CHECK struct error *history_open(struct night_history *history, const char *folder);
void history_close(struct night_history *history);

/* Waits for the lock, and lists the nights. The functions below need it. */
MUST_CHECK struct error *history_lock(struct night_history *history);

/* NULL if there is none. */
struct stored_night *history_night_named(const struct night_history *history, const char *name);

/*
 * Adds a night, or replaces one in its place; other runs lose its acceptance. `revision` may be
 * NULL.
 */
MUST_CHECK struct error *history_store(struct night_history *history, const char *name,
				       const char *revision, const struct summary *summary);

MUST_CHECK struct error *history_accept(struct stored_night *night);

/* Takes all nights off the list but the `kept` newest and the one that is `spared`. */
void history_drop_old(struct night_history *history, size_t kept, const char *spared);
MUST_CHECK struct error *history_delete_dropped(const struct night_history *history);

/* The error's message does not name the night. */
MUST_CHECK struct error *history_read(const struct stored_night *night, unsigned int workers,
				      struct summary **ret);

/* Replaces a file with `bytes`. */
MUST_CHECK struct error *history_write(const char *path, struct text bytes);

/* Replaces `bytes` with a file's. Returns whether that was read whole. */
bool history_load(const char *path, struct buffer *bytes);

/* Calls `visit` with the name and path of each entry of a folder within the history. */
MUST_CHECK struct error *
history_walk(const struct night_history *history, const char *part,
	     void (*visit)(void *context, struct text name, const char *path), void *context);
