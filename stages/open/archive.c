#include "stages/open/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>

#include "stages/base/cursor.h"
#include "stages/base/utf8.h"
#include "stages/open/expansion.h"

#define ZIP_END_MARK TEXT("PK\5\6")

enum { ZIP_END_RECORD = 22, LONGEST_ZIP_END = ZIP_END_RECORD + 64 * KIB };

struct archive_reader {
	struct archive *archive;
	struct stream *source;
	bool source_ended;
	bool is_zip;
	struct buffer zip_tail; /* at least the last LONGEST_ZIP_END bytes so far */
	bool started;
};

struct member {
	struct stream stream;
	struct archive_reader *reader;
	uint64_t pulled;
	struct text block;    /* decoded and not yet pulled */
	uint64_t block_start; /* above `pulled` inside a hole of a sparse file */
	bool is_last_block;
};

static bool starts_as_zip(struct text head)
{
	return text_starts_with(head, TEXT("PK\3\4")) || text_starts_with(head, ZIP_END_MARK);
}

/* Its end mark, alone or padded to a record. */
bool archive_may_be_empty(struct text head)
{
	return (head.length == KIB || head.length == (size_t)10 * KIB) && text_is_all(head, is_nul);
}

bool archive_detect(struct text head)
{
	enum { TAR_MAGIC_OFFSET = 257 };

	return starts_as_zip(head) ||
	       (head.length > TAR_MAGIC_OFFSET &&
		text_find_byte(text_head(head, TAR_MAGIC_OFFSET), 0) &&
		text_starts_with(text_after(head, TAR_MAGIC_OFFSET), TEXT("ustar")));
}

static struct text next_piece(struct archive_reader *reader)
{
	struct text piece = stream_next(reader->source);
	struct buffer *tail = &reader->zip_tail;

	reader->source_ended = !piece.length;
	if (reader->is_zip) {
		buffer_drop(tail, tail->length - MIN(tail->length, LONGEST_ZIP_END));
		buffer_append(tail, piece);
	}
	return piece;
}

static la_ssize_t give_bytes(struct archive *archive, void *reader, const void **ret)
{
	struct text piece = next_piece(reader);

	*ret = piece.bytes;
	return (la_ssize_t)piece.length;
}

/* From the end record on, if only its comment and perhaps padding follow it so far; or empty. */
static struct text zip_end(const struct archive_reader *reader)
{
	struct text tail = buffer_text(&reader->zip_tail);

	for (const char *mark; (mark = text_find(tail, ZIP_END_MARK));) {
		struct cursor record = cursor_over(text_between(mark, text_end(tail)), 0);

		cursor_bytes(&record, ZIP_END_RECORD - 2);
		cursor_bytes(&record, cursor_little_endian(&record, 2));
		if (!record.fault && (!record.rest.length || text_is_all(record.rest, is_nul)))
			return text_between(mark, text_end(tail));
		tail = text_between(mark + 1, text_end(tail));
	}
	return TEXT("");
}

/* The last end record says where its directory ends, counted from the start of its own zip. */
static bool is_followed_by_zip(const struct archive_reader *reader)
{
	enum { DIRECTORY_FIELDS = 12, ZIP64_END_RECORDS = 56 + 20 };
	struct text end = zip_end(reader);
	struct cursor record = cursor_over(text_after(end, DIRECTORY_FIELDS), 0);
	uint64_t size = cursor_little_endian(&record, 4), start = cursor_little_endian(&record, 4);
	/* Some writers let the offsets of a large zip wrap around. */
	uint32_t gap = (uint32_t)(reader->source->offset - end.length - start - size);

	return size != UINT32_MAX && start != UINT32_MAX && gap && gap != ZIP64_END_RECORDS;
}

static struct archive_reader *reader_create(struct stream *stream)
{
	struct archive_reader *reader = NEW(struct archive_reader);

	reader->archive = memory_require(archive_read_new());
	reader->source = stream;
	reader->is_zip = starts_as_zip(stream_peek(stream, ZIP_END_MARK.length));
	if (reader->is_zip ? archive_read_support_format_zip_streamable(reader->archive)
			   : archive_read_support_format_tar(reader->archive))
		memory_exhausted();
	/* Else `cat a.tar b.tar` would lose its second half without a word. */
	if (!reader->is_zip)
		archive_read_set_format_option(reader->archive, "tar", "read_concatenated_archives",
					       "1");
	return reader;
}

static void reader_destroy(struct archive_reader *reader)
{
	archive_read_free(reader->archive);
	vector_deinit(&reader->zip_tail);
	free(reader);
}

/* For after a fault. A corrupt length also leads to the end of the source, but that end is whole.
 */
static bool is_cut(const struct archive_reader *reader)
{
	return reader->source_ended && !zip_end(reader).length;
}

static struct error *reader_error(struct archive_reader *reader, enum error_kind kind)
{
	const char *cause = archive_error_string(reader->archive) ?: "the data is cut or corrupt";
	/* libarchive knows no position once it has failed to open. */
	int64_t position = archive_filter_bytes(reader->archive, -1);

	if (archive_errno(reader->archive) == ENOMEM)
		memory_exhausted();
	if (is_cut(reader) && kind == ERROR_DAMAGED)
		return error_format(kind, "byte %" PRIu64 ": the data is cut short",
				    reader->source->offset);
	return error_format(kind, "byte %" PRId64 ": %.*s", MAX(position, 0),
			    TEXT_ARGS(text_trim(text_of(cause))));
}

/* Unlike archive_read_data(), this does not withhold the good bytes before a fault. */
static void read_block(struct member *member)
{
	struct archive_reader *reader = member->reader;
	const void *bytes = NULL;
	size_t length = 0;
	la_int64_t start = 0;
	int result = archive_read_data_block(reader->archive, &bytes, &length, &start);

	member->is_last_block = result != ARCHIVE_OK;
	if (result < 0) {
		bool keeps_start = result == ARCHIVE_FATAL && is_cut(reader);

		stream_fail(&member->stream,
			    reader_error(reader, keeps_start ? ERROR_DAMAGED : ERROR_UNREADABLE));
		return;
	}
	member->block = (struct text){ bytes ?: "", member->is_last_block ? 0 : length };
	/* Only tar has holes. The end of a file comes with its size, for a hole before that. */
	member->block_start = reader->is_zip ? 0 : (uint64_t)MAX(start, 0);
}

static size_t member_pull(struct stream *stream, char *into, size_t capacity)
{
	struct member *member = CONTAINER_OF(stream, struct member, stream);
	size_t length;

	while (!member->block.length && !member->is_last_block)
		read_block(member);
	if (member->pulled < member->block_start) {
		length = MIN(capacity, member->block_start - member->pulled);
		memset(into, 0, length);
	} else {
		length = MIN(capacity, member->block.length);
		memcpy(into, member->block.bytes, length);
		member->block = text_after(member->block, length);
	}
	member->pulled += length;
	expansion_charge(stream, length);
	return length;
}

static struct stream *member_create(struct archive_reader *reader)
{
	struct member *member = NEW(struct member);

	member->stream = (struct stream){ member_pull, .expansion = reader->source->expansion };
	member->reader = reader;
	member->block = TEXT("");
	return &member->stream;
}

/* Returns a libarchive status. Its warnings are about names and attributes, and do no harm. */
static int read_header(struct archive_reader *reader, struct archive_entry **ret)
{
	if (!reader->started) {
		reader->started = true;
		if (archive_read_open(reader->archive, reader, NULL, give_bytes, NULL) <
		    ARCHIVE_WARN)
			return ARCHIVE_FATAL;
	}

	/* libarchive converts names to the thread's locale, and drops those that it cannot. */
	locale_t before = uselocale(utf8_locale());
	int result = archive_read_next_header(reader->archive, ret);
	uselocale(before);
	return result == ARCHIVE_WARN ? ARCHIVE_OK : result;
}

/* libarchive accepts a tar that is cut between two members, and does not read a zip's directory. */
static bool has_end_mark(struct archive_reader *reader)
{
	if (!reader->is_zip)
		return archive_filter_bytes(reader->archive, 0) !=
		       archive_read_header_position(reader->archive);
	while (next_piece(reader).length)
		continue;
	return zip_end(reader).length;
}

/* The next regular file, or NULL. Its name lasts until the next call. */
static struct stream *next_member(struct archive_reader *reader, const char **ret_name)
{
	/* An empty member is work too: about as much as these bytes. */
	enum { COST_OF_MEMBER = 16 * KIB };
	struct archive_entry *entry;
	int result;

	while ((result = read_header(reader, &entry)) == ARCHIVE_OK) {
		if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
			continue;
		*ret_name = archive_entry_pathname(entry) ?: "?";
		return expansion_charge(reader->source, COST_OF_MEMBER) ? member_create(reader)
									: NULL;
	}
	if (result != ARCHIVE_EOF || !has_end_mark(reader))
		stream_fail(reader->source, reader_error(reader, ERROR_DAMAGED));
	else if (reader->is_zip && is_followed_by_zip(reader))
		stream_fail(
			reader->source,
			error_format(
				ERROR_DAMAGED,
				"byte %" PRId64
				": the zip's directory is not where its end says; of zips that were joined, only the first is read",
				(int64_t)archive_filter_bytes(reader->archive, 0)));
	return NULL;
}

void archive_walk(struct stream *stream, const char *path, member_visitor *visit, void *context)
{
	struct archive_reader *reader = reader_create(stream);
	struct stream *member;

	for (const char *name; (member = next_member(reader, &name));) {
		struct text relative = text_of(name);

		text_strip_prefix(&relative, TEXT("./"));
		AUTO_FREE char *inner = string_format("%s/%.*s", path, TEXT_ARGS(relative));
		if (!visit(context, inner, member))
			break;
	}
	reader_destroy(reader);
}
