/*
 * Gauges for Prometheus: the mean cost for one run of each group, in all and for its dearest
 * functions. Without a timestamp the text is also Prometheus's own format, for a textfile
 * collector.
 */
#include "stages/emit/openmetrics.h"

#include <inttypes.h>

#include "stages/base/duration.h"

/* A family has one unit, which ends its name. */
static const struct family_unit {
	const char *ours;
	const char *name; /* NULL for plain numbers */
	double ours_in_one;
} units[] = { { "ns", "seconds", NS_PER_SECOND }, { "bytes", "bytes", 1 }, { NULL, NULL, 1 } };

struct exporter {
	const struct output_job *job;
	struct writer *writer;
	text_vector keys;	    /* of the buckets' labels */
	VECTOR(char *) label_names; /* for each of them */
	label_vector shared_labels;
	struct buffer family, labels; /* of the next sample */
};

static bool is_taken(const struct exporter *exporter, const char *name)
{
	static const char *const ours[] = { "metric", "state",	"function",
					    "module", "status", "verdict" };
	/* A Pushgateway overwrites the first two. The others are for histograms and summaries. */
	static const char *const theirs[] = { "job", "instance", "le", "quantile" };

	if (text_is_among(text_of(name), ours) || text_is_among(text_of(name), theirs))
		return true;
	vector_for_each(other, &exporter->label_names)
		if (strcmp(name, *other) == 0)
			return true;
	return false;
}

/* A name has letters, digits and `_`, starts with a letter, and differs from all others. */
static char *label_name_for(const struct exporter *exporter, struct text key)
{
	struct buffer name = { 0 };

	buffer_format(&name, "%s", key.length && is_ascii_letter(key.bytes[0]) ? "" : "label_");
	for (size_t i = 0; i < key.length; i++)
		buffer_format(&name, "%c",
			      is_ascii_letter(key.bytes[i]) || is_digit(key.bytes[i]) ? key.bytes[i]
										      : '_');
	while (is_taken(exporter, name.items))
		buffer_format(&name, "_");
	return name.items;
}

/* Values stay exact, since two that were spelled alike would be one series twice. */
static void add_label(struct exporter *exporter, const char *name, struct text value)
{
	struct buffer *labels = &exporter->labels;

	if (!value.length)
		return;
	buffer_format(labels, "%s%s=\"", labels->length ? "," : "", name);
	for (const char *c = value.bytes; c < text_end(value); c++) {
		if (*c == '"' || *c == '\\' || *c == '\n')
			vector_push(labels, '\\');
		vector_push(labels, *c == '\n' ? 'n' : *c);
	}
	vector_push(labels, '"');
}

static void add_run_labels(struct exporter *exporter, struct labels labels)
{
	for (size_t i = 0; i < exporter->keys.length; i++) {
		const struct text *value = labels_find(labels, exporter->keys.items[i]);

		if (value)
			add_label(exporter, exporter->label_names.items[i], *value);
	}
}

static void add_group_labels(struct exporter *exporter, const struct group_costs *costs)
{
	AUTO_VECTOR struct buffer metric = { 0 }, states = { 0 };

	metric_append_name(&metric, exporter->job->summary, costs->metric);
	states_append(&states, costs->states, ",");
	add_label(exporter, "metric", buffer_text(&metric));
	add_label(exporter, "state", buffer_text(&states));
	add_run_labels(exporter, LABELS_OF(&costs->group->labels));
}

/* They keep the gauges of the whole apart from those of another file that one collector reads. */
static label_vector labels_of_all_runs(const struct summary *summary)
{
	label_vector shared = { 0 };

	if (summary->runs.length)
		labels_set_all(&shared, summary->runs.items->labels);
	vector_for_each(run, &summary->runs)
		for (size_t i = shared.length; i--;)
			if (!labels_include(run->labels, shared.items[i]))
				labels_remove(&shared, shared.items[i].key);
	return shared;
}

static void start_family(struct exporter *exporter, const char *name, const char *unit,
			 const char *help)
{
	exporter->family.length = 0;
	buffer_format(&exporter->family, "stackmill_%s%s%s", name, unit ? "_" : "", unit ?: "");
	writer_format(exporter->writer, "# TYPE %s gauge\n", exporter->family.items);
	if (unit)
		writer_format(exporter->writer, "# UNIT %s %s\n", exporter->family.items, unit);
	writer_format(exporter->writer, "# HELP %s %s\n", exporter->family.items, help);
}

/* Uses up the labels that were added. */
static void put_sample(struct exporter *exporter, double value)
{
	struct text labels = buffer_text(&exporter->labels);

	writer_format(exporter->writer, "%s%s", exporter->family.items, labels.length ? "{" : "");
	writer_put(exporter->writer, labels); /* which may hold NUL */
	writer_format(exporter->writer, "%s %.15g", labels.length ? "}" : "", value);
	if (exporter->job->timestamp)
		writer_format(exporter->writer, " %" PRId64, exporter->job->timestamp);
	writer_put(exporter->writer, TEXT("\n"));
	exporter->labels.length = 0;
}

static void put_sample_of_whole(struct exporter *exporter, double value)
{
	add_run_labels(exporter, LABELS_OF(&exporter->shared_labels));
	put_sample(exporter, value);
}

static const struct family_unit *unit_of(const struct output_job *job,
					 const struct group_costs *costs)
{
	struct view_choice choice = job->choice;
	const struct family_unit *unit = units;

	choice.metric = costs->metric;
	while (unit->ours && !text_is(view_choice_unit(&choice, job->summary), unit->ours))
		unit++;
	return unit;
}

static void put_mean(struct exporter *exporter, const struct group_costs *costs, struct cost cost)
{
	put_sample(exporter, decimal_to_double(cost_value(cost, exporter->job->choice.value)) /
				     costs->group->run_count /
				     unit_of(exporter->job, costs)->ours_in_one);
}

static void put_functions(struct exporter *exporter, const group_costs_vector *all,
			  bool is_inclusive)
{
	const struct output_job *job = exporter->job;

	vector_for_each(costs, all) {
		for (size_t i = 0;
		     i < MIN(costs->list.rows.length, job->function_limit ?: SIZE_MAX); i++) {
			const struct function_row *row = &costs->list.rows.items[i];
			struct frame frame = function_row_frame(row, job->summary);

			add_group_labels(exporter, costs);
			add_label(exporter, "function", frame.name);
			add_label(exporter, "module", frame.module);
			put_mean(exporter, costs, is_inclusive ? row->inclusive : row->self);
		}
	}
}

static void put_costs_in(struct exporter *exporter, const struct family_unit *unit)
{
	AUTO_VECTOR group_costs_vector all = { 0 };

	vector_for_each(costs, &exporter->job->functions)
		if (unit_of(exporter->job, costs) == unit)
			vector_push(&all, *costs);
	if (!all.length)
		return;

	start_family(exporter, "run_cost", unit->name, "The mean cost of one run.");
	vector_for_each(costs, &all) {
		add_group_labels(exporter, costs);
		put_mean(exporter, costs, costs->list.total);
	}
	start_family(exporter, "function_self_cost", unit->name,
		     "The mean cost of a function in one run, without what it calls.");
	put_functions(exporter, &all, false);
	start_family(exporter, "function_inclusive_cost", unit->name,
		     "The mean cost of a function in one run, with what it calls.");
	put_functions(exporter, &all, true);
}

static void put_costs(struct exporter *exporter)
{
	start_family(exporter, "runs", NULL, "The runs that the means are taken over.");
	vector_for_each(costs, &exporter->job->functions) {
		add_group_labels(exporter, costs);
		put_sample(exporter, (double)costs->group->runs.length);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		put_costs_in(exporter, &units[i]);
}

static void put_health(struct exporter *exporter)
{
	double inputs[INPUT_STATUS_COUNT] = { 0 }, lost = 0;

	vector_for_each(input, &exporter->job->summary->inputs) {
		inputs[input->status]++;
		lost += (double)input->counts.lost;
	}
	start_family(exporter, "inputs", NULL, "Input files, by what became of them.");
	for (enum input_status status = 0; status < INPUT_STATUS_COUNT; status++) {
		add_label(exporter, "status", text_of(input_status_name(status)));
		put_sample_of_whole(exporter, inputs[status]);
	}
	start_family(exporter, "lost_events", NULL, "Events that the recorders lost.");
	put_sample_of_whole(exporter, lost);
}

static void put_verdict(struct exporter *exporter, const struct trend *trend)
{
	double failing = 0;

	start_family(exporter, "groups", NULL,
		     "The groups of runs, by their verdict in the last night.");
	for (enum verdict verdict = VERDICT_LEARNING; verdict <= VERDICT_REGRESSED; verdict++) {
		double count = 0;

		vector_for_each(group, &trend->groups)
			count += group->verdict == verdict &&
				 (group->runs[CANDIDATE] || verdict != VERDICT_CLEAN);
		add_label(exporter, "verdict", text_of(verdict_name(verdict)));
		put_sample_of_whole(exporter, count);
	}
	vector_for_each(point, &trend->changes)
		failing += point->finding.fails;
	start_family(exporter, "open_regressions", NULL,
		     "The regressions that fail the last night.");
	put_sample_of_whole(exporter, failing);
	start_family(exporter, "last_night_timestamp", "seconds", "The time of the last night.");
	put_sample_of_whole(exporter, (double)vector_last(&trend->notes)->time);
}

void openmetrics_write(const struct output_job *job, const struct trend *trend,
		       struct writer *writer)
{
	struct exporter exporter = { job, writer, summary_bucket_keys(job->summary),
				     .shared_labels = labels_of_all_runs(job->summary) };

	vector_for_each(key, &exporter.keys) {
		char *name = label_name_for(&exporter, *key);

		vector_push(&exporter.label_names, name);
	}
	put_costs(&exporter);
	put_health(&exporter);
	if (trend)
		put_verdict(&exporter, trend);
	writer_put(writer, TEXT("# EOF\n"));

	vector_for_each(name, &exporter.label_names)
		free(*name);
	vector_deinit(&exporter.label_names);
	vector_deinit(&exporter.keys);
	vector_deinit(&exporter.shared_labels);
	vector_deinit(&exporter.family);
	vector_deinit(&exporter.labels);
}

static void write_openmetrics(const struct output_job *job, struct writer *writer)
{
	openmetrics_write(job, NULL, writer);
}

const struct output_format openmetrics_output = {
	.name = "openmetrics",
	.endings = ".prom .om .openmetrics",
	.traits = OUTPUT_ONE_METRIC | OUTPUT_RUNS | OUTPUT_SERIES,
	.write = write_openmetrics,
};
