/*
 * Where a result goes: standard output, or a file that is replaced only when the result is whole
 * and synced. A signal that ends the program removes the temporary file. One at a time.
 */
#pragma once

#include "pipeline/pipeline.h"
#include "stages/base/writer.h"

struct destination {
	struct writer writer;
	const char *path;	 /* as typed; NULL for standard output */
	const char *achievement; /* of one of several, such as "the night is stored"; or NULL */
};

/* Without this, the command counts as done when it has closed a destination. */
void destination_expect_several(void);

/* Finds out before the work what would fail after it. */
MUST_CHECK struct error *destination_check(const char *path, struct file_identity *ret);

MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);

/* A reader that has closed our pipe has all that it wants, so that is no error. */
MUST_CHECK struct error *destination_close(struct destination *destination);

/*
 * For a thread that is about to end the program: removes the temporary file, and lets no other
 * thread make or replace one. Returns what is achieved even so, or NULL. Once the command is done,
 * any thread but the command's waits here for the program to end with its own status.
 */
const char *destination_abandon(void);
