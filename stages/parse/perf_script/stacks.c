#include "stages/parse/perf_script/stacks.h"

#include "stages/parse/native_names.h"
#include "stages/parse/perf_script/syntax.h"

/* What a line is when it is no frame. No frame id is this large. */
#define LINE_ANNOTATION (UINT32_MAX - 1)
#define LINE_STRAY UINT32_MAX

/* perf prints a tab, the address right-aligned in 16 columns, and a space. */
enum { ADDRESS_SPAN = 18 };

void stack_reader_init(struct stack_reader *reader)
{
	reader->scanner = scanner_best();
}

void stack_reader_deinit(struct stack_reader *reader)
{
	vector_deinit(&reader->keys);
	vector_deinit(&reader->frames);
}

/* Whether the line starts with perf's own layout: spaces, then digits up to the last column. */
static inline bool has_usual_address(struct text line)
{
	typedef unsigned char columns __attribute__((vector_size(16)));
	typedef uint64_t halves __attribute__((vector_size(16)));
	columns here, next;

	if (unlikely(line.length < ADDRESS_SPAN || line.bytes[0] != '\t'))
		return false;
	memcpy(&here, line.bytes + 1, sizeof(here));
	memcpy(&next, line.bytes + 2, sizeof(next));

	columns last = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff };
	columns is_hex = (columns)((here - '0' < 10) | (here - 'a' < 6));
	columns ends_word = is_hex & (columns)(next == ' ');
	halves wrong = (halves)(~(is_hex | (columns)(here == ' ')) | (ends_word ^ last));
	return !(wrong[0] | wrong[1]);
}

/* Addresses change from process to process, so they are left out of the key where they can be. */
static inline XXH128_hash_t key_of(struct stack_reader *reader, struct text line)
{
	bool is_usual = has_usual_address(line);
	XXH128_hash_t key =
		memo_prepare(&reader->memo, text_after(line, is_usual ? ADDRESS_SPAN : 0));

	key.low64 += !is_usual;
	return key;
}

/* A function has many lines, which differ in their offsets, and the catalog is further away. */
static uint32_t frame_of(struct stack_reader *reader, const struct perf_frame *frame,
			 struct sink *sink)
{
	XXH128_hash_t key = memo_key_of_pair(without_offset(frame->symbol), frame->module);

	return memo_find(&reader->memo, key)
		       ?: memo_store(&reader->memo, key,
				     native_frame(sink, frame->symbol, frame->module));
}

static NOINLINE uint32_t parse_line(struct stack_reader *reader, struct text line,
				    struct sink *sink)
{
	struct perf_frame frame;

	if (!has_usual_address(line) && perf_is_annotation(line))
		return LINE_ANNOTATION;
	return perf_parse_frame(line, &frame) ? frame_of(reader, &frame, sink) : LINE_STRAY;
}

uint32_t stack_reader_locate(struct stack_reader *reader, struct text location, struct sink *sink)
{
	XXH128_hash_t key = memo_prepare(&reader->memo, location);
	uint32_t known = memo_find(&reader->memo, key);
	struct perf_frame frame;

	if (known)
		return known;
	perf_parse_location(location, &frame);
	return memo_store(&reader->memo, key, frame_of(reader, &frame, sink));
}

static NOINLINE void remove_other_lines(id_vector *frames, const struct lines *lines, size_t end,
					struct sink *sink)
{
	for (size_t i = frames->length; i--;)
		if (frames->items[i] == LINE_STRAY)
			sink_stray_line(sink, end - i, "not a stack frame",
					lines_at(lines, end - 1 - i));

	size_t kept = 0;
	vector_for_each(frame, frames)
		if (*frame < LINE_ANNOTATION)
			frames->items[kept++] = *frame;
	frames->length = kept;
}

static inline struct known_stretch *stretch_of(struct stack_reader *reader, XXH128_hash_t key)
{
	return &reader->stretches[key.high64 % KNOWN_STRETCHES];
}

/* These two take places in the stack, from the root on. */

static inline void start_lines(struct stack_reader *reader, const struct lines *lines, size_t from,
			       size_t until)
{
	/* Copies, which the compiler need not read again after each store. */
	const struct lines own = *lines;
	XXH128_hash_t *keys = reader->keys.items;

	for (size_t i = from, root = reader->end - 1; i < until; i++)
		keys[i] = key_of(reader, lines_at(&own, root - i));
}

/* Returns whether all are frames. */
static inline bool finish_lines(struct stack_reader *reader, const struct lines *lines, size_t from,
				size_t until, struct sink *sink)
{
	const XXH128_hash_t *keys = reader->keys.items;
	uint32_t *frames = reader->frames.items, highest = 0;

	for (size_t i = from; i < until; i++) {
		uint32_t frame = memo_find(&reader->memo, keys[i]);

		if (unlikely(!frame))
			frame = memo_store(
				&reader->memo, keys[i],
				parse_line(reader, lines_at(lines, reader->end - 1 - i), sink));
		frames[i] = frame;
		highest = MAX(highest, frame);
	}
	return highest < LINE_ANNOTATION;
}

FLATTEN void stack_reader_start(struct stack_reader *reader, const struct lines *lines,
				size_t first, size_t end)
{
	/* Short stacks are mostly those without frame pointers, whose addresses are noise. */
	enum { WORTH_A_STRETCH = 5 };
	size_t depth = end - first, in_stretches = depth < WORTH_A_STRETCH ? 0 : depth - 1;

	vector_reserve(&reader->keys, depth);
	vector_reserve(&reader->frames, depth + STRETCH_LINES);
	reader->frames.length = depth;
	reader->end = end;
	reader->in_stretches = in_stretches;

	for (size_t i = 0; i < in_stretches; i += STRETCH_LINES) {
		size_t until = MIN(i + STRETCH_LINES, in_stretches);

		reader->keys.items[i] =
			reader->scanner->hash(text_between(lines_at(lines, end - until).bytes,
							   text_end(lines_at(lines, end - 1 - i))));
		__builtin_prefetch(stretch_of(reader, reader->keys.items[i]));
	}
	start_lines(reader, lines, in_stretches, depth);
}

/* Returns whether all its lines are frames. */
static NOINLINE FLATTEN bool read_new_stretch(struct stack_reader *reader,
					      const struct lines *lines, size_t from,
					      struct sink *sink)
{
	size_t until = MIN(from + STRETCH_LINES, reader->in_stretches);
	XXH128_hash_t key = reader->keys.items[from];
	struct known_stretch *known = stretch_of(reader, key);

	start_lines(reader, lines, from, until);
	if (!finish_lines(reader, lines, from, until, sink))
		return false;
	known->key = key;
	memcpy(known->frames, reader->frames.items + from, sizeof(known->frames));
	return true;
}

void stack_reader_finish(struct stack_reader *reader, const struct lines *lines, struct sink *sink,
			 struct sample *sample)
{
	bool are_frames = true;

	for (size_t i = 0; i < reader->in_stretches; i += STRETCH_LINES) {
		const struct known_stretch *known = stretch_of(reader, reader->keys.items[i]);

		if (likely(XXH128_isEqual(known->key, reader->keys.items[i])))
			memcpy(reader->frames.items + i, known->frames, sizeof(known->frames));
		else
			are_frames &= read_new_stretch(reader, lines, i, sink);
	}
	are_frames &=
		finish_lines(reader, lines, reader->in_stretches, reader->frames.length, sink);
	if (unlikely(!are_frames))
		remove_other_lines(&reader->frames, lines, reader->end, sink);
	sample->frames = reader->frames.items;
	sample->depth = reader->frames.length;
}
