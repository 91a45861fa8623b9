/*
 * The whole pipeline on text that is cut into tiny blocks, for several workers, from a file, a pipe
 * and gzip. Sound text must give the sums that it was made from, and any text the same bytes.
 */
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pipeline/pipeline.h"
#include "stages/emit/summary.h"
#include "tests/unit/support.h"

enum source { FROM_FILE, FROM_PIPE, FROM_GZIP, SOURCES };

/* A stack is a number in base 4, whose digits 1 to 3 are the functions a to c. */
enum { DEEPEST = 5, STACKS = 1 << 2 * DEEPEST };

struct trace {
	struct buffer text;
	uint64_t weights[STACKS];
};

static void append_perf(struct buffer *text, uint32_t stack, uint64_t weight, uint64_t *seed)
{
	buffer_format(text, "app %d 1.5: %d cycles: \n", 1 + (int)random_below(seed, 3),
		      (int)weight);
	for (; stack; stack /= 4)
		buffer_format(text, "\t%16x %c+0x1 (/m.so)\n", (int)random_below(seed, 2),
			      'a' + stack % 4 - 1);
	if (random_below(seed, 4))
		buffer_format(text, "\n");
}

static void append_folded(struct buffer *text, uint32_t stack, uint64_t weight, uint64_t *seed)
{
	for (int shift = 2 * DEEPEST; shift >= 0; shift -= 2)
		if (stack >> shift)
			buffer_format(text, "%c%s", 'a' + (stack >> shift) % 4 - 1,
				      shift ? ";" : "");
	buffer_format(text, " %d%s\n", (int)weight, random_below(seed, 4) ? "" : "\r");
}

static void trace_init(struct trace *trace, bool is_perf, uint64_t *seed)
{
	*trace = (struct trace){ 0 };
	for (uint64_t left = 20 + random_below(seed, 60); left; left--) {
		uint64_t weight = 1 + random_below(seed, 99);
		uint32_t stack = 0;

		for (uint64_t depth = random_below(seed, DEEPEST + 1); depth; depth--)
			stack = stack * 4 + 1 + (uint32_t)random_below(seed, 3);
		trace->weights[stack] += weight;
		(is_perf ? append_perf : append_folded)(&trace->text, stack, weight, seed);
	}
}

static void write_gzip(int fd, struct text text)
{
	struct isal_zstream *stream = NEW(struct isal_zstream);
	size_t room = 2 * text.length + KIB;
	uint8_t *packed = NEW_ARRAY(uint8_t, room);

	isal_deflate_stateless_init(stream);
	stream->gzip_flag = IGZIP_GZIP;
	stream->next_in = (uint8_t *)text.bytes;
	stream->avail_in = (uint32_t)text.length;
	stream->next_out = packed;
	stream->avail_out = (uint32_t)room;
	assert_int_equal(isal_deflate_stateless(stream), COMP_OK);
	assert_int_equal(write(fd, packed, stream->total_out), stream->total_out);
	free(packed);
	free(stream);
}

/* All sources become standard input, so that they have one path. */
static void feed(enum source source, struct text text)
{
	int ends[2];

	if (source == FROM_PIPE) {
		assert_int_equal(pipe(ends), 0);
		assert_true(fcntl(ends[1], F_SETPIPE_SZ, (int)text.length + 1) > 0);
	} else {
		ends[0] = memfd_create("trace", 0);
		ends[1] = dup(ends[0]);
	}
	if (source == FROM_GZIP)
		write_gzip(ends[1], text);
	else
		assert_int_equal(write(ends[1], text.bytes, text.length), text.length);
	lseek(ends[0], 0, SEEK_SET);
	assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
}

static struct summary *summarise(struct text text, enum source source, unsigned int workers,
				 size_t block_size)
{
	struct job_options options = { .inputs = (const char *const[]){ "-" },
				       .input_count = 1,
				       .workers = workers,
				       .cpus = workers,
				       .block_size = block_size,
				       .keep_runs = true };
	struct summary *summary;

	feed(source, text);
	assert_null(pipeline_run(&options, NULL, &summary));
	return summary;
}

static void assert_same_bytes_from_all_sources(struct text text, const struct summary *whole,
					       uint64_t *seed)
{
	struct buffer expected = { 0 };

	summary_pack(whole, &expected);
	for (enum source source = 0; source < SOURCES; source++) {
		size_t block_size = 1 + random_below(seed, random_below(seed, 2) ? 40 : 2000);
		struct summary *summary = summarise(
			text, source, 1 + (unsigned int)random_below(seed, 4), block_size);
		struct buffer packed = { 0 };

		summary_pack(summary, &packed);
		assert_int_equal(packed.length, expected.length);
		assert_memory_equal(packed.items, expected.items, expected.length);
		vector_deinit(&packed);
		summary_destroy(summary);
	}
	vector_deinit(&expected);
}

static void assert_weights(const struct summary *summary, const struct trace *trace)
{
	const struct bucket *bucket = summary->buckets.items;
	uint64_t weights[STACKS] = { 0 };
	uint32_t stacks[STACKS] = { 0 }; /* by node */

	assert_int_equal(summary->buckets.length, 1);
	for (size_t i = 0; i < bucket->nodes.length; i++) {
		const struct tree_node *node = &bucket->nodes.items[i];

		if (i)
			stacks[i] = stacks[node->parent] * 4 + 1 +
				    (summary->frames.items[node->frame].name.bytes[0] - 'a');
		weights[stacks[i]] = (uint64_t)(node->self.weight / DECIMAL_ONE);
	}
	assert_memory_equal(weights, trace->weights, sizeof(weights));
}

/* Overwrites a few bytes after the first records, and cuts off the end. */
static void damage(struct buffer *text, uint64_t *seed)
{
	static const char bytes[] = "\n\n\t :;#(1x";

	for (uint64_t left = random_below(seed, 12); left; left--)
		text->items[text->length / 4 + random_below(seed, text->length / 2)] =
			bytes[random_below(seed, sizeof(bytes))];
	text->length -= random_below(seed, text->length / 4);
}

static void check_rounds(bool is_damaged)
{
	for (uint64_t round = 0, seed = is_damaged; round < 16; round++) {
		struct trace trace;

		trace_init(&trace, round % 3, &seed);
		if (is_damaged)
			damage(&trace.text, &seed);

		struct summary *whole = summarise(buffer_text(&trace.text), FROM_FILE, 1, 0);
		if (!is_damaged)
			assert_weights(whole, &trace);
		assert_same_bytes_from_all_sources(buffer_text(&trace.text), whole, &seed);
		summary_destroy(whole);
		vector_deinit(&trace.text);
	}
}

static void sound_text_gives_its_sums_however_it_is_cut(void **state)
{
	check_rounds(false);
}

static void damaged_text_gives_one_result_and_report_however_it_is_cut(void **state)
{
	check_rounds(true);
}

/* A file that is larger than what is read to detect its format has its blocks read at offsets. */
static void blocks_at_offsets_give_the_same_bytes(void **state)
{
	struct buffer text = { 0 };
	uint64_t seed = 3;

	while (text.length < (size_t)3 * MIB) {
		struct trace trace;

		trace_init(&trace, true, &seed);
		damage(&trace.text, &seed);
		buffer_append(&text, buffer_text(&trace.text));
		vector_deinit(&trace.text);
	}

	struct buffer packed[2] = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(packed); i++) {
		struct summary *summary = summarise(buffer_text(&text), FROM_FILE, 3, i ? 211 : 0);

		assert_int_equal(summary->inputs.items[0].status, INPUT_DAMAGED);
		summary_pack(summary, &packed[i]);
		summary_destroy(summary);
	}
	assert_true(text_equal(buffer_text(&packed[0]), buffer_text(&packed[1])));
	vector_deinit(&packed[0]);
	vector_deinit(&packed[1]);
	vector_deinit(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_text_gives_its_sums_however_it_is_cut),
		cmocka_unit_test(damaged_text_gives_one_result_and_report_however_it_is_cut),
		cmocka_unit_test(blocks_at_offsets_give_the_same_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
