/* Zip and tar archives, read in one pass through libarchive. */
#pragma once

#include "stages/base/stream.h"

bool archive_detect(struct text head);

/* An empty tar is all zeros, and so is a trace whose machine crashed. */
bool archive_may_be_empty(struct text head);

/*
 * Takes `member`, which must have ended or be given up on return, and may be destroyed at any time.
 * Returns whether to go on.
 */
typedef bool member_visitor(void *context, const char *path, struct stream *member);

/* Visits each regular file as PATH/NAME. The archive's own faults become failures of `stream`. */
void archive_walk(struct stream *stream, const char *path, member_visitor *visit, void *context);
