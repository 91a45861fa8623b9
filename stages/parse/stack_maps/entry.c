#include "stages/parse/stack_maps/entry.h"

#include <inttypes.h>

#include "stages/base/utf8.h"
#include "stages/parse/native_names.h"

enum { LINE_LIMIT = MIB, LINES_WORTH_A_MEMO = 100 };

bool map_next_line(struct map_reader *reader, struct text *ret)
{
	struct text line =
		reader->error ? TEXT("") : stream_next_line(reader->stream, LINE_LIMIT + 1);
	bool is_whole = text_strip_suffix(&line, TEXT("\n"));

	if (line.length > LINE_LIMIT)
		reader->error = error_format(ERROR_DAMAGED,
					     "line %" PRIu64 ": longer than the limit of 1 MiB",
					     reader->line + 1);
	/* A number may have lost digits where the stream broke off. */
	if (!is_whole && (reader->error || !line.length || stream_has_failed(reader->stream)))
		return false;
	reader->line++;
	text_strip_prefix(&line, UTF8_BYTE_ORDER_MARK);
	*ret = text_trim_end(line);
	if (reader->line == LINES_WORTH_A_MEMO)
		reader->frame_lines = NEW_ALIGNED(struct memo);
	if (reader->frame_lines)
		reader->line_key = memo_prepare(reader->frame_lines, *ret);
	return true;
}

struct error *map_finish(struct map_reader *reader)
{
	entry_reject(reader);
	free(reader->frame_lines);
	vector_deinit(&reader->comm);
	vector_deinit(&reader->frames);
	return reader->error;
}

void entry_open(struct map_reader *reader)
{
	if (reader->first_line)
		return;
	reader->first_line = reader->line;
	reader->sample = SAMPLE_INIT;
	reader->comm.length = reader->frames.length = reader->first_stack = 0;
}

/* Without `0x`, it must not be taken for a name such as `add` or `facade`. */
static bool is_address(struct text word)
{
	enum { SHORTEST_BARE = 8, LONGEST_BARE = 16 };

	if (text_strip_prefix(&word, TEXT("0x")))
		return text_is_all(word, is_hex_digit);
	return text_is_all(word, is_hex_digit) && word.length <= LONGEST_BARE &&
	       (word.length >= SHORTEST_BARE || is_digit(word.bytes[0]));
}

/* Removes `separator` and the digits after it from the end. */
static bool strip_number(struct text *text, struct text separator)
{
	struct text rest = *text;

	while (rest.length && is_digit(text_end(rest)[-1]))
		rest.length--;
	if (rest.length == text->length || !text_strip_suffix(&rest, separator))
		return false;
	*text = rest;
	return true;
}

/* [ADDRESS ]SYMBOL[+OFFSET][@FILE:LINE], and after an address perhaps ` (MODULE)`. */
static uint32_t frame_of(struct sink *sink, struct text symbol, struct text module)
{
	struct text rest = symbol;

	if (is_address(text_take_word(&rest))) {
		const char *open = text_find(rest, TEXT(" (/")) ?: text_find(rest, TEXT(" (["))
				   ?: text_find(rest, TEXT(" (inlined)"));

		if (open && text_ends_with(rest, TEXT(")"))) {
			module = text_between(open + 2, text_end(rest) - 1);
			rest = text_between(rest.bytes, open);
		}
		symbol = text_trim(rest);
	}
	text_strip_prefix(&symbol, TEXT("[inlined] "));

	const char *at = text_find_last_byte(symbol, '@');
	if (at && strip_number(&symbol, TEXT(":")))
		symbol = text_between(symbol.bytes, at);
	strip_number(&symbol, TEXT("+"));
	return native_frame(sink, is_address(symbol) ? TEXT("") : symbol, module);
}

static void push_frame(struct map_reader *reader, uint32_t frame)
{
	entry_open(reader);
	if (reader->frames.length <= STACK_MAX_DEPTH)
		vector_push(&reader->frames, frame);
}

void entry_add_frame(struct map_reader *reader, struct text line, struct text module)
{
	uint32_t frame = frame_of(reader->sink, text_trim(line), module);

	if (reader->frame_lines)
		memo_store(reader->frame_lines, reader->line_key, frame);
	push_frame(reader, frame);
}

bool entry_add_known_frame(struct map_reader *reader)
{
	uint32_t frame = reader->frame_lines ? memo_find(reader->frame_lines, reader->line_key) : 0;

	if (frame)
		push_frame(reader, frame);
	return frame;
}

/* A number may be a pid, a tid, a CPU or a size, so entries are summed over it. */
void entry_add_key(struct map_reader *reader, struct text key)
{
	entry_open(reader);
	if (!key.length || is_whole_number(key))
		return;
	buffer_append(&reader->comm, reader->comm.length ? TEXT(",") : TEXT(""));
	buffer_append(&reader->comm, key);
}

void entry_end_stack(struct map_reader *reader)
{
	reader->first_stack = reader->first_stack ?: reader->frames.length;
}

/* How a kernel's stack starts: Linux on x86 and on Arm, then illumos, FreeBSD and macOS. */
static bool is_kernel_entry(struct frame frame)
{
	static const char *const names[] = { "entry_SYS",  "asm_exc_",	    "asm_sysvec_",
					     "asm_common", "ret_from_fork", "page_fault",
					     "async_page", "apic_timer_",   "system_call",
					     "el0_",	   "el0t_" };
	static const char *const modules[] = { "unix", "genunix", "kernel", "mach_kernel" };

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (text_starts_with(frame.name, text_of(names[i])))
			return true;
	return text_is_among(frame.module, modules);
}

/* Scripts mostly give the kernel's stack before the user's, but may do the opposite. */
static void put_outermost_first(struct map_reader *reader)
{
	struct catalog *catalog = sink_catalog(reader->sink);
	uint32_t *frames = reader->frames.items;
	size_t depth = reader->frames.length, first = reader->first_stack;

	if (first && first < depth && is_kernel_entry(catalog_frame(catalog, frames[depth - 1])) &&
	    !is_kernel_entry(catalog_frame(catalog, frames[first - 1]))) {
		reverse_ids(frames, first);
		reverse_ids(frames + first, depth - first);
	} else {
		reverse_ids(frames, depth);
	}
}

void entry_add(struct map_reader *reader, const struct meaning *meaning, struct text value)
{
	const char *fault = "the value is not one number of at most 2^63";
	decimal number;

	entry_open(reader);
	put_outermost_first(reader);
	reader->sample.comm =
		catalog_add_name(sink_catalog(reader->sink), buffer_text(&reader->comm));
	if (decimal_parse(value, &number) == DECIMAL_VALID)
		fault = meaning_add_sample(meaning, &reader->sample, &reader->frames, number,
					   reader->sink);
	if (fault)
		sink_stray_line(reader->sink, reader->line, fault, value);
	reader->first_line = 0;
}

void entry_reject(struct map_reader *reader)
{
	if (reader->first_line)
		sink_malformed(reader->sink, reader->first_line, "no value ends this stack");
	reader->first_line = 0;
}

void entry_filter(struct map_reader *reader)
{
	sink_filtered(reader->sink, reader->first_line != 0);
	reader->first_line = 0;
}
