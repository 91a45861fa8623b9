#include "stages/parse/ftrace/syntax.h"

#include "stages/base/duration.h"
#include "stages/parse/linux_sched/tracepoint.h"

enum { COMM_WIDTH = 16, DECIMALS = 9 };

static inline void skip_spaces(struct text *rest)
{
	while (rest->length && rest->bytes[0] == ' ')
		*rest = text_after(*rest, 1);
}

static inline bool take_id(struct text *rest, int32_t *ret)
{
	uint64_t value;
	size_t digits = text_take_digits(rest, &value);

	*ret = (int32_t)value;
	return digits && digits <= 9;
}

/* `( 1234)`, or dashes for a process that is not known. */
static inline bool take_pid(struct text *rest, int32_t *ret)
{
	*ret = ID_UNKNOWN;
	if (!text_strip_prefix(rest, TEXT("(")))
		return true;

	struct text inside = text_trim_start(text_take_until(rest, ')'));
	skip_spaces(rest);
	return text_starts_with(inside, TEXT("-")) || take_id(&inside, ret);
}

static inline bool take_cpu_and_flags(struct text *rest, int32_t *ret)
{
	bool is_bracketed = text_strip_prefix(rest, TEXT("["));

	if (!take_id(rest, ret) || (is_bracketed && !text_strip_prefix(rest, TEXT("]"))))
		return false;
	if (is_bracketed)
		skip_spaces(rest);
	if (!rest->length || is_digit(rest->bytes[0]) || is_blank(rest->bytes[0]))
		return is_bracketed;
	text_take_word(rest);
	skip_spaces(rest);
	return true;
}

static inline bool take_time(struct text *rest, int64_t *ret)
{
	static const int64_t scales[DECIMALS + 1] = {
		0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1,
	};
	uint64_t whole, fraction;
	size_t digits = text_take_digits(rest, &whole);

	if (likely(text_strip_prefix(rest, TEXT(".")))) {
		size_t decimals = text_take_digits(rest, &fraction);

		if (digits > 10 || whole >= INT64_MAX / NS_PER_SECOND || !decimals ||
		    decimals > DECIMALS)
			return false;
		*ret = (int64_t)whole * NS_PER_SECOND + (int64_t)fraction * scales[decimals];
	} else if (text_strip_prefix(rest, TEXT("us"))) {
		/* The kernel's latency layout, where a mark for the delay follows. */
		if (digits > 15 || !rest->length)
			return false;
		*rest = text_after(*rest, 1);
		*ret = (int64_t)whole * 1000;
	} else {
		*ret = TIME_UNKNOWN;
	}
	return digits && text_strip_prefix(rest, TEXT(":"));
}

/* `rest` follows the dash that may end the comm. */
static NOINLINE FLATTEN bool parse_after_comm(struct text rest, struct ftrace_header *ret)
{
	if (!take_id(&rest, &ret->tid) || !text_starts_with(rest, TEXT(" ")))
		return false;
	skip_spaces(&rest);
	if (!take_pid(&rest, &ret->pid) || !take_cpu_and_flags(&rest, &ret->cpu) ||
	    !take_time(&rest, &ret->time))
		return false;
	skip_spaces(&rest);
	/* trace-cmd's --ts-diff. */
	if (unlikely(text_starts_with(rest, TEXT("(+")))) {
		text_take_word(&rest);
		skip_spaces(&rest);
	}

	/* Names have letters, digits and `_`; what can end one is `:` or comes before the digits.
	 */
	size_t length = 0;
	while (length < rest.length && rest.bytes[length] >= '0' && rest.bytes[length] != ':')
		length++;
	ret->event = text_head(rest, length);
	ret->rest = text_after(rest, length);
	return true;
}

bool ftrace_parse_header(struct text line, struct ftrace_header *ret)
{
	/* trace-cmd puts the name of a buffer or file before the comm. */
	enum { LONGEST_PREFIX = 256 };

	if (likely(line.length > COMM_WIDTH && line.bytes[COMM_WIDTH] == '-' &&
		   parse_after_comm(text_after(line, COMM_WIDTH + 1), ret)))
		return true;

	struct text prefix = text_head(line, LONGEST_PREFIX);
	for (const char *dash; (dash = text_find_byte(prefix, '-'));) {
		if (parse_after_comm(text_between(dash + 1, text_end(line)), ret))
			return true;
		prefix = text_between(dash + 1, text_end(prefix));
	}
	return false;
}

struct ftrace_frame ftrace_parse_frame(struct text line)
{
	struct text rest = text_after(text_trim_start(line), strlen("=>"));
	struct text word = text_take_word(&rest), module = text_take_word(&rest);
	struct ftrace_frame frame = { text_take_until(&word, '+'), KERNEL_MODULE };

	if (text_starts_with(frame.symbol, TEXT("0")) ||
	    text_starts_with(frame.symbol, TEXT("<")) ||
	    text_starts_with(frame.symbol, TEXT("[")) || /* such as [FTRACE TRAMPOLINE] */
	    (frame.symbol.length >= 8 && text_is_all(frame.symbol, is_hex_digit)))
		frame.symbol = TEXT("");
	if (text_starts_with(module, TEXT("[")) && text_ends_with(module, TEXT("]")))
		frame.module = module;
	return frame;
}

static bool take_after(struct text *rest, struct text mark)
{
	const char *found = text_find(*rest, mark);

	if (found)
		*rest = text_between(found + mark.length, text_end(*rest));
	return found;
}

bool ftrace_parse_loss(struct text line, struct ftrace_loss *ret)
{
	struct text rest = text_trim(line);
	uint64_t kept, written;

	*ret = (struct ftrace_loss){ .cpu = ID_UNKNOWN };
	if (text_strip_prefix(&rest, TEXT("# entries-in-buffer/entries-written: ")) ||
	    (text_strip_prefix(&rest, TEXT("# latency: ")) && take_after(&rest, TEXT("#")))) {
		if (!text_take_digits(&rest, &kept) || !text_strip_prefix(&rest, TEXT("/")) ||
		    !text_take_digits(&rest, &written) || written <= kept)
			return false;
		ret->events = written - kept;
		if (take_after(&rest, TEXT("#P:")))
			take_id(&rest, &ret->cpu_count);
		return true;
	}
	/* What was overwritten on this CPU ends here. The total has counted it. */
	if (text_strip_prefix(&rest, TEXT("##### CPU ")))
		return take_id(&rest, &ret->cpu) && text_starts_with(rest, TEXT(" buffer started"));

	if (!take_after(&rest, TEXT("CPU:")) || !take_id(&rest, &ret->cpu) ||
	    !text_strip_prefix(&rest, TEXT(" [")) || !text_find(rest, TEXT("EVENTS")))
		return false;
	text_strip_prefix(&rest, TEXT("LOST "));
	if (!text_take_digits(&rest, &ret->events))
		ret->events = 1;
	return true;
}

bool ftrace_is_remark(struct text line)
{
	struct text rest = text_trim(line);

	return !rest.length || text_starts_with(rest, TEXT("#")) ||
	       text_starts_with(rest, TEXT("cpus=")) ||
	       text_starts_with(rest, TEXT("version = ")) ||
	       (text_starts_with(rest, TEXT("CPU ")) && text_ends_with(rest, TEXT(" is empty"))) ||
	       text_starts_with(rest, TEXT("capturing trace...")) || text_is(rest, "TRACE:");
}
