#include "pipeline/worker.h"

#include "pipeline/content.h"
#include "pipeline/split_input.h"
#include "stages/open/file.h"
#include "stages/open/layers.h"

/* An input up to this size is read in one go; a member of this size is left to another worker. */
enum { SMALL_INPUT = 2 * MIB };

struct worker {
	struct queue *queue;
	struct sink sink;
	struct block_parser parser;
};

static void read_input(struct worker *worker, struct input *input);

struct archive_visit {
	struct worker *worker;
	struct input *archive;
};

/* Recurses through read_input(), at most NESTING_LIMIT deep. */
static bool read_member(void *context, const char *path, struct stream *stream)
{
	struct archive_visit *visit = context;
	struct input *member = input_create(visit->archive->job, visit->archive, text_of(path));

	member->stream = stream;
	stream_peek(stream, SMALL_INPUT);
	if (!stream->ended || !queue_offer_member(visit->worker->queue, member)) {
		read_input(visit->worker, member);
		input_release(member, &visit->worker->sink);
	}
	return true;
}

static void read_archive(struct worker *worker, struct input *input)
{
	if (input->nesting == NESTING_LIMIT) {
		input_fail(input,
			   error_format(ERROR_UNREADABLE, "archives are nested more than %d deep",
					NESTING_LIMIT));
		return;
	}
	input->is_archive = true;
	archive_walk(input->stream, input->path, read_member,
		     &(struct archive_visit){ worker, input });
}

static void read_in_blocks(struct worker *worker, struct input *input, struct text head)
{
	input->split = split_input_create(&worker->sink, head);

	bool is_shared = split_input_is_large(input->split);
	if (is_shared)
		queue_invite(worker->queue, input);
	split_input_work(&worker->parser, &worker->sink);
	if (is_shared)
		queue_withdraw(worker->queue, input);
}

/* Returns the reader's error. */
static struct error *read_content(struct worker *worker, struct input *input, struct text head)
{
	struct sink *sink = &worker->sink;
	struct error *err = NULL;

	sink_bind(sink, input);
	if (!input->format->is_summary)
		sink_label_trace(sink);
	if (!input->skip_reason && input->format->lines) {
		read_in_blocks(worker, input, head);
	} else if (!input->skip_reason) {
		err = input->format->read(input->stream, sink);

		sink_apply_notes(sink, &sink->notes, 0);
	}
	sink_unbind(sink);
	return err;
}

static struct error *reject_unknown(struct input *input, struct text head)
{
	bool is_expected = input->is_named || format_is_promised_by(text_of(input->path));

	if (!text_trim(head).length &&
	    stream_peek(input->stream, head.length + 1).length > head.length)
		return error_format(ERROR_UNREADABLE,
				    "byte %zu: there is nothing but blanks up to here",
				    head.length);
	if (is_expected && text_trim(head).length)
		return error_format(ERROR_UNREADABLE, "byte 0: %s", format_describe_unknown(head));
	/* A recorder that saw nothing leaves an empty file. */
	if (text_trim(head).length)
		input->skip_reason = "not a trace";
	return NULL;
}

static struct error *dispatch(struct worker *worker, struct input *input)
{
	struct text head = head_peek(input->stream);
	struct content content = content_of(head, text_of(input->path), input->is_named);

	input->format = content.format;
	if (input->is_output &&
	    (content.is_archive || (input->format && !input->format->is_summary)))
		return error_format(ERROR_FATAL, "the output would replace this input");
	if (content.is_archive) {
		read_archive(worker, input);
		return NULL;
	}
	return input->format ? read_content(worker, input, head) : reject_unknown(input, head);
}

static void read_input(struct worker *worker, struct input *input)
{
	input->skip_reason =
		input->skip_reason ?: repeats_reason_to_skip(input->job->repeats, input->run.path);
	if (!input->stream && !input->skip_reason && !input->whole.error)
		input_fail(input, file_open(input->path, &input->job->bytes_read, &input->stream));
	if (!input->stream || input->skip_reason)
		return;

	uint64_t size = file_size(input->stream);
	if (size && size < SMALL_INPUT)
		stream_peek(input->stream, size + 1);
	input->stream = layers_open(input->stream);

	struct error *err = dispatch(worker, input);

	/* A checksum comes last, and corruption may be why the content made no sense. */
	if ((input->stream->inner || input->nesting) &&
	    !(err && input->format && err->kind > ERROR_DAMAGED))
		stream_drain(input->stream);
	input_fail(input, error_graver(stream_take_error(input->stream), err));
}

static void join(struct worker *worker, struct input *input)
{
	sink_bind(&worker->sink, input);
	split_input_work(&worker->parser, &worker->sink);
	queue_withdraw(worker->queue, input);
	sink_unbind(&worker->sink);
}

/* A worker that never gets work takes no memory. */
void worker_run(void *queue)
{
	struct work work;
	if (!queue_take(queue, &work))
		return;

	memory_expect_growth();
	AUTO_FREE struct worker *worker = NEW(struct worker);
	worker->queue = queue;
	sink_init(&worker->sink, worker->queue->job);
	do {
		if (work.is_joining)
			join(worker, work.input);
		else
			read_input(worker, work.input);
		input_release(work.input, &worker->sink);
		queue_done(queue);
	} while (queue_take(queue, &work));
	block_parser_deinit(&worker->parser);
	sink_deinit(&worker->sink);
}
