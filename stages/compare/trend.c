#include "stages/compare/trend.h"

#include <math.h>

#include "stages/base/utf8.h"
#include "stages/compare/records.h"
#include "stages/compare/track_watch.h"
#include "stages/compare/trend_builder.h"

enum {
	NEWS_NIGHTS = 5, /* so that one night on which nobody ran the command loses no alert */
	HOTTEST_SERIES = 10,
};

struct trend_builder *trend_builder_create(const struct criteria *criteria)
{
	struct trend_builder *builder = NEW(struct trend_builder);

	builder->criteria = criteria;
	builder->unmet = terms_of(criteria);
	builder->trend = NEW(struct trend);
	interner_init(&builder->trend->texts);
	functions_init(&builder->functions);
	return builder;
}

void trend_builder_destroy(struct trend_builder *builder)
{
	if (!builder)
		return;
	vector_for_each(history, &builder->histories) {
		vector_for_each(track, &history->tracks)
			track_deinit(track);
		vector_deinit(&history->tracks);
	}
	vector_deinit(&builder->histories);
	functions_deinit(&builder->functions);
	gatherer_deinit(&builder->gatherer);
	vector_deinit(&builder->unmet);
	trend_destroy(builder->trend);
	free(builder);
}

static size_t group_number(struct trend_builder *builder, const struct member *member)
{
	group_vector *groups = &builder->trend->groups;

	vector_for_each(group, groups)
		if (!labels_compare(LABELS_OF(&group->labels), LABELS_OF(&member->group)))
			return (size_t)(group - groups->items);
	vector_push(groups, group_of(&builder->trend->texts, member));
	vector_extend_to(&builder->histories, groups->length);
	return groups->length - 1;
}

/* A new kind of wait was 0 on the earlier nights that had its metric. */
struct track *trend_require_track(struct trend_builder *builder, struct group_history *history,
				  const struct measure *measure)
{
	const struct track *sibling = NULL;

	vector_for_each(track, &history->tracks) {
		if (!measure_compare(&track->measure, measure))
			return track;
		if (text_equal(track->measure.metric, measure->metric) &&
		    text_equal(track->measure.unit, measure->unit))
			sibling = track;
	}

	struct track added = { measure_keep(&builder->trend->texts, measure) };
	for (size_t i = 0; sibling && i < sibling->nights.length; i++)
		vector_push(&added.nights, sibling->nights.items[i]);
	added.tree.rounds = (uint32_t)added.nights.length;
	vector_push(&history->tracks, added);
	return vector_last(&history->tracks);
}

static void extend_track(struct trend_builder *builder, struct group *group, struct track *track,
			 const member_vector *members)
{
	AUTO_VECTOR member_vector having = { 0 };
	SCOPED(matrix_deinit) struct matrix matrix = { 0 };

	vector_for_each(member, members)
		if (member_has_metric(member, &track->measure))
			vector_push(&having, *member);
	if (!having.length)
		return;

	matrix_gather(&builder->gatherer, &builder->functions, MEMBERS_OF(&having), &track->measure,
		      ROWS_ALL, &matrix);
	track_add_night(track, (uint32_t)builder->trend->nights.length - 1, &matrix);
	call_tree_add(&track->tree, &builder->functions, MEMBERS_OF(&having), BASELINE,
		      &track->measure);
	if (criteria_may_gate(builder->criteria, &track->measure))
		group_doubt_symbols(&builder->trend->texts, group, &matrix, &track->measure);
}

static void add_group(struct trend_builder *builder, struct members all)
{
	struct trend *trend = builder->trend;
	size_t number = group_number(builder, all.items);
	struct group *group = &trend->groups.items[number];
	struct group_history *history = &builder->histories.items[number];
	AUTO_VECTOR member_vector members = { 0 };
	AUTO_VECTOR measure_vector measures = { 0 };

	history->last_night = trend->nights.length - 1;
	members_sift(&trend->texts, all, &members, &trend->omissions);
	if (!members.length || !members_scale(&trend->texts, MEMBERS_OF(&members), group))
		return;

	history->nights++;
	group->runs[CANDIDATE] = members.length;
	members_list_measures(MEMBERS_OF(&members), &measures);
	vector_for_each(measure, &measures)
		trend_require_track(builder, history, measure);
	vector_for_each(track, &history->tracks)
		extend_track(builder, group, track, &members);
}

struct error *trend_add_night(struct trend_builder *builder, struct text name,
			      const struct summary *summary)
{
	struct trend *trend = builder->trend;
	AUTO_VECTOR struct buffer scratch = { 0 };

	/* It may be a path, and JSON and XML must be UTF-8. */
	vector_push(&trend->nights, interner_keep(&trend->texts, utf8_repair(name, &scratch)));
	vector_for_each(group, &trend->groups) {
		group->runs[BASELINE] += group->runs[CANDIDATE];
		group->runs[CANDIDATE] = group->doubts.length = 0;
	}
	if (!summary)
		return NULL;
	if (!builder->rules.bytes)
		builder->rules = interner_keep(&trend->texts, summary->rules);

	struct error *err = rules_check(builder->rules, summary->rules);
	if (err)
		return error_prepend(err, "%.*s", TEXT_ARGS(name));

	SCOPED(source_deinit) struct source source = source_of(summary, &builder->functions);
	SCOPED(roster_deinit) member_vector roster = { 0 };

	roster_add(&roster, &source, BASELINE, builder->criteria);
	terms_cross_off(&builder->unmet, MEMBERS_OF(&roster));
	omit_unreadable(&trend->texts, summary, &trend->omissions);
	for (struct members rest = MEMBERS_OF(&roster); rest.length;)
		add_group(builder, members_take_group(&rest));
	return NULL;
}

/* `numbers` has 1 + the index of the series of each row that has one already. */
static uint32_t series_of(struct trend_builder *builder, uint32_t group, const struct track *track,
			  uint32_t index, uint32_t *numbers)
{
	struct trend *trend = builder->trend;
	const struct track_row *row = &track->rows.items[index];

	if (numbers[index])
		return numbers[index] - 1;

	struct series series = { group, track->measure,
				 interner_keep(&trend->texts,
					       builder->functions.list.items[row->function].name),
				 row->is_inclusive };
	while (series.values.length < trend->nights.length)
		vector_push(&series.values, NAN);
	for (size_t i = 0; i < track->nights.length; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a trend has nights. */
		series.values.items[track->nights.items[i]] = track_value(row, i);
	vector_push(&trend->series, series);
	numbers[index] = (uint32_t)trend->series.length;
	return numbers[index] - 1;
}

static void list_hottest(struct trend_builder *builder, uint32_t group, const struct track *track,
			 size_t wanted, uint32_t *numbers)
{
	for (size_t count = 0; count < wanted; count++) {
		uint32_t best = 0;
		double most = 0;

		for (uint32_t i = 1; i < track->rows.length; i += 2) {
			double value = track_value(&track->rows.items[i], track->nights.length - 1);

			if (!numbers[i] && value > most) {
				most = value;
				best = i;
			}
		}
		series_of(builder, group, track, best, numbers);
	}
}

static void add_change(struct trend_builder *builder, uint32_t number, const struct track *track,
		       const struct track_change *change, uint32_t series)
{
	struct trend *trend = builder->trend;
	struct group *group = &trend->groups.items[number];
	struct change_point point = { change->finding,
				      series,
				      track->nights.items[change->detection.night],
				      track->nights.items[change->detection.confirmed],
				      change->detection.is_drift,
				      change->course };

	point.finding.group = number;
	point.finding.measure = track->measure;
	bool is_news = point.course.standing
			       ? standing_is_open(point.course.standing) &&
					 *vector_last(&track->nights) + 1 == trend->nights.length
			       : point.confirmed + 1 == trend->nights.length ||
					 point.night + NEWS_NIGHTS >= trend->nights.length;

	point.finding.fails &= is_news;
	if (is_news && !group->work && measure_kind(&track->measure) == COST_RUNNING &&
	    change->fixed_time >= (point.finding.fails ? SUSPECTED : EVIDENT))
		group_doubt_fixed_time(&trend->texts, group);
	vector_push(&trend->changes, point);
}

void trend_search(const struct trend_builder *builder, struct study *study)
{
	struct explainer explainer = { builder->criteria, &builder->functions,
				       &builder->trend->texts };
	AUTO_VECTOR detection_vector detections = { 0 };

	track_watch(study->track, study->alpha, builder->criteria->min_change, &detections);
	track_explain(study->track, &explainer, &detections, &study->changes);
}

static void add_study(struct trend_builder *builder, struct study *study, size_t hottest_series)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each track has its study. */
	const struct track *track = study->track;
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, track->rows.length);

	series_of(builder, study->group, track, 0, numbers);
	list_hottest(builder, study->group, track, hottest_series, numbers);
	vector_for_each(row, &track->rows)
		builder->trend->series_tested += track_row_matters(track, row);
	vector_for_each(change, &study->changes)
		add_change(builder, study->group, track, change,
			   series_of(builder, study->group, track, change->detection.row, numbers));
	vector_deinit(&study->changes);
}

static const char *remedy_for_absence(const struct trend_builder *builder)
{
	vector_for_each(history, &builder->histories)
		if (history->nights == 1 && history->last_night &&
		    history->last_night + 1 == builder->trend->nights.length)
			return "run it again; if a label changes from night to night, name the lasting ones with --per";
	return "run it again";
}

/* What has not been run for a while is taken to be retired. */
static void doubt_history(struct trend_builder *builder, struct group *group,
			  const struct group_history *history, size_t least_nights)
{
	struct trend *trend = builder->trend;
	size_t nights = trend->nights.length;

	if (history->last_night + NEWS_NIGHTS < nights - 1)
		return;
	if (history->nights < least_nights)
		group_doubt(&trend->texts, group, "wait for 8 nights, and use `diff` until then",
			    "too few nights: %zu", history->nights);
	if (!group->runs[CANDIDATE]) {
		group_doubt(&trend->texts, group, remedy_for_absence(builder),
			    "no sound run in the last night");
		return;
	}
	vector_for_each(track, &history->tracks) {
		size_t age = nights - 1 - *vector_last(&track->nights);

		if (age && age <= NEWS_NIGHTS &&
		    criteria_may_gate(builder->criteria, &track->measure))
			group_doubt(&trend->texts, group, "record the same events each night",
				    "the last night lacks the metric %.*s",
				    TEXT_ARGS(track->measure.metric));
	}
}

static void conclude_group(struct trend_builder *builder, uint32_t number, struct study *studies,
			   struct trend_manner manner)
{
	struct trend *trend = builder->trend;
	struct group *group = &trend->groups.items[number];
	const struct group_history *history = &builder->histories.items[number];
	size_t first = trend->changes.length;

	doubt_history(builder, group, history, manner.least_nights);
	for (size_t i = 0; i < history->tracks.length; i++)
		add_study(builder, &studies[i], manner.hottest_series);

	group->verdict = group->doubts.length ? VERDICT_INCONCLUSIVE : VERDICT_CLEAN;
	for (size_t i = first; i < trend->changes.length; i++) {
		trend->changes.items[i].finding.fails &= !group->doubts.length;
		if (trend->changes.items[i].finding.fails)
			group->verdict = VERDICT_REGRESSED;
	}
	trend->verdict = MAX(trend->verdict, group->verdict);
}

static int compare_paths(const text_vector *a, const text_vector *b)
{
	int order = 0;

	for (size_t i = 0; !order && i < MIN(a->length, b->length); i++)
		order = text_compare(a->items[i], b->items[i]);
	return order ?: COMPARE(a->length, b->length);
}

static int compare_changes(const void *a, const void *b)
{
	const struct change_point *x = a, *y = b;

	return COMPARE(x->night, y->night) ?:
	       COMPARE(x->finding.group, y->finding.group) ?:
	       measure_compare(&x->finding.measure, &y->finding.measure) ?:
	       compare_paths(&x->finding.path, &y->finding.path) ?: COMPARE(x->series, y->series);
}

study_vector trend_list_studies(const struct trend_builder *builder)
{
	const struct criteria *criteria = builder->criteria;
	double tracks[2] = { 0 }; /* by whether they are gated; each kind has its own alpha */
	study_vector studies = { 0 };

	for (uint32_t group = 0; group < builder->histories.length; group++) {
		vector_for_each(track, &builder->histories.items[group].tracks) {
			vector_push(&studies, (struct study){ group, track });
			tracks[criteria_may_gate(criteria, &track->measure)]++;
		}
	}
	vector_for_each(study, &studies)
		study->alpha = criteria->alpha /
			       tracks[criteria_may_gate(criteria, &study->track->measure)];
	return studies;
}

struct error *trend_conclude(struct trend_builder *builder, study_vector *studies,
			     struct trend_manner manner, struct trend **ret)
{
	struct trend *trend = builder->trend;
	bool has_last_night = false;

	vector_for_each(history, &builder->histories)
		has_last_night |= history->last_night + 1 == trend->nights.length;
	for (uint32_t i = 0, done = 0; i < trend->groups.length; i++) {
		if (!has_last_night)
			builder->histories.items[i].last_night = trend->nights.length - 1;
		conclude_group(builder, i, studies->length ? studies->items + done : NULL, manner);
		done += builder->histories.items[i].tracks.length;
	}
	vector_deinit(studies);
	vector_sort(&trend->changes, compare_changes);

	struct error *err = trend->groups.length
				    ? terms_refuse(&builder->unmet)
				    : error_format(ERROR_FATAL, "no night has any runs");
	if (!err) {
		*ret = trend;
		builder->trend = NULL;
	}
	return err;
}

struct error *trend_finish(struct trend_builder *builder, struct trend **ret)
{
	study_vector studies = trend_list_studies(builder);

	vector_for_each(study, &studies)
		trend_search(builder, study);
	return trend_conclude(builder, &studies,
			      (struct trend_manner){ NIGHTS_BEFORE + NIGHTS_AFTER, HOTTEST_SERIES },
			      ret);
}
