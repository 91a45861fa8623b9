#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pipeline/note.h"
#include "pipeline/pipeline.h"
#include "pipeline/repeats.h"
#include "pipeline/threads.h"
#include "stages/compare/nightly.h"
#include "stages/emit/summary.h"
#include "stages/open/archive.h"
#include "stages/open/layers.h"
#include "stages/open/path_list.h"
#include "stages/parse/etl/xpress.h"
#include "stages/parse/format.h"
#include "stages/parse/symbols/elf_file.h"
#include "stages/parse/symbols/lists.h"

#define REQUIRE(condition) \
	((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

/* A file in memory, for what takes a path. */
struct memory_file {
	int fd;
	char *path;
};

static struct memory_file memory_file_of(struct text bytes)
{
	int fd = memfd_create("input", 0);

	REQUIRE(write(fd, bytes.bytes, bytes.length) == (ssize_t)bytes.length);
	return (struct memory_file){ fd, string_format("/proc/self/fd/%d", fd) };
}

static void memory_file_close(struct memory_file *file)
{
	close(file->fd);
	free(file->path);
}

#define AUTO_FILE SCOPED(memory_file_close)

static void summarise(const char *path, struct job_options options, struct buffer *packed)
{
	AUTO_SUMMARY struct summary *summary = NULL;

	options.inputs = &path;
	options.input_count = options.workers = 1;
	options.keep_runs = true;
	options.limits = (struct prune_limits){ 8, 2 };
	error_destroy(pipeline_run(&options, NULL, &summary));
	if (summary)
		summary_pack(summary, packed);
}

/* Without a matching checksum, no change to a summary would get as far as its reader. */
static void mend_checksum(int fd, struct text file)
{
	size_t trailer = 1 + sizeof("checksum") + SUMMARY_CHECKSUM_LENGTH;
	char checksum[SUMMARY_CHECKSUM_LENGTH + 1];

	if (file.length < trailer)
		return;
	summary_checksum(text_head(file, file.length - trailer), checksum);
	REQUIRE(pwrite(fd, checksum, SUMMARY_CHECKSUM_LENGTH,
		       (off_t)(file.length - SUMMARY_CHECKSUM_LENGTH)) > 0);
}

/* Through the whole pipeline, which has to stand whatever a reader lets through. */
static bool run_reader(const char *name, struct text bytes)
{
	const struct format *format =
		text_trim(bytes).length ? format_detect(bytes, TEXT(""), true) : NULL;
	if (!format || strcmp(format->name, name) != 0)
		return false;

	AUTO_FILE struct memory_file file = memory_file_of(bytes);
	AUTO_VECTOR struct buffer whole = { 0 }, in_blocks = { 0 };

	if (format->is_summary)
		mend_checksum(file.fd, bytes);
	summarise(file.path, (struct job_options){ 0 }, &whole);
	if (format->lines) {
		summarise(file.path, (struct job_options){ .block_size = 1 + bytes.length / 8 },
			  &in_blocks);
		REQUIRE(text_equal(buffer_text(&whole), buffer_text(&in_blocks)));
	}
	return true;
}

static bool run_unknown(const char *name, struct text bytes)
{
	if (!text_trim(bytes).length || format_detect(bytes, TEXT(""), true))
		return false;
	REQUIRE(*format_describe_unknown(bytes));
	return true;
}

static struct stream *open_layers(struct text bytes)
{
	struct buffer copy = { 0 };

	buffer_append(&copy, bytes);
	return layers_open(stream_from_buffer(&copy));
}

/* A few bytes may stand for gigabytes, and a fuzzer learns nothing from those. */
static void read_start(struct stream *stream)
{
	while (stream->offset < (size_t)256 * KIB && stream_next(stream).length)
		continue;
}

static bool run_layers(const char *name, struct text bytes)
{
	struct stream *stream = open_layers(bytes);
	bool has_layers = stream->inner;

	if (has_layers)
		read_start(stream);
	stream_destroy(stream);
	return has_layers;
}

static bool read_member(void *context, const char *path, struct stream *member)
{
	read_start(member);
	stream_destroy(member);
	return true;
}

static bool run_archive(const char *name, struct text bytes)
{
	if (!archive_detect(bytes))
		return false;

	struct stream *stream = open_layers(bytes);

	archive_walk(stream, name, read_member, NULL);
	stream_destroy(stream);
	return true;
}

/* The first two bytes are the size to expect. */
static bool run_xpress(const char *name, struct text bytes)
{
	AUTO_VECTOR struct buffer out = { 0 };
	uint16_t size;

	if (bytes.length < sizeof(size))
		return false;
	memcpy(&size, bytes.bytes, sizeof(size));

	bool is_whole = xpress_expand(text_after(bytes, sizeof(size)), size, &out);
	REQUIRE(is_whole ? out.length == size : out.length <= size);
	return true;
}

/* Takes `table`. */
static void look_up_symbols(struct symbol_table *table)
{
	AUTO_VECTOR struct buffer name = { 0 };

	for (size_t i = 0; i < MIN(table->symbols.length, 64); i++) {
		uint64_t address = table->symbols.items[i].start + i % 3, in_file;
		const struct symbol *found = symbol_table_find(table, address);

		REQUIRE(!found || (found->start <= address && address < found->end));
		if (found)
			symbol_table_name(table, found, &name);
		symbol_table_address(table, address, 0, address + 1, &in_file);
	}
	symbol_table_destroy(table);
}

static bool run_symbol_list(const char *name, struct text bytes)
{
	struct buffer text = { 0 };

	buffer_append(&text, bytes);
	look_up_symbols(strcmp(name, "kallsyms") == 0 ? symbols_from_kallsyms(&text)
						      : symbols_from_jit_map(&text));
	return true;
}

static bool run_elf(const char *name, struct text bytes)
{
	SCOPED(elf_file_close) struct elf_file file = { 0 };

	elf_version(EV_CURRENT);
	buffer_append(&file.image, bytes);
	if (!elf_file_open_image(&file, name))
		return false;
	elf_file_debug_link(&file);
	look_up_symbols(symbols_from_elf(&file, &file));
	return true;
}

static bool run_list(const char *name, struct text bytes)
{
	AUTO_FILE struct memory_file file = memory_file_of(bytes);
	AUTO_VECTOR path_vector paths = { 0 };

	error_destroy(path_list_read(file.path, &paths));
	vector_for_each(path, &paths)
		free(*path);
	return true;
}

/* The file of the option `name`, applied to a small trace. */
static bool run_option_file(const char *name, struct text bytes)
{
	AUTO_FILE struct memory_file file = memory_file_of(bytes);
	AUTO_FILE struct memory_file trace = memory_file_of(
		TEXT("app 7/8 [1] 1.5: 10 cycles:\n\t1 a::f<int>(b) (/m.so)\n\t2 g (/m.so)\n"
		     "\t3 g (/m.so)\n\t4 main (/app)\n\npool-1 7/9 [0] 2.5: 10 cycles:\n"));
	AUTO_VECTOR struct buffer packed = { 0 };

	summarise(trace.path,
		  (struct job_options){ .shaping = { &(struct setting){ name, file.path }, 1 } },
		  &packed);
	return true;
}

static bool run_repeats(const char *name, struct text bytes)
{
	AUTO_FILE struct memory_file file = memory_file_of(bytes);
	SCOPED(repeats_deinit) struct repeats repeats = { 0 };
	struct error *err = repeats_load(&repeats, file.path);

	error_destroy(err);
	vector_for_each(repeat, &repeats.list)
		REQUIRE(repeats_reason_to_skip(&repeats, text_of(repeat->path)));
	return true;
}

/* What is read can be written, and is then read whole. */
static bool run_note(const char *name, struct text bytes)
{
	AUTO_VECTOR struct buffer written = { 0 };
	struct note first = { 0 }, second = { 0 };

	note_parse(bytes, &first);
	note_format(&first, &written);
	REQUIRE(note_parse(buffer_text(&written), &second));
	REQUIRE(first.arrival == second.arrival && first.is_accepted == second.is_accepted);
	free(first.revision);
	free(second.revision);
	return true;
}

static void judge_nights_of(const struct digest *digest)
{
	struct criteria criteria = CRITERIA_DEFAULT;
	struct nightly *nightly = nightly_create(&criteria, 1, false);
	struct task_runner runner = thread_runner(1);
	AUTO_TREND struct trend *trend = NULL;

	nightly_survey(nightly, digest);
	for (int i = 0; i <= FEWEST_BASELINE_NIGHTS; i++)
		nightly_add(nightly, &(struct night){ TEXT("night"), TEXT("") }, digest);
	error_destroy(nightly_finish(nightly, &runner, &trend));
	nightly_destroy(nightly);
}

static bool run_digest(const char *name, struct text bytes)
{
	AUTO_VECTOR struct buffer sealed = { 0 };
	SCOPED(digest_deinit) struct digest digest = { 0 };

	if (bytes.length < sizeof(uint64_t))
		return false;
	buffer_append(&sealed, text_head(bytes, bytes.length - sizeof(uint64_t)));
	digest_seal(&sealed);
	if (digest_open(buffer_text(&sealed), &digest))
		judge_nights_of(&digest);
	return true;
}

/* trace.dat and CTF have none: libraries decode them, in a child process. */
const struct fuzz_target fuzz_targets[] = {
	{ "summary", run_reader },
	{ "nettrace", run_reader },
	{ "etl", run_reader },
	{ "perf-data", run_reader },
	{ "perfview-xml", run_reader },
	{ "perfview-json", run_reader },
	{ "cpuprofile", run_reader },
	{ "speedscope", run_reader },
	{ "jfr", run_reader },
	{ "pprof", run_reader },
	{ "xperf", run_reader },
	{ "ftrace", run_reader },
	{ "perf-script", run_reader },
	{ "bpftrace", run_reader },
	{ "dtrace", run_reader },
	{ "bcc", run_reader },
	{ "folded", run_reader },
	{ "unknown", run_unknown },
	{ "layers", run_layers },
	{ "archive", run_archive },
	{ "xpress", run_xpress },
	{ "kallsyms", run_symbol_list },
	{ "jit-map", run_symbol_list },
	{ "elf", run_elf },
	{ "list", run_list },
	{ "rules", run_option_file },
	{ "runs", run_option_file },
	{ "repeats", run_repeats },
	{ "note", run_note },
	{ "digest", run_digest },
	{ NULL },
};
