/*
 * The byte loops of the text readers. Each has a plain version, which is the test oracle, and
 * wider ones, chosen at run time. None reads outside the bytes that it is given.
 */
#pragma once

#include "stages/base/hash.h"
#include "stages/base/text.h"
#include "stages/base/vector.h"

struct scanner {
	/*
	 * Cuts `text` (under 4 GiB) into pieces that end in `separator`; the last may lack it.
	 * Piece i spans starts[i] to starts[i + 1] - 1, without the separator.
	 */
	void (*split)(struct text text, char separator, id_vector *starts);

	/* How many bytes are equal from `a` and `b` on, up to `limit`. */
	size_t (*common_prefix)(const char *a, const char *b, size_t limit);

	/* XXH3, with 128 bits. */
	XXH128_hash_t (*hash)(struct text text);
};

/* From the plain one to the widest. */
extern const struct scanner scanners[];

/* The last that this CPU can run. */
const struct scanner *scanner_best(void);

/* The same hash. XXH3 uses vectors only for long text, so short text saves the call. */
static inline XXH128_hash_t hash_any(struct text text)
{
	enum { LONGEST_SCALAR = 240 };

	return likely(text.length <= LONGEST_SCALAR) ? XXH3_128bits(text.bytes, text.length)
						     : scanner_best()->hash(text);
}
