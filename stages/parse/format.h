/*
 * What a reader offers to the pipeline. A format is one file that defines a struct format, and one
 * row in the table of format.c.
 */
#pragma once

#include "stages/base/stream.h"
#include "stages/model/sink.h"

enum confidence {
	FORMAT_NO,
	FORMAT_MAYBE, /* enough for a file that the user named, or that has the format's extension
		       */
	FORMAT_SURE,
};

/* A block of whole records. */
struct lines {
	const char *bytes;
	const uint32_t *starts; /* count + 1 of them, as a scanner's split gives */
	size_t count;
	bool is_unterminated; /* the last line has no line feed */
	bool is_cut;	      /* the input is known to have broken off here */
};

/* Without its line feed; a carriage return stays. */
static inline struct text lines_at(const struct lines *lines, size_t index)
{
	return (struct text){ lines->bytes + lines->starts[index],
			      lines->starts[index + 1] - lines->starts[index] - 1 };
}

/*
 * A format whose records can be found from any line, so that one file is parsed in parallel. Only
 * read_block must be set.
 */
struct line_reader {
	/* The choices for a whole input, as one allocation that the pipeline frees. */
	void *(*read_head)(struct text head, struct sink *sink);

	/* Without it, each line is a record. */
	bool (*starts_record)(struct text line);

	/* One worker's memory, which lasts for the job and so may hold catalog ids. */
	void *(*create_scratch)(void);
	void (*destroy_scratch)(void *scratch);

	/* The result must not depend on where the input was cut into blocks. */
	void (*read_block)(void *scratch, const void *dialect, const struct lines *lines,
			   struct sink *sink);
};

struct format {
	const char *name;

	/* Endings, in lower case, of names that promise this format. Ends with NULL. */
	const char *const *extensions;

	/* `head` is what head_peek() gives, and is not blank. */
	enum confidence (*detect)(struct text head);

	/* One of these two is set. After an ERROR_DAMAGED, what the sink was given is kept. */
	const struct line_reader *lines;
	struct error *(*read)(struct stream *stream, struct sink *sink);

	/* May be NULL. What all inputs of a job share, made on first use; it does its own locking.
	 */
	void *(*create_shared)(const struct read_options *options);
	void (*destroy_shared)(void *shared);

	bool is_summary;
	bool stands_for_folder; /* the reader reads the files beside the one that is detected */
};

enum { HEAD_SIZE = 128 * KIB, FORMAT_LIMIT = 32 };

/* The same bytes however they arrive: HEAD_SIZE of them, or more until a few lines with content are
 * whole. */
struct text head_peek(struct stream *stream);

/* The whole lines of a head, which may break off inside its last. */
struct text head_whole_lines(struct text head);

/* NULL when there is none. `is_named` says that the user asked for this very file. */
const struct format *format_detect(struct text head, struct text path, bool is_named);

/* Why a head is in no format, as far as can be told. */
const char *format_describe_unknown(struct text head);

/* For a file of blanks or nothing. A summary is never empty, so its name counts; else NULL. */
const struct format *format_of_empty(struct text path);

/* Whether a file name promises a trace. Endings of compressors are passed over. */
bool format_is_promised_by(struct text path);

/* In the order of the table; NULL past its end. */
const struct format *format_at(size_t index);

/* A number below FORMAT_LIMIT. */
size_t format_index(const struct format *format);
