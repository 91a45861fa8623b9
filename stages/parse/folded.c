/* Folded stacks: `root;...;leaf value`, one to a line. */
#include "stages/base/id_map.h"
#include "stages/base/scan.h"
#include "stages/base/utf8.h"
#include "stages/parse/format.h"
#include "stages/parse/meaning.h"
#include "stages/parse/memo.h"
#include "stages/parse/name_cache.h"

struct dialect {
	struct meaning meaning;
	bool is_differential; /* lines end in two values, of which the second counts */
};

struct scratch {
	struct memo memo;
	struct name_cache comms;
	id_vector starts;
	VECTOR(XXH128_hash_t) keys;

	/* Folded files are mostly sorted, so that a stack starts as the one before it does. */
	struct text previous;
	id_vector frames;
	id_vector frame_ends; /* in `previous`, after each separator */
};

static struct text content_of(struct text line)
{
	/* Files that were joined with cat have a mark at the start of each part. */
	text_strip_prefix(&line, UTF8_BYTE_ORDER_MARK);
	return text_trim(line);
}

/* A thread's name may start with `#` too, but then no space follows it and frames do. */
static bool is_blank_or_comment(struct text line)
{
	if (text_starts_with(line, TEXT("#")))
		return text_starts_with(line, TEXT("# ")) || !text_find_byte(line, ';');
	return !line.length || text_starts_with(line, TEXT("// ")) || text_is(line, "//");
}

static bool take_number(struct text *rest)
{
	decimal value;

	return decimal_parse(text_take_last_word(rest), &value) != DECIMAL_INVALID;
}

struct survey {
	size_t lines;
	size_t samples;
	size_t stacks; /* samples with several frames */
	size_t with_two_numbers;
	bool is_binary;
};

static struct survey survey_head(struct text head)
{
	struct survey survey = { .is_binary = text_find_byte(text_head(head, KIB), '\0') };

	for (struct text rest = head_whole_lines(head); rest.length;) {
		struct text line = content_of(text_take_until(&rest, '\n'));
		if (is_blank_or_comment(line))
			continue;

		survey.lines++;
		if (!take_number(&line))
			continue;

		struct text name = text_trim_end(line);
		survey.samples++;
		survey.stacks += text_find_byte(name, ';') != NULL;
		survey.with_two_numbers += take_number(&line) && line.length;
	}
	return survey;
}

static enum confidence detect(struct text head)
{
	struct survey survey = survey_head(head);

	if (survey.is_binary)
		return FORMAT_NO;
	if (survey.samples * 2 > survey.lines && survey.stacks * 4 > survey.samples)
		return FORMAT_SURE;
	if (survey.samples * 2 > survey.lines || survey.stacks * 10 > survey.lines || !survey.lines)
		return FORMAT_MAYBE;
	return FORMAT_NO;
}

/* A differential file has each stack once. Otherwise the first number tells two names apart. */
static bool has_names_with_numbers(struct text head)
{
	SCOPED(id_map_deinit) struct id_map numbers = { 0 }; /* hashes, by that of the stack */

	for (struct text rest = head_whole_lines(head); rest.length;) {
		struct text line = content_of(text_take_until(&rest, '\n'));
		if (is_blank_or_comment(line) || !take_number(&line))
			continue;

		struct text number = text_take_last_word(&line);
		uint32_t hash = (uint32_t)XXH3_64bits(number.bytes, number.length) | 1;
		struct id_map_slot *slot =
			id_map_claim(&numbers, XXH3_64bits(line.bytes, line.length));

		if (slot->id && slot->id != hash)
			return true;
		slot->id = hash;
	}
	return false;
}

static void *read_head(struct text head, struct sink *sink)
{
	struct dialect *dialect = NEW(struct dialect);
	struct survey survey = survey_head(head);

	dialect->meaning = meaning_of_input(sink, TEXT("samples:count"));
	if (survey.samples && survey.with_two_numbers == survey.samples) {
		dialect->is_differential = !has_names_with_numbers(head);
		sink_notice(
			sink, "each line ends in two numbers; %s",
			dialect->is_differential
				? "this is read as a differential file, by the second"
				: "the first is read as part of a name, since stacks would repeat without it");
	}
	return dialect;
}

static void *create_scratch(void)
{
	return NEW_ALIGNED(struct scratch);
}

static void destroy_scratch(void *memory)
{
	struct scratch *scratch = memory;

	vector_deinit(&scratch->starts);
	vector_deinit(&scratch->keys);
	vector_deinit(&scratch->frames);
	vector_deinit(&scratch->frame_ends);
	free(scratch);
}

/* Keeps the frames that `stack` shares with the previous one, and returns their length in bytes. */
static size_t keep_shared_frames(struct scratch *scratch, struct text stack)
{
	size_t common = scanner_best()->common_prefix(stack.bytes, scratch->previous.bytes,
						      MIN(stack.length, scratch->previous.length));

	while (scratch->frame_ends.length && *vector_last(&scratch->frame_ends) > common)
		scratch->frame_ends.length--;
	scratch->frames.length = scratch->frame_ends.length;
	scratch->previous = stack;
	return scratch->frame_ends.length ? *vector_last(&scratch->frame_ends) : 0;
}

static void read_stack(struct scratch *scratch, struct text stack, struct sink *sink)
{
	size_t shared = keep_shared_frames(scratch, stack);
	struct text rest = text_after(stack, shared);

	scanner_best()->split(rest, ';', &scratch->starts);
	struct lines names = { rest.bytes, scratch->starts.items, scratch->starts.length - 1 };

	vector_reserve(&scratch->keys, names.count);
	for (size_t i = 0; i < names.count; i++)
		scratch->keys.items[i] = memo_prepare(&scratch->memo, lines_at(&names, i));
	for (size_t i = 0; i < names.count; i++) {
		struct text name = lines_at(&names, i);
		XXH128_hash_t key = scratch->keys.items[i];
		if (!name.length)
			continue;

		vector_push(&scratch->frames,
			    memo_find(&scratch->memo, key)
				    ?: memo_store(&scratch->memo, key,
						  sink_frame(sink, name, TEXT(""))));
		vector_push(&scratch->frame_ends, (uint32_t)(shared + names.starts[i + 1]));
	}
}

/* Returns the cause when the line is not a sample. */
static const char *read_line(struct scratch *scratch, const struct dialect *dialect,
			     struct text line, struct sink *sink)
{
	struct text number = text_take_last_word(&line);
	decimal value;

	switch (decimal_parse(number, &value)) {
	case DECIMAL_VALID:
		break;
	case DECIMAL_TOO_LARGE:
		return "the count is larger than 2^63";
	case DECIMAL_INVALID:
		if (is_digit(number.bytes[0]) && text_find_byte(number, ','))
			return "the count has a comma; write it as in 1234.5";
		return "no count ends the line";
	}
	if (dialect->is_differential && !take_number(&line))
		return "the lines before end in two counts, but this one does not";

	struct text stack = text_trim_end(line);
	struct sample sample = SAMPLE_INIT;

	if (text_equal(stack, NO_STACK_NAME))
		stack.length = 0;
	if (dialect->meaning.starts_with_comm)
		sample.comm = name_cache_id(&scratch->comms, sink_catalog(sink),
					    text_take_until(&stack, ';'));
	read_stack(scratch, stack, sink);
	return meaning_add_sample(&dialect->meaning, &sample, &scratch->frames, value, sink);
}

static void read_block(void *scratch, const void *dialect, const struct lines *lines,
		       struct sink *sink)
{
	((struct scratch *)scratch)->previous = TEXT("");
	for (size_t i = 0; i < lines->count; i++) {
		struct text line = content_of(lines_at(lines, i));
		if (is_blank_or_comment(line))
			continue;

		bool is_cut = lines->is_cut && lines->is_unterminated && i + 1 == lines->count;
		const char *fault = is_cut ? "the last line is cut short"
					   : read_line(scratch, dialect, line, sink);
		if (fault)
			sink_stray_line(sink, i + 1, fault, line);
	}
}

const struct format folded_format = {
	.name = "folded",
	.extensions = (const char *const[]){ ".folded", ".collapsed", NULL },
	.detect = detect,
	.lines = &(const struct line_reader){ read_head, NULL, create_scratch, destroy_scratch,
					      read_block },
};
