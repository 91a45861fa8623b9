/* Opens the files that a reader needs beside its input, such as those of symbols. */
#include "pipeline/content.h"
#include "stages/open/layers.h"

struct error *sink_open_file(const char *path, struct stream **ret)
{
	return layers_open_file(path, ret);
}

struct walk {
	file_visitor *visit;
	void *context;
	struct error *error;
};

static bool visit_member(void *context, const char *path, struct stream *member)
{
	struct walk *walk = context;
	struct error *err = walk->visit(walk->context, path, member);

	walk->error = error_graver(err, stream_take_error(member));
	stream_destroy(member);
	return !walk->error;
}

struct error *sink_walk_archive(const char *path, file_visitor *visit, void *context)
{
	struct stream *stream;
	struct walk walk = { visit, context, layers_open_file(path, &stream) };
	if (walk.error)
		return walk.error;

	if (content_of(head_peek(stream), text_of(path), false).is_archive)
		archive_walk(stream, path, visit_member, &walk);
	else
		walk.error = error_format(ERROR_FATAL, "its format is neither zip nor tar");

	/* A checksum comes last, and a fault of the stream explains the others. */
	stream_drain(stream);
	struct error *fault = stream_take_error(stream);
	stream_destroy(stream);
	if (fault)
		error_destroy(walk.error);
	return fault ?: walk.error;
}
