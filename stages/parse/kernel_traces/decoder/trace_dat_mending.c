/* The layouts are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "stages/parse/kernel_traces/decoder/trace_dat_mending.h"

#include <inttypes.h>
#include <kbuffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stages/base/cursor.h"
#include "stages/parse/kernel_traces/decoder/libtracecmd.h"

#define TABLE_MARK TEXT("flyrecord\0")

enum { SECTION_OPTIONS = 0, SECTION_BUFFER = 3, SECTION_HEADER_SIZE = 16, LAST_OPTION_SIZE = 14 };
enum { LARGEST_PAGE = 16 * MIB };

struct mender {
	struct text file;
	bool is_big_endian;
	size_t page_size;
	struct tracecmd_input *headers;
	struct disk_file copy; /* made at the first change */
	struct error *error;
	int32_t first_cut_cpu;
};

/* The data of one CPU. */
struct extent {
	uint64_t start;
	uint64_t size;
};

typedef VECTOR(struct extent) extent_list;

static struct cursor cursor_at(const struct mender *mender, uint64_t offset)
{
	return cursor_over(text_after(mender->file, MIN(offset, mender->file.length)), offset);
}

static uint64_t take(const struct mender *mender, struct cursor *cursor, size_t size)
{
	return mender->is_big_endian ? cursor_big_endian(cursor, size)
				     : cursor_little_endian(cursor, size);
}

static void put(const struct mender *mender, struct buffer *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vector_push(out, (char)(value >> 8 * (mender->is_big_endian ? size - 1 - i : i)));
}

static void patch(struct mender *mender, uint64_t offset, struct text bytes)
{
	if (!mender->error && !mender->copy.is_open)
		mender->error = disk_file_append(&mender->copy, mender->file);
	if (!mender->error && pwrite(mender->copy.fd, bytes.bytes, bytes.length, (off_t)offset) !=
				      (ssize_t)bytes.length)
		mender->error = error_format(ERROR_UNREADABLE, "cannot write a temporary file: %m");
}

static void patch_number(struct mender *mender, uint64_t offset, uint64_t value, size_t size)
{
	AUTO_VECTOR struct buffer bytes = { 0 };

	put(mender, &bytes, value, size);
	patch(mender, offset, buffer_text(&bytes));
}

static bool read_headers(struct mender *mender, int fd)
{
	lseek(fd, 0, SEEK_SET);
	mender->headers = tracecmd_alloc_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	return mender->headers && tracecmd_read_headers(mender->headers, 0) == 0;
}

/* Of the events that lie wholly in the file. */
struct page_content {
	unsigned long long first_time, last_time;
	size_t size;
};

static size_t word_size(const struct mender *mender)
{
	return tep_get_header_page_size(tracecmd_get_tep(mender->headers)) == 8 ? 8 : 4;
}

/* The library trusts the size that a page claims, and reads a little beyond it. */
static void copy_for_library(const struct mender *mender, struct text page, struct buffer *out)
{
	enum { SIZE_MASK = (1 << 27) - 1, OVERSHOOT = 64 };
	struct cursor cursor = cursor_over(page, 0);

	put(mender, out, take(mender, &cursor, 8), 8); /* its time */

	uint64_t claimed = take(mender, &cursor, word_size(mender)) & SIZE_MASK;
	put(mender, out, MIN(claimed, cursor.rest.length), word_size(mender));
	buffer_append(out, cursor.rest);
	vector_extend_to(out, out->length + OVERSHOOT);
}

static struct page_content look_at_page(const struct mender *mender, uint64_t offset)
{
	struct text bytes = text_head(cursor_at(mender, offset).rest, mender->page_size);
	AUTO_VECTOR struct buffer page = { 0 };
	struct kbuffer *events = memory_require(
		kbuffer_alloc(word_size(mender) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      mender->is_big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE));
	struct page_content content = { 0 };
	unsigned long long time;

	copy_for_library(mender, bytes, &page);
	kbuffer_load_subbuffer(events, page.items);
	content.first_time = content.last_time = kbuffer_timestamp(events);
	for (; kbuffer_read_event(events, &time) && kbuffer_event_size(events) > 0 &&
	       (size_t)kbuffer_curr_offset(events) + kbuffer_curr_size(events) <= bytes.length;
	     kbuffer_next_event(events, NULL)) {
		content.last_time = time;
		content.size = (size_t)kbuffer_curr_index(events) + kbuffer_curr_size(events);
	}
	kbuffer_free(events);
	return content;
}

/* For pages that reach the end of the file. Returns their size, with the last one made whole. */
static uint64_t mend_last_page(struct mender *mender, uint64_t start)
{
	const uint64_t follows_loss = UINT64_C(1) << 31; /* the count, after the events, is gone */
	uint64_t whole =
		cursor_at(mender, start).rest.length / mender->page_size * mender->page_size;
	size_t kept = look_at_page(mender, start + whole).size;
	struct cursor commit = cursor_at(mender, start + whole + sizeof(uint64_t));

	if (!kept)
		return whole;
	patch_number(mender, start + whole + sizeof(uint64_t),
		     kept | (take(mender, &commit, word_size(mender)) & follows_loss),
		     word_size(mender));
	patch_number(mender, start + whole + mender->page_size - 1, 0, 1);
	return whole + mender->page_size;
}

/* Version 6 has a table of CPUs before each buffer's data. Returns where that data ends. */
static uint64_t mend_table(struct mender *mender, struct cursor table)
{
	uint64_t end = cursor_offset(&table);

	for (int32_t cpu = 0; cpu < tracecmd_cpus(mender->headers); cpu++) {
		uint64_t start = take(mender, &table, 8), size = take(mender, &table, 8);

		if (table.fault)
			return mender->file.length;
		if (size && start < mender->file.length && cpu > mender->first_cut_cpu &&
		    !mender->error)
			mender->error = error_format(
				ERROR_UNREADABLE, "byte %" PRIu64 ": the table of CPUs is corrupt",
				cursor_offset(&table));
		end = size ? MAX(end, start + size) : end;
		if (size > cursor_at(mender, start).rest.length) {
			patch_number(mender, cursor_offset(&table) - 8,
				     mend_last_page(mender, start), 8);
			mender->first_cut_cpu = MIN(mender->first_cut_cpu, cpu);
		}
	}
	return end;
}

static void mend_version_6(struct mender *mender, int fd)
{
	if (!read_headers(mender, fd))
		return;

	/* The name of the clock may come between an empty buffer's table and the next one. */
	uint64_t at = (uint64_t)lseek(fd, 0, SEEK_CUR) - TABLE_MARK.length;
	for (const char *mark;
	     (mark = text_find(text_head(cursor_at(mender, at).rest, KIB), TABLE_MARK));)
		at = mend_table(mender, cursor_at(mender, (uint64_t)(mark - mender->file.bytes) +
								  TABLE_MARK.length));
}

/* Each CPU starts on a page, with a count of compressed chunks. A cut chunk cannot be unpacked. */
static void find_compressed_cpus(struct mender *mender, uint64_t start, uint64_t end,
				 extent_list *cpus)
{
	for (bool is_whole = true; is_whole && start < end;) {
		struct cursor chunks = cursor_at(mender, start);
		/* The count is filled in last, so it is 0 where the recorder was stopped. */
		uint64_t promised = take(mender, &chunks, 4) ?: UINT32_MAX, count = 0, size = 0;

		for (; count < promised; count++) {
			uint64_t packed_size = take(mender, &chunks, 4);

			cursor_bytes(&chunks, 4 + packed_size);
			if (chunks.fault || !packed_size)
				break;
			size = cursor_offset(&chunks) - start;
		}
		is_whole = count == promised;
		patch_number(mender, start, count, 4);
		vector_push(cpus, (struct extent){ start, size });
		start = roundup(start + size, mender->page_size);
	}
}

/* Nothing parts one CPU's plain pages from the next one's, but that time goes back. */
static void find_plain_cpus(struct mender *mender, uint64_t start, uint64_t end, extent_list *cpus)
{
	unsigned long long time = 0;

	if (end == mender->file.length)
		end = start + mend_last_page(mender, start);
	for (; start < end; start += mender->page_size) {
		struct page_content page = look_at_page(mender, start);

		if (!cpus->length || page.first_time < time)
			vector_push(cpus, (struct extent){ start });
		vector_last(cpus)->size += mender->page_size;
		time = page.last_time;
	}
}

/*
 * CPUs without events take no room, so the kernel's statistics must tell which ones they are. Only
 * buffers with events are numbered, as the others may have no section.
 */
static void find_busy_cpus(const struct mender *mender, size_t buffer, id_vector *ret)
{
	struct text rest = text_of(tracecmd_get_cpustats(mender->headers) ?: "");
	int64_t cpu = 0, number;

	while (rest.length) {
		struct text value = text_take_until(&rest, '\n'),
			    key = text_take_until(&value, ':');

		if (text_is(key, "Buffer") && ret->length) {
			if (!buffer--)
				return;
			ret->length = 0;
		}
		if (!text_to_integer(text_trim(value), &number))
			continue;
		if (text_is(key, "CPU"))
			cpu = number;
		else if ((text_is(key, "entries") || text_is(key, "read events")) && number &&
			 (!ret->length || *vector_last(ret) != cpu))
			vector_push(ret, (uint32_t)cpu);
	}
}

struct section {
	uint64_t start;
	uint64_t end; /* at most that of the file */
	uint16_t id;
	bool is_compressed;
	bool is_cut;
};

static struct section section_at(const struct mender *mender, uint64_t start,
				 bool is_after_last_options)
{
	struct cursor cursor = cursor_at(mender, start);
	struct section section = { start, .id = take(mender, &cursor, 2) };

	section.is_compressed = take(mender, &cursor, 2) & TRACECMD_SEC_FL_COMPRESS;
	cursor_bytes(&cursor, 4); /* its name */
	/* The size is filled in last too. That of an empty buffer is 0, but options follow it. */
	cursor_bytes(&cursor, take(mender, &cursor, 8) ?: is_after_last_options ? UINT64_MAX : 0);
	section.is_cut = cursor.fault;
	section.end = cursor_offset(&cursor);
	return section;
}

/* The option that would have followed the section of buffer `number`. The first is the main one. */
static void describe_buffer(struct mender *mender, struct section section, size_t number,
			    struct buffer *out)
{
	AUTO_VECTOR extent_list extents = { 0 };
	AUTO_VECTOR id_vector busy = { 0 };
	int32_t cpu = -1;

	(section.is_compressed ? find_compressed_cpus : find_plain_cpus)(
		mender, roundup(section.start + SECTION_HEADER_SIZE, mender->page_size),
		section.end, &extents);
	find_busy_cpus(mender, number, &busy);

	put(mender, out, section.start, 8);
	buffer_append(out, number ? TEXT("cut\0local\0") : TEXT("\0local\0")); /* name and clock */
	put(mender, out, mender->page_size, 4);
	put(mender, out, extents.length, 4);
	for (size_t i = 0; i < extents.length; i++) {
		cpu = i < busy.length ? (int32_t)busy.items[i] : cpu + 1;
		put(mender, out, (uint32_t)cpu, 4);
		put(mender, out, extents.items[i].start, 8);
		put(mender, out, extents.items[i].size, 8);
	}
	if (section.is_cut)
		mender->first_cut_cpu = MAX(cpu, 0);
}

/* Ends the copy with a section of options that has the one for a buffer. Returns its place. */
static uint64_t append_options(struct mender *mender, struct section buffer, size_t number)
{
	uint64_t start = roundup(mender->file.length, mender->page_size);
	AUTO_VECTOR struct buffer option = { 0 };
	AUTO_VECTOR struct buffer section = { 0 };

	describe_buffer(mender, buffer, number, &option);
	put(mender, &section, SECTION_OPTIONS, 8); /* and no flags or name */
	put(mender, &section, 6 + option.length + LAST_OPTION_SIZE, 8);
	put(mender, &section, SECTION_BUFFER, 2);
	put(mender, &section, option.length, 4);
	buffer_append(&section, buffer_text(&option));
	put(mender, &section, SECTION_OPTIONS, 2);
	put(mender, &section, 8, 4);
	put(mender, &section, 0, 8); /* no further section */
	patch(mender, start, buffer_text(&section));
	patch_number(mender, buffer.start + 8, start - buffer.start - SECTION_HEADER_SIZE, 8);
	return start;
}

/*
 * Version 7 is a row of sections. Those with options each end in a link to the next, and the table
 * of a buffer's CPUs is an option after its data.
 */
static void mend_version_7(struct mender *mender, struct cursor head)
{
	struct section section = { 0 }, unlisted = { 0 };
	size_t buffers = 0;
	uint64_t link = 0, next = 0; /* where the latest link is, and what it says */

	text_take_until(&head.rest, '\0'); /* the compression's name and version */
	text_take_until(&head.rest, '\0');
	cursor_bytes(&head, 8); /* the first link */
	for (uint64_t at = cursor_offset(&head); at < mender->file.length; at = section.end) {
		section = section_at(mender, at, link && !next);
		if (section.id == SECTION_BUFFER && section.end > at + SECTION_HEADER_SIZE) {
			unlisted = section;
			buffers++;
		} else if (section.id == SECTION_OPTIONS && !section.is_cut) {
			struct cursor last = cursor_at(mender, section.end - 8);

			unlisted.start = 0;
			link = section.is_compressed ? 0 : cursor_offset(&last);
			next = take(mender, &last, 8);
		}
	}
	if (!link || (!section.is_cut && next < mender->file.length))
		return;
	patch_number(mender, link, 0, 8);
	if (unlisted.start && !mender->error && read_headers(mender, mender->copy.fd))
		patch_number(mender, link, append_options(mender, unlisted, buffers - 1), 8);
}

struct error *trace_dat_mend(const struct disk_file *file, struct mended_dat *ret)
{
	const char *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	struct mender mender = { { bytes, file->size }, .first_cut_cpu = INT32_MAX };

	*ret = (struct mended_dat){ file->fd, false, INT32_MAX };
	if (bytes == MAP_FAILED)
		return NULL;

	struct cursor head = cursor_at(&mender, strlen("...tracing"));
	struct text version = text_take_until(&head.rest, '\0');

	mender.is_big_endian = cursor_u8(&head);
	cursor_u8(&head); /* the recorder's word size */
	mender.page_size = take(&mender, &head, 4);
	if (mender.page_size >= KIB && mender.page_size <= LARGEST_PAGE) {
		if (text_is(version, "7"))
			mend_version_7(&mender, head);
		else
			mend_version_6(&mender, file->fd);
	}
	munmap((void *)bytes, file->size);
	if (mender.copy.is_open)
		*ret = (struct mended_dat){ mender.copy.fd, true, mender.first_cut_cpu };
	return mender.error;
}
