/* PCRE2 regular expressions. A pattern may be used by any number of threads, each with its matcher.
 */
#pragma once

#include "stages/base/buffer.h"
#include "stages/base/error.h"

/* Later groups capture nothing. */
enum { PATTERN_MOST_GROUPS = 31 };

struct pattern;
struct matcher;

MUST_CHECK struct error *pattern_compile(struct text source, struct pattern **ret);

struct matcher *matcher_create(void);

/* Both accept NULL. */
void pattern_destroy(struct pattern *pattern);
void matcher_destroy(struct matcher *matcher);

/* Whether the pattern matches anywhere in `subject`. */
bool matcher_find(struct matcher *matcher, const struct pattern *pattern, struct text subject);

/* Whether some search has hit PCRE2's limits, and so gave no answer. */
bool matcher_gave_up(const struct matcher *matcher);

/* What a group of the last match captured; empty if it took no part. */
struct text matcher_group(const struct matcher *matcher, unsigned int number);

/* Appends `template` with $0 to $9 replaced by the groups of the last match. */
void matcher_expand(const struct matcher *matcher, struct text template, struct buffer *ret);
