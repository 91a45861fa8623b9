#include "pipeline/summary_fit.h"

struct fitting {
	struct summary_fit *fit;
	const struct job *job;
	const struct summary *summary;
	label_vector varying;	    /* the keys on which runs differ */
	label_vector changed;	    /* the keys to which the job gives some run another value */
	struct text stored_run_key; /* of the --run-by that it was made with */
	bool has_new_rules;
};

static struct error *label_runs(struct fitting *work)
{
	struct summary_fit *fit = work->fit;

	vector_for_each(stored, &work->summary->runs) {
		AUTO_VECTOR label_vector before = { 0 }, after = { 0 };
		bool is_first = !fit->runs.length;
		const char *notice;

		vector_push(&fit->runs, *stored);

		struct error *err = labeller_label(&work->job->shaping.labeller,
						   vector_last(&fit->runs), &notice);
		if (err)
			return err;
		shaping_describe_run(stored, &before);
		shaping_describe_run(vector_last(&fit->runs), &after);
		/* The path of a run of several files is that of the first. */
		if (stored->identity.key.length)
			labels_set(&work->varying, (struct label){ TEXT("file"), stored->path });
		/* An identity is not among the `labels` of --by, but may be named there. */
		if (stored->identity.key.length &&
		    !bucketing_names(&fit->stored, stored->identity.key)) {
			labels_remove(&before, stored->identity.key);
			work->stored_run_key = stored->identity.key;
		}

		if (is_first)
			labels_set_all(&fit->common_labels, LABELS_OF(&after));
		vector_for_each(label, &after) {
			if (!labels_include(LABELS_OF(&before), *label))
				labels_set(&work->changed, *label);
			if (!labels_include(LABELS_OF(&fit->common_labels), *label))
				labels_set(&work->varying, *label);
		}
		vector_for_each(label, &fit->common_labels)
			if (!labels_include(LABELS_OF(&after), *label))
				labels_set(&work->varying, *label);
	}
	vector_for_each(label, &work->varying)
		labels_remove(&fit->common_labels, label->key);
	labels_remove(&fit->common_labels, work->stored_run_key);
	return NULL;
}

/* Whether each stored bucket has one known value for the key. */
static bool is_known(const struct fitting *work, struct text key)
{
	const struct summary_fit *fit = work->fit;
	enum sample_key kind = sample_key_named(key);

	if (kind == KEY_KIND && work->has_new_rules &&
	    rules_have(&work->job->shaping.rules, RULE_BUCKET))
		return bucketing_names(&fit->stored, TEXT("comm"));
	if (KEYS_OF_RUNS >> kind & 1 && !labels_find(LABELS_OF(&work->varying), key))
		return !text_equal(key, work->stored_run_key);
	return bucketing_tells_apart(&fit->stored, key, fit->bucketing) &&
	       !labels_find(LABELS_OF(&work->changed), key);
}

static struct error *check_key(const struct fitting *work, const char *option, struct text key)
{
	if (is_known(work, key))
		return NULL;
	return error_format(
		ERROR_FATAL,
		"a summary made with --by %s cannot give %s %.*s; aggregate its traces again",
		work->fit->stored.spelling, option,
		TEXT_ARGS(text_is(key, "time") ? text_of(work->fit->bucketing->spelling) : key));
}

static struct error *check_keys(const struct fitting *work)
{
	const struct shaping *shaping = &work->job->shaping;
	struct error *err = NULL;

	vector_for_each(key, &work->fit->bucketing->keys)
		err = err ?: text_is(*key, ALL_RUN_LABELS) ? NULL : check_key(work, "--by", *key);
	vector_for_each(label, &work->varying)
		if (bucketing_names(work->fit->bucketing, TEXT(ALL_RUN_LABELS)) &&
		    sample_key_named(label->key) == KEY_OF_RUN &&
		    !text_equal(label->key, work->stored_run_key) &&
		    !text_equal(label->key, shaping->labeller.run_key))
			err = err ?: check_key(work, "a tree for each", label->key);
	vector_for_each(label, &shaping->selection.wanted)
		if (work->fit->selecting_keys >> sample_key_named(label->key) & 1)
			err = err ?: check_key(work, "--where", label->key);
	return err;
}

static bool has_line(struct text lines, const char *line)
{
	while (lines.length)
		if (text_is(text_take_until(&lines, '\n'), line))
			return true;
	return false;
}

/* Rules that the summary was made with are not applied twice. Others come on top of them. */
static struct error *fit_rules(struct fitting *work)
{
	const struct shaping *shaping = &work->job->shaping;
	struct catalog *catalog = work->job->catalog;
	AUTO_VECTOR struct buffer lines = { 0 };

	vector_for_each(rule, &shaping->rules.list)
		if (rule->kind < RULE_WHERE && !has_line(work->summary->rules, rule->line))
			return error_format(
				ERROR_FATAL,
				"a summary made without --%s cannot give it; aggregate its traces again",
				rule->line);

	rules_append_lines(&shaping->rules, RULE_WHERE, &lines);
	work->has_new_rules = !text_ends_with(work->summary->rules, buffer_text(&lines));
	buffer_set(&lines, work->summary->rules);
	if (work->has_new_rules)
		rules_append_lines(&shaping->rules, RULE_WHERE, &lines);

	work->fit->shape.rules = catalog_add_name(catalog, buffer_text(&lines));
	work->fit->selecting_keys = work->has_new_rules ? ALL_KEYS : KEYS_OF_RUNS;
	work->fit->rewrites_stacks = work->has_new_rules && rules_touch_frames(&shaping->rules);
	return NULL;
}

static bool is_pruned(const struct summary *summary)
{
	vector_for_each(bucket, &summary->buckets)
		if (bucket->first_pruned < bucket->nodes.length)
			return true;
	return false;
}

static struct error *fit_runs(const struct fitting *work)
{
	const struct job_options *options = work->job->options;
	unsigned int choosing =
		1 << RULE_INCLUDE | 1 << RULE_EXCLUDE | 1 << RULE_FOCUS | 1 << RULE_BUCKET;
	bool pruned = is_pruned(work->summary);

	work->fit->filters_pruned =
		pruned && work->has_new_rules && work->job->shaping.rules.kinds & choosing;
	work->fit->runs_from_trees =
		options->keep_runs && (work->has_new_rules || options->runs_follow_buckets);
	if (!work->fit->runs_from_trees ||
	    (!pruned && (options->runs_may_merge || work->fit->runs.length <= 1)))
		return NULL;
	return error_format(
		ERROR_FATAL,
		"its function totals are for whole runs under the rules that it was made with, and %s; use its traces",
		pruned ? "its trees are pruned" : "its trees do not tell runs apart");
}

struct error *summary_fit_init(struct summary_fit *fit, const struct job *job,
			       const struct summary *summary)
{
	struct fitting work = { fit, job, summary };
	struct error *err = bucketing_init(&fit->stored, summary->by);

	if (err) {
		err->kind = ERROR_UNREADABLE;
		return error_prepend(err, "the summary's buckets");
	}
	if (job->options->sched_query)
		return error_format(ERROR_FATAL,
				    "a summary holds no scheduler events; use its traces");
	if ((err = fit_rules(&work)))
		return err;

	bool is_rebucketed = job->options->by ||
			     (work.has_new_rules && rules_have(&job->shaping.rules, RULE_BUCKET));
	fit->bucketing = is_rebucketed ? &job->shaping.bucketing : &fit->stored;
	fit->shape.by = catalog_add_name(job->catalog, text_of(fit->bucketing->spelling));

	err = label_runs(&work) ?: check_keys(&work) ?: fit_runs(&work);
	vector_deinit(&work.varying);
	vector_deinit(&work.changed);
	return err;
}

void summary_fit_deinit(struct summary_fit *fit)
{
	bucketing_deinit(&fit->stored);
	vector_deinit(&fit->runs);
	vector_deinit(&fit->common_labels);
}
