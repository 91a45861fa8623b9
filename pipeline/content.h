/* What an opened input holds, by its head and its name. */
#pragma once

#include "stages/open/archive.h"
#include "stages/parse/format.h"

struct content {
	bool is_archive;
	const struct format *format; /* NULL for an archive, and for an empty or unknown file */
};

/* `is_named` says that the user asked for this very file. */
static inline struct content content_of(struct text head, struct text path, bool is_named)
{
	if (archive_detect(head) || (archive_may_be_empty(head) && !format_is_promised_by(path)))
		return (struct content){ true };
	return (struct content){ false, text_trim(head).length ? format_detect(head, path, is_named)
							       : format_of_empty(path) };
}
