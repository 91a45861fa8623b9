#include "stages/parse/format.h"

/* The first that is sure wins, so formats with magic numbers come before those without. */
// clang-format off
#define FORMATS(ROW) \
	ROW(summary_format) \
	ROW(nettrace_format) \
	ROW(etl_format) \
	ROW(perf_data_format) \
	ROW(trace_dat_format) \
	ROW(ctf_format) \
	ROW(perfview_xml_format) \
	ROW(perfview_json_format) \
	ROW(cpuprofile_format) \
	ROW(speedscope_format) \
	ROW(jfr_format) \
	ROW(pprof_format) \
	ROW(xperf_format) \
	ROW(ftrace_format) \
	ROW(perf_script_format) \
	ROW(bpftrace_format) \
	ROW(dtrace_format) \
	ROW(bcc_format) \
	ROW(folded_format)
// clang-format on

#define DECLARE(name) extern const struct format name;
#define ADDRESS(name) &(name),

FORMATS(DECLARE)

static const struct format *const formats[] = { FORMATS(ADDRESS) };

_Static_assert(ARRAY_LENGTH(formats) <= FORMAT_LIMIT, "raise FORMAT_LIMIT");

/* Binary data and documents need no whole line to be known, and may be one long line. */
static bool is_made_of_lines(struct text head)
{
	struct text start = text_trim_start(head);

	return !text_find_byte(head, '\0') && !text_starts_with(start, TEXT("{")) &&
	       !text_starts_with(start, TEXT("<"));
}

struct text head_peek(struct stream *stream)
{
	enum { WHOLE_LINES = 4, LONGEST_HEAD = 64 * MIB };

	for (size_t size = HEAD_SIZE;; size *= 2) {
		struct text head = text_head(stream_peek(stream, size), size), rest = head;

		for (int lines = 0; rest.length && lines < WHOLE_LINES;) {
			struct text line = text_trim_start(text_take_until(&rest, '\n'));

			lines += line.length && line.bytes[0] != '#';
		}
		if (rest.length || head.length < size || size >= LONGEST_HEAD ||
		    !is_made_of_lines(head))
			return head;
	}
}

struct text head_whole_lines(struct text head)
{
	const char *last = text_find_last_byte(head, '\n');

	return head.length >= HEAD_SIZE && last ? text_between(head.bytes, last + 1) : head;
}

static bool strip_any_ending(struct text *name, const char *const *endings)
{
	for (; *endings; endings++)
		if (text_strip_suffix_in_any_case(name, text_of(*endings)))
			return true;
	return false;
}

static bool has_extension(const struct format *format, struct text path)
{
	static const char *const wrappers[] = {
		".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip", NULL
	};
	struct text name = text_file_name(path);

	/* macOS stores the attributes of NAME in ._NAME. */
	if (text_starts_with(name, TEXT("._")))
		return false;
	while (strip_any_ending(&name, wrappers))
		continue;
	return strip_any_ending(&name, format->extensions);
}

/* Such text would pass for one long line. */
static bool has_bare_carriage_returns(struct text head)
{
	return !text_find_byte(text_trim(head), '\n') && text_find_byte(text_trim(head), '\r') &&
	       is_made_of_lines(head);
}

const struct format *format_detect(struct text head, struct text path, bool is_named)
{
	if (has_bare_carriage_returns(head))
		return NULL;

	const struct format *possible = NULL;

	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		enum confidence confidence = formats[i]->detect(head);

		if (confidence == FORMAT_SURE)
			return formats[i];
		if (confidence == FORMAT_MAYBE && !possible &&
		    (is_named || has_extension(formats[i], path)))
			possible = formats[i];
	}
	return possible;
}

static bool has_banner(struct text head)
{
	enum { LONGEST_BANNER = 30 };

	for (int lines = 0; lines < LONGEST_BANNER; lines++) {
		text_take_until(&head, '\n');
		if (text_trim(head).length && format_detect(head, TEXT(""), false))
			return true;
	}
	return false;
}

static bool has_decimal_commas(struct text head)
{
	AUTO_FREE char *mended = text_copy(head);

	for (size_t i = 1; i + 1 < head.length; i++)
		if (mended[i] == ',' && is_digit(mended[i - 1]) && is_digit(mended[i + 1]))
			mended[i] = '.';
	return format_detect((struct text){ mended, head.length }, TEXT(""), true);
}

const char *format_describe_unknown(struct text head)
{
	if (text_starts_with(head, TEXT("\x02\x21\x4c\x18")))
		return "this is the legacy format of `lz4 -l`; unpack it first";
	if (text_is_all(head, is_nul))
		return "it starts with nothing but zeros, as a crash may leave a file";
	if (head.length > 3 && !head.bytes[0] != !head.bytes[1] &&
	    !head.bytes[0] == !head.bytes[2] && !head.bytes[1] == !head.bytes[3])
		return "this looks like UTF-16 without a byte-order mark; save it as UTF-8";
	if (has_bare_carriage_returns(head))
		return "lines end in a bare carriage return; save the file with LF or CRLF";
	if (has_decimal_commas(head))
		return "numbers have commas; write them as in 1234.5, as tools do under LC_ALL=C";
	if (has_banner(text_head(head, HEAD_SIZE)))
		return "other text stands above the trace; remove those lines";
	if (text_find(head, TEXT("+0x")) &&
	    (text_find(head, TEXT(" (/")) || text_find(head, TEXT(" (["))))
		return "this looks like `perf script` text without its event field; print it with -F +event";
	return "not in a format that stackmill reads";
}

const struct format *format_of_empty(struct text path)
{
	return has_extension(&summary_format, path) ? &summary_format : NULL;
}

bool format_is_promised_by(struct text path)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (has_extension(formats[i], path))
			return true;
	return false;
}

const struct format *format_at(size_t index)
{
	return index < ARRAY_LENGTH(formats) ? formats[index] : NULL;
}

size_t format_index(const struct format *format)
{
	size_t index = 0;

	while (index + 1 < ARRAY_LENGTH(formats) && formats[index] != format)
		index++;
	return index;
}
