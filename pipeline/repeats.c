#include "pipeline/repeats.h"

#include "pipeline/pipeline.h"
#include "stages/base/pack.h"
#include "stages/base/sort.h"
#include "stages/base/unpack.h"
#include "stages/open/file.h"

#define REPEATS_FORMAT "stackmill-repeats"

/*
 * Of equal recordings the first stays: one in a summary, then a whole one, then one that has kept
 * more context switches, then one with less to complain of (such as missing symbols), then the
 * smaller path.
 */
static int compare_reports(const void *a, const void *b)
{
	const struct input_report *x = a, *y = b;

	return COMPARE(y->from_summary, x->from_summary) ?:
	       COMPARE(x->status, y->status) ?:
	       COMPARE(y->fingerprint.switches, x->fingerprint.switches) ?:
	       COMPARE(x->message.length, y->message.length) ?: text_compare(x->path, y->path);
}

static int compare_repeats(const void *a, const void *b)
{
	return strcmp(((const struct repeat *)a)->path, ((const struct repeat *)b)->path);
}

static bool is_same_recording(const struct input_report *a, const struct input_report *b)
{
	return !text_equal(a->format, b->format) || a->fingerprint.detail == b->fingerprint.detail;
}

static struct error *add_repeat(struct repeats *repeats, const struct input_report *kept,
				const struct input_report *extra)
{
	if (extra->from_summary)
		return error_format(
			ERROR_FATAL,
			"the summaries overlap: %s in one is the same recording as %s in another",
			kept->path.bytes, extra->path.bytes);
	if (!kept->from_summary && text_equal(kept->path, extra->path))
		return error_format(ERROR_FATAL, "%s is in its archive twice", kept->path.bytes);
	vector_push(&repeats->list,
		    (struct repeat){ text_copy(extra->path),
				     string_format(SKIPPED_REPEAT "%s", kept->path.bytes) });
	return NULL;
}

/* Among reports that have the same outline. */
static struct error *find_among(struct repeats *repeats, report_vector *alike)
{
	size_t kept = 0;

	vector_sort(alike, compare_reports);
	vector_for_each(report, alike) {
		size_t twin = 0;

		while (twin < kept && !is_same_recording(&alike->items[twin], report))
			twin++;

		struct error *err =
			twin < kept ? add_repeat(repeats, &alike->items[twin], report) : NULL;
		if (err)
			return err;
		if (twin == kept)
			alike->items[kept++] = *report;
	}
	return NULL;
}

struct error *repeats_find(struct repeats *repeats, const report_vector *reports)
{
	AUTO_VECTOR VECTOR(struct keyed) outlines = { 0 };
	AUTO_VECTOR report_vector alike = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; i < reports->length; i++)
		if (reports->items[i].fingerprint.outline)
			vector_push(&outlines,
				    (struct keyed){ reports->items[i].fingerprint.outline, i });
	sort_by_key(outlines.items, outlines.length);

	for (size_t start = 0, end = 0; start < outlines.length && !err; start = end) {
		for (alike.length = 0;
		     end < outlines.length && outlines.items[end].key == outlines.items[start].key;
		     end++)
			vector_push(&alike, reports->items[outlines.items[end].payload]);
		err = find_among(repeats, &alike);
	}
	vector_sort(&repeats->list, compare_repeats);
	return err;
}

void repeats_deinit(struct repeats *repeats)
{
	vector_for_each(repeat, &repeats->list) {
		free(repeat->path);
		free(repeat->reason);
	}
	vector_deinit(&repeats->list);
}

void repeats_pack(const struct repeats *repeats, struct buffer *out)
{
	pack_array(out, 3);
	pack_string(out, REPEATS_FORMAT);
	listing_pack(out, repeats->listing);
	pack_map(out, repeats->list.length);
	vector_for_each(repeat, &repeats->list) {
		pack_string(out, repeat->path);
		pack_string(out, repeat->reason);
	}
}

static struct error *unpack_repeats(struct repeats *repeats, struct text content)
{
	struct cursor at = cursor_over(content, 0);

	unpack_array_of(&at, 3);
	unpack_key(&at, REPEATS_FORMAT);
	repeats->listing = listing_unpack(&at);
	for (size_t left = unpack_map(&at); left && !at.fault; left--) {
		char *path = text_copy(unpack_string(&at));

		vector_push(&repeats->list, (struct repeat){ path, text_copy(unpack_string(&at)) });
	}
	vector_sort(&repeats->list, compare_repeats);
	return error_prepend(cursor_error(&at, ERROR_FATAL),
			     "not a list that --save-repeats wrote");
}

struct error *repeats_load(struct repeats *repeats, const char *path)
{
	_Atomic uint64_t bytes_read = 0;
	struct stream *stream = NULL;
	struct error *err = file_open(path, &bytes_read, &stream);

	if (!err) {
		err = unpack_repeats(repeats, stream_peek(stream, SIZE_MAX));
		err = error_graver(stream_take_error(stream), err);
	}
	stream_destroy(stream);
	return error_prepend(err, "%s", path);
}

const char *repeats_reason_to_skip(const struct repeats *repeats, struct text path)
{
	if (!repeats->list.length)
		return NULL;

	const struct repeat *found =
		bsearch(&(struct repeat){ (char *)path.bytes }, repeats->list.items,
			repeats->list.length, sizeof(struct repeat), compare_repeats);
	return found ? found->reason : NULL;
}
