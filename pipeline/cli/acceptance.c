#include "pipeline/cli/acceptance.h"

#include "pipeline/cli/terminal.h"
#include "stages/emit/verdict.h"

static bool is_open_regression(const struct change_point *point)
{
	return point->finding.kind == FINDING_REGRESSED && standing_is_open(point->course.standing);
}

static bool is_of_night(const struct change_point *point, size_t night)
{
	return point->night == night || point->confirmed == night;
}

/* Marks the night if regressions began or were found in it; else the nights of those it carried. */
static struct error *mark_nights(const struct night_history *history, const struct trend *trend,
				 size_t night)
{
	struct stored_night *nights = history->nights.items;
	struct error *err = NULL;
	bool has_any = false;

	/* A job that is run again may repeat its acceptance. */
	vector_for_each(point, &trend->changes)
		if (is_of_night(point, night) && point->finding.kind == FINDING_REGRESSED &&
		    (is_open_regression(point) || nights[night].note.is_accepted))
			return history_accept(&nights[night]);

	vector_for_each(point, &trend->changes) {
		if (is_open_regression(point) && point->night < night) {
			err = err ?: history_accept(&nights[point->confirmed]);
			has_any = true;
		}
	}
	return has_any ? err
		       : error_format(ERROR_FATAL,
				      "--accept: nothing to accept: no regression of '%s' is open",
				      nights[night].name);
}

static void list_acceptances(const struct night_history *history, const struct trend *trend)
{
	const struct stored_night *nights = history->nights.items;

	vector_for_each(point, &trend->changes) {
		if (!is_open_regression(point))
			continue;

		AUTO_VECTOR struct buffer what = { 0 };
		bool is_accepted = nights[point->night].note.is_accepted ||
				   nights[point->confirmed].note.is_accepted;

		buffer_format(&what, "%.*s (", TEXT_ARGS(point->finding.function));
		measure_append(&what, &point->finding.measure);
		buffer_append(&what, TEXT(") in "));
		group_append(&what, &trend->groups.items[point->finding.group]);
		say("%s: %.*s, found on %s", is_accepted ? "accepted" : "still open",
		    TEXT_ARGS(buffer_text(&what)), nights[point->confirmed].name);
	}
}

struct error *accept_night(const struct night_history *history, const struct trend *trend,
			   const struct stored_night *night)
{
	struct error *err = mark_nights(history, trend, (size_t)(night - history->nights.items));

	if (!err)
		list_acceptances(history, trend);
	return err;
}
