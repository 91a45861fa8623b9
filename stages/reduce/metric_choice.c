#include "stages/reduce/metric_choice.h"

#include "stages/model/view.h"

static bool is_called(struct metric metric, struct text wanted)
{
	return text_strip_prefix(&wanted, metric.name) &&
	       (!wanted.length ||
		(text_strip_prefix(&wanted, TEXT("/")) && text_equal(wanted, metric.unit)));
}

static int preference(struct metric metric, const struct bucket_totals *totals, unsigned int states)
{
	if (!(totals->states_with_stacks & states))
		return 0;
	return text_is(metric.name, "time")	? 3
	       : text_is(metric.name, "cycles") ? 2
						: metric.is_preferred;
}

static struct error *unknown_metric(const struct summary *summary, const char *wanted)
{
	AUTO_VECTOR struct buffer known = { 0 };

	for (size_t i = 0; i < summary->metrics.length; i++) {
		buffer_append(&known, i ? TEXT(", ") : TEXT(""));
		metric_append_name(&known, summary, i);
	}
	return error_format(ERROR_FATAL, "there is no metric '%s'; the inputs have %s%.*s", wanted,
			    known.length ? "" : "no samples", TEXT_ARGS(buffer_text(&known)));
}

struct error *metric_choose(const struct summary *summary, const struct bucket_totals *totals,
			    const char *wanted, unsigned int states, uint32_t *ret)
{
	int best_preference = -1;
	uint64_t best_count = 0;

	*ret = 0;
	/* Metrics are sorted, so of equals the first has the smaller name. */
	for (uint32_t i = 0; i < summary->metrics.length; i++) {
		struct metric metric = summary->metrics.items[i];
		if (wanted && !is_called(metric, text_of(wanted)))
			continue;

		int liked = preference(metric, &totals[i], states);
		uint64_t count = bucket_totals_in(&totals[i], states).count;
		if ((COMPARE(liked, best_preference) ?: COMPARE(count, best_count)) > 0) {
			best_preference = liked;
			best_count = count;
			*ret = i;
		}
	}
	/* Run time from switches has no stacks, but says more than a count of tracepoints. */
	for (uint32_t i = 0; !wanted && !best_preference && i < summary->metrics.length; i++)
		if (is_called(summary->metrics.items[i], TEXT("time/ns")) &&
		    text_find_byte(summary->metrics.items[*ret].name, ':') &&
		    bucket_totals_in(&totals[i], states).count)
			*ret = i;
	return wanted && best_preference < 0 ? unknown_metric(summary, wanted) : NULL;
}
