#include "pipeline/shard.h"

#include "pipeline/content.h"
#include "stages/base/hash.h"
#include "stages/open/file.h"
#include "stages/open/layers.h"

static void add_to_listing(struct listing *listing, const struct planned_file *file)
{
	listing->files++;
	listing->bytes += file->size;
	listing->hash = XXH64(file->path, strlen(file->path), listing->hash + file->size);
}

/*
 * The files are dealt like cards, the largest first, there and back again. Filling shards up to
 * equal bytes would be worse: time follows the format too, and a small file may stand for a folder.
 */
static uint32_t shard_of(size_t place, uint32_t shard_count)
{
	uint32_t seat = (uint32_t)(place % shard_count);

	return place / shard_count % 2 ? shard_count - seat : seat + 1;
}

struct error *shard_take_share(struct plan *plan, struct shard shard)
{
	size_t place = 0, kept = 0;

	vector_for_each(file, &plan->files)
		if (planned_file_is_read_once(file))
			return error_format(ERROR_FATAL,
					    "--shard: %s can be read only once; save it to a file",
					    file->path);
	vector_for_each(file, &plan->files) {
		add_to_listing(&plan->listing, file);
		if (shard_of(place++, shard.count) == shard.number)
			plan->files.items[kept++] = *file;
		else
			vector_push(&plan->elsewhere, *file);
	}
	plan->files.length = kept;
	return NULL;
}

struct trace_search {
	int nesting;
	bool is_found;
};

/* Takes `stream`, and returns whether to go on. Faults are for the file's own shard to report. */
static bool look_for_trace(void *context, const char *path, struct stream *stream)
{
	struct trace_search *search = context;

	stream = layers_open(stream);

	struct content content = content_of(head_peek(stream), text_of(path), false);
	search->is_found = content.format && !content.format->is_summary;
	if (content.is_archive && search->nesting < NESTING_LIMIT) {
		search->nesting++;
		archive_walk(stream, path, look_for_trace, search);
		search->nesting--;
	}
	stream_destroy(stream);
	return !search->is_found;
}

bool shard_has_traces_elsewhere(const struct plan *plan, size_t walk)
{
	_Atomic uint64_t bytes_read = 0;
	struct trace_search search = { 0 };

	vector_for_each(file, &plan->elsewhere) {
		if (file->walk != walk || file->skip_reason || file->error)
			continue;

		struct stream *stream;
		struct error *err = file_open(file->path, &bytes_read, &stream);
		if (!err && !look_for_trace(&search, file->path, stream))
			return true;
		error_destroy(err);
	}
	return false;
}
