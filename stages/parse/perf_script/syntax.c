#include "stages/parse/perf_script/syntax.h"

#include <endian.h>

#include "stages/base/duration.h"
#include "stages/base/utf8.h"
#include "stages/model/sample.h"

enum { PERIOD_COLUMNS = 10, ADDRESS_COLUMNS = 16 };

size_t perf_read_digits_before(const char *line, const char *end, uint64_t *ret)
{
	uint64_t word = 0;

	if (likely(end - line >= 8))
		memcpy(&word, end - 8, 8);
	else
		memcpy((char *)&word + 8 - (end - line), line, (size_t)(end - line));
	word = le64toh(word) ^ 0x3030303030303030;

	uint64_t others =
		(word | ((word & 0x7f7f7f7f7f7f7f7f) + 0x7676767676767676)) & 0x8080808080808080;
	size_t count = others ? (size_t)__builtin_clzll(others) / 8 : 8;

	word &= others ? ~(UINT64_MAX >> 8 * count) : UINT64_MAX;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	*ret = (word * 10000 + (word >> 32)) & 0xffffffff;
	return count;
}

/* The same for up to 16. */
static inline size_t read_number_before(const char *line, const char *end, uint64_t *ret)
{
	size_t count = perf_read_digits_before(line, end, ret);
	uint64_t high;

	if (count == 8) {
		count += perf_read_digits_before(line, end - 8, &high);
		*ret += high * 100000000;
	}
	return count;
}

/* Reads seconds and up to nine decimals that end at `colon`. Returns their start, or NULL. */
static inline const char *parse_time_backwards(const char *line, const char *colon, int64_t *ret)
{
	static const int32_t scales[] = { 0,	 100000000, 10000000, 1000000, 100000,
					  10000, 1000,	    100,      10,      1 };
	uint64_t fraction, seconds;
	size_t decimals = read_number_before(line, colon, &fraction);
	const char *at = colon - decimals;

	if (!decimals || decimals >= ARRAY_LENGTH(scales) || at == line || *--at != '.')
		return NULL;

	size_t digits = read_number_before(line, at, &seconds);
	at -= digits;
	if (!digits || digits > 11 || (at > line && !is_blank(at[-1])))
		return NULL;
	/* Off-CPU samples have a made-up time near 2^64. */
	*ret = seconds < INT64_MAX / NS_PER_SECOND
		       ? (int64_t)(seconds * NS_PER_SECOND + fraction * (uint64_t)scales[decimals])
		       : TIME_UNKNOWN;
	return at;
}

static bool cannot_be_header(struct text line)
{
	return !line.length || line.bytes[0] == '\t' || text_starts_with(line, TEXT("# "));
}

bool perf_split_at_time(struct text line, struct perf_timed_line *ret)
{
	if (cannot_be_header(line))
		return false;

	struct text rest = line;
	for (const char *colon; (colon = text_find_byte(rest, ':'));) {
		const char *start = parse_time_backwards(line.bytes, colon, &ret->time);

		rest = text_between(colon + 1, text_end(line));
		if (start && (!rest.length || is_blank(rest.bytes[0]))) {
			ret->thread = text_between(line.bytes, start);
			ret->event = rest;
			return true;
		}
	}
	return false;
}

static bool parse_cpu(struct text word, int32_t *ret)
{
	int64_t cpu;

	if (!text_strip_prefix(&word, TEXT("[")) || !text_strip_suffix(&word, TEXT("]")) ||
	    !text_to_integer(word, &cpu) || cpu > INT32_MAX)
		return false;
	*ret = (int32_t)MAX(cpu, ID_UNKNOWN);
	return true;
}

static bool parse_ids(struct text word, struct perf_thread *thread)
{
	const char *slash = text_find_byte(word, '/');
	int64_t pid = ID_UNKNOWN, tid;

	if (slash && !text_to_integer(text_take_until(&word, '/'), &pid))
		return false;
	if (!text_to_integer(word, &tid))
		return false;
	thread->pid = MAX(pid, ID_UNKNOWN);
	thread->tid = MAX(tid, ID_UNKNOWN);
	return true;
}

/* The letters that -F +misc prints. */
static bool is_misc_letter(char c)
{
	return text_find_byte(TEXT("KUHGgMESp"), c);
}

/* A comm can hold anything, so the fields are taken from the right. */
struct perf_thread perf_parse_thread(struct text text)
{
	/* Files that were joined with cat have a mark at the start of each part. */
	text_strip_prefix(&text, UTF8_BYTE_ORDER_MARK);

	struct perf_thread thread = { text_trim(text), ID_UNKNOWN, ID_UNKNOWN, ID_UNKNOWN };
	struct text word = text_take_last_word(&text);

	if (text_is_all(word, is_misc_letter))
		word = text_take_last_word(&text);
	if (parse_cpu(word, &thread.cpu)) {
		thread.comm = text_trim(text);
		word = text_take_last_word(&text);
	}
	thread.has_ids = parse_ids(word, &thread);
	if (thread.has_ids)
		thread.comm = text_trim(text);
	return thread;
}

bool perf_parse_period(struct text word, int64_t *ret)
{
	return word.length && is_digit(word.bytes[0]) && text_to_integer(word, ret);
}

bool perf_parse_event(struct text text, struct perf_event *ret)
{
	struct text word = text_take_word(&text);

	*ret = (struct perf_event){ .period = -1 };
	if (text_is_all(word, is_digit)) {
		if (!perf_parse_period(word, &ret->period))
			return false;
		word = text_take_word(&text);
	}
	ret->is_side_band = text_starts_with(word, TEXT("PERF_RECORD_"));
	if (word.length && !text_strip_suffix(&word, TEXT(":")) && !ret->is_side_band)
		return false;
	ret->name = word;
	ret->payload = text;
	return true;
}

/* Without a time stamp much text looks like a header, so what follows the event must fit too. */
static bool parse_untimed_header(struct text line, struct perf_header *ret)
{
	struct perf_frame frame;
	if (cannot_be_header(line) || perf_parse_frame(line, &frame))
		return false;

	for (struct text rest = line, word; (word = text_take_word(&rest)).length;) {
		if (word.length < 2 || !text_ends_with(word, TEXT(":")))
			continue;

		struct text before = text_between(line.bytes, word.bytes), without_period = before;
		struct text period = text_take_last_word(&without_period);
		struct perf_thread shorter = perf_parse_thread(without_period);

		/* A number is the tid, unless ids precede it or it is padded as only a period is.
		 */
		bool is_padded =
			text_end(period) - text_end(text_trim_end(without_period)) > PERIOD_COLUMNS;
		bool has_period =
			text_is_all(period, is_digit) &&
			(is_padded || shorter.pid != ID_UNKNOWN || shorter.cpu != ID_UNKNOWN);
		ret->thread = has_period ? shorter : perf_parse_thread(before);
		ret->time = TIME_UNKNOWN;
		if (!ret->thread.has_ids && !has_period)
			continue;
		return perf_parse_event(
			       text_between(has_period ? period.bytes : word.bytes, text_end(line)),
			       &ret->event) &&
		       (!text_trim(rest).length || text_find_byte(ret->event.name, ':') ||
			perf_payload_frame(rest, false).length);
	}
	return false;
}

bool perf_parse_header(struct text line, struct perf_header *ret)
{
	struct perf_timed_line parts;

	if (!perf_split_at_time(line, &parts))
		return parse_untimed_header(line, ret);
	ret->thread = perf_parse_thread(parts.thread);
	ret->time = parts.time;
	return perf_parse_event(parts.event, &ret->event);
}

/* Symbols hold parentheses too, and so does "(deleted)": match the last one, from the right. */
static const char *find_module(struct text text)
{
	if (!text_ends_with(text, TEXT(")")))
		return NULL;

	size_t depth = 0;
	for (size_t i = text.length; i--;) {
		depth += text.bytes[i] == ')';
		if (text.bytes[i] == '(' && !--depth)
			return !i || is_blank(text.bytes[i - 1]) ? text.bytes + i : NULL;
	}
	return NULL;
}

bool perf_parse_location(struct text text, struct perf_frame *ret)
{
	text = text_trim(text);

	const char *open = find_module(text) ?: text_find(text, TEXT(" (/"));
	*ret = (struct perf_frame){ text, TEXT(""), open != NULL };
	if (!open)
		return true;

	ret->symbol = text_trim_end(text_between(text.bytes, open));
	ret->module = text_between(open + 1 + (*open == ' '), text_end(text));
	return text_strip_suffix(&ret->module, TEXT(")"));
}

/* Indentation, a hexadecimal address and a module: a frame may lack any one of them. */
bool perf_parse_frame(struct text line, struct perf_frame *ret)
{
	struct text rest = line, address = text_take_word(&rest);
	if (!address.length || !perf_parse_location(rest, ret))
		return false;

	text_strip_prefix(&address, TEXT("0x"));
	if (!text_is_all(address, is_hex_digit))
		return line.bytes[0] == '\t' && ret->has_module;
	return ret->has_module || line.bytes[0] == '\t' ||
	       rest.bytes - line.bytes >= ADDRESS_COLUMNS + 2;
}

/* -F +insn and +insnlen print these after the frame. */
static struct text without_instruction(struct text payload)
{
	payload = text_trim_end(payload);
	if (!payload.length || !is_hex_digit(text_end(payload)[-1]))
		return payload;

	const char *start =
		text_find(payload, TEXT(") ilen: ")) ?: text_find(payload, TEXT(") insn: "));
	return start ? text_between(payload.bytes, start + 1) : payload;
}

struct text perf_payload_frame(struct text payload, bool is_tracepoint)
{
	if (!payload.length ||
	    (is_tracepoint && !text_ends_with(text_trim_end(payload), TEXT(")"))))
		return TEXT("");

	/* Other fields may print addresses too, and the frame's is the last. */
	struct text found = TEXT("");
	bool is_found = false, is_padded = false;

	for (struct text rest = without_instruction(payload); rest.length;) {
		struct text from = rest, word = text_take_word(&rest);
		bool fills_columns = from.length - rest.length > ADDRESS_COLUMNS;

		if ((fills_columns || (!is_tracepoint && from.bytes == payload.bytes)) &&
		    text_is_all(word, is_hex_digit)) {
			found = rest;
			is_found = true;
			is_padded = fills_columns;
		}
	}

	struct perf_frame frame;
	if (!is_found || !perf_parse_location(found, &frame) || !(is_padded || frame.has_module))
		return TEXT("");
	return found.length ? found : TEXT(" ");
}

bool perf_is_comment(struct text line)
{
	text_strip_prefix(&line, UTF8_BYTE_ORDER_MARK);
	/* The last three are what -F +srccode, +insn and +insnlen print below a stack. */
	return text_starts_with(line, TEXT("#")) ||
	       text_starts_with(line, TEXT("PERF_RECORD_FINISHED_")) ||
	       (line.length > 1 && line.bytes[0] == '|' && is_digit(line.bytes[1])) ||
	       text_starts_with(line, TEXT(" insn: ")) || text_starts_with(line, TEXT(" ilen: "));
}

static bool is_source_line(struct text line)
{
	if (!text_strip_prefix(&line, TEXT("  ")))
		return false;

	line = text_trim_end(line);
	text_strip_suffix(&line, TEXT(" (inlined)"));
	if (text_ends_with(line, TEXT("]")))
		return text_find_byte(line, '[');

	const char *colon = text_find_last_byte(line, ':');
	return colon && colon + 1 < text_end(line) && (is_digit(colon[1]) || colon[1] == '?');
}

bool perf_is_annotation(struct text line)
{
	struct text rest = line;
	struct perf_frame frame;

	if (text_is_all(text_take_word(&rest), is_hex_digit) && perf_parse_frame(line, &frame))
		return false;
	return !text_trim(line).length || perf_is_comment(line) || is_source_line(line) ||
	       text_starts_with(line, TEXT("\t\t")) ||
	       text_starts_with(line, TEXT("\ttracing data:"));
}
