/* All of a verdict, for programs. docs/regressions.md lists the keys. */
#include "stages/emit/verdict_json.h"

#include <math.h>

#include "stages/emit/verdict_link.h"

static void put_labels(struct json_writer *json, const struct group *group)
{
	json_member_map(json, "labels");
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a finding has its group. */
	vector_for_each(label, &group->labels) {
		json_put_text(json, label->key);
		json_put_text(json, label->value);
	}
	json_close_map(json);
}

void verdict_put_measure(struct json_writer *json, const struct measure *measure)
{
	json_member_text(json, "metric", measure->metric);
	json_member_text(json, "unit", measure->unit);
	json_member_text(json, "state", text_of(state_name(measure->state)));
	json_member_text(json, "reason", measure->reason);
}

void verdict_put_change(struct json_writer *json, const struct change *change)
{
	json_member_number(json, "before", change->before);
	json_member_number(json, "after", change->after);
	json_member_number(json, "low", change->low);
	json_member_number(json, "high", change->high);
}

static void put_change(struct json_writer *json, const struct change *change)
{
	double to_percent = change_has_ratio(change) ? 100 / change->before : NAN;

	verdict_put_change(json, change);
	json_member_number(json, "change", change->after - change->before);
	json_member_number(json, "percent", (change->after - change->before) * to_percent);
	json_member_number(json, "percent_low", change->low * to_percent);
	json_member_number(json, "percent_high", change->high * to_percent);
	json_put_string(json, "p");
	json_put_chance(json, change->p);
}

static void put_total(struct json_writer *json, const struct total *total)
{
	json_open_map(json);
	verdict_put_measure(json, &total->measure);
	json_member_flag(json, "gated", total->is_gated);
	put_change(json, &total->change);
	json_member_number(json, "functions_tested", (double)total->functions_tested);
	json_member_number(json, "detectable_percent", 100 * total->detectable);
	json_member_number(json, "detectable_percent_in_function",
			   100 * (total->detectable_in_function ?: NAN));
	json_close_map(json);
}

void verdict_put_group(struct json_writer *json, const struct group *group)
{
	json_member_text(json, "verdict", text_of(verdict_name(group->verdict)));
	json_member_number(json, "baseline_runs", (double)group->runs[BASELINE]);
	json_member_number(json, "candidate_runs", (double)group->runs[CANDIDATE]);
	json_member_number(json, "work", group->work ?: NAN);

	json_member_array(json, "doubts");
	vector_for_each(doubt, &group->doubts) {
		json_open_map(json);
		json_member_text(json, "reason", doubt->reason);
		json_member_text(json, "remedy", doubt->remedy);
		json_close_map(json);
	}
	json_close_array(json);
}

static void put_group(struct json_writer *json, const struct outcome *outcome,
		      const struct group *group)
{
	json_open_map(json);
	put_labels(json, group);
	verdict_put_group(json, group);
	if (outcome->comparison) {
		json_member_array(json, "totals");
		vector_for_each(total, &outcome->comparison->totals)
			if (&outcome->groups->items[total->group] == group)
				put_total(json, total);
		json_close_array(json);
	}
	json_close_map(json);
}

void verdict_put_finding(struct json_writer *json, const struct finding *finding)
{
	json_member_text(json, "function", finding->function);
	json_member_text(json, "kind", text_of(finding_kind_name(finding->kind)));
	json_member_flag(json, "fails", finding->fails);
	json_member_text(json, "from", finding->from);
	json_member_flag(json, "inclusive", finding->is_inclusive);
	verdict_put_measure(json, &finding->measure);
	json_member_texts(json, "path", &finding->path);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		json_member_numbers(json, side_name(side), &finding->values[side]);
}

static void put_night(struct json_writer *json, const char *key, const struct trend *trend,
		      size_t night)
{
	json_member_map(json, key);
	json_member_text(json, "night", trend->nights.items[night]);
	json_member_text(json, "revision", trend->notes.items[night].revision);
	json_close_map(json);
}

void verdict_put_change_point(struct json_writer *json, const struct trend *trend,
			      const struct change_point *point)
{
	const struct course *course = &point->course;
	AUTO_VECTOR struct buffer link = { 0 };

	json_member_number(json, "night", point->night);
	json_member_text(json, "input", trend->nights.items[point->night]);
	json_member_number(json, "confirmed", point->confirmed);
	json_member_flag(json, "drift", point->is_drift);
	if (!course->standing)
		return;

	json_member_text(json, "standing", text_of(standing_name(course->standing)));
	json_member_number(json, "settled",
			   standing_is_open(course->standing) ? NAN : (double)course->settled);
	json_member_number(json, "level", standing_is_open(course->standing) ? course->level : NAN);
	put_night(json, "last_good", trend, course->last_good);
	put_night(json, "first_bad", trend, course->first_bad);
	link_append(&link, trend, course);
	json_member_text(json, "link", buffer_text(&link));
}

static void put_findings(struct json_writer *json, const char *key, const struct outcome *outcome,
			 size_t first, size_t end)
{
	json_member_array(json, key);
	for (size_t i = first; i < end; i++) {
		const struct finding *finding = outcome_finding(outcome, i);

		json_open_map(json);
		verdict_put_finding(json, finding);
		put_labels(json, &outcome->groups->items[finding->group]);
		put_change(json, &finding->change);
		if (outcome->trend)
			verdict_put_change_point(json, outcome->trend,
						 outcome_change_point(outcome, i));
		json_close_map(json);
	}
	json_close_array(json);
}

void verdict_put_omissions(struct json_writer *json, const omission_vector *omissions)
{
	json_member_array(json, "left_out");
	vector_for_each(omission, omissions) {
		json_open_map(json);
		json_member_text(json, "path", omission->path);
		json_member_text(json, "reason", omission->reason);
		json_close_map(json);
	}
	json_close_array(json);
}

static void put_series(struct json_writer *json, const struct trend *trend)
{
	json_member_array(json, "series");
	vector_for_each(series, &trend->series) {
		json_open_map(json);
		json_member_text(json, "function", series->function);
		json_member_flag(json, "inclusive", series->is_inclusive);
		put_labels(json, &trend->groups.items[series->group]);
		verdict_put_measure(json, &series->measure);
		json_member_numbers(json, "values", &series->values);
		json_close_map(json);
	}
	json_close_array(json);
}

static void put_history(struct json_writer *json, const struct outcome *outcome)
{
	const struct trend *trend = outcome->trend;

	json_member_texts(json, "nights", &trend->nights);
	json_member_number(json, "series_tested", (double)trend->series_tested);
	if (!outcome_is_nightly(outcome)) {
		put_series(json, trend);
		return;
	}
	put_night(json, "tonight", trend, trend->nights.length - 1);
	put_findings(json, "earlier_findings", outcome, outcome->finding_count,
		     trend->changes.length);
}

void verdict_write_json(const struct outcome *outcome, struct writer *writer)
{
	struct json_writer *json = json_writer_create(writer, true);

	json_open_map(json);
	json_member_text(json, "verdict", text_of(verdict_name(outcome->verdict)));
	json_member_array(json, "groups");
	vector_for_each(group, outcome->groups)
		put_group(json, outcome, group);
	json_close_array(json);

	put_findings(json, "findings", outcome, 0, outcome->finding_count);
	verdict_put_omissions(json, outcome->omissions);
	if (outcome->trend)
		put_history(json, outcome);
	json_close_map(json);
	json_writer_destroy(json);
}
