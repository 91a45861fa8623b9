#include "pipeline/cli/comparison_options.h"

#include "stages/emit/report/report.h"

static struct criteria criteria = CRITERIA_DEFAULT;
static bool has_alpha;
static setting_vector conditions[SIDE_COUNT];

const struct criteria *comparison_criteria(void)
{
	return &criteria;
}

void comparison_set_usual_alpha(double alpha)
{
	criteria.alpha = has_alpha ? criteria.alpha : alpha;
}

bool comparison_options_were_given(void)
{
	struct criteria usual = CRITERIA_DEFAULT;

	return !text_equal(criteria.gate, usual.gate) || criteria.per.length ||
	       criteria.pair_by.length || criteria.side_keys.length ||
	       criteria.min_change != usual.min_change || criteria.alpha != usual.alpha;
}

static struct error *set_list(const char *value, struct text *ret)
{
	struct text rest = *ret = text_of(value);

	do {
		if (!text_trim(text_take_until(&rest, ',')).length)
			return error_format(ERROR_FATAL, "'%s' has an empty word", value);
	} while (rest.length);
	return NULL;
}

static struct error *set_gate(struct settings *settings, const char *value)
{
	return set_list(value, &criteria.gate);
}

static struct error *set_per(struct settings *settings, const char *value)
{
	return set_list(value, &criteria.per);
}

static struct error *set_min_change(struct settings *settings, const char *value)
{
	struct text number = text_of(value);
	decimal percent;

	text_strip_suffix(&number, TEXT("%"));
	if (decimal_parse(number, &percent) != DECIMAL_VALID || percent < 0)
		return error_format(ERROR_FATAL, "'%s' is not a percentage, such as 5", value);
	criteria.min_change = decimal_to_double(percent) / 100;
	return NULL;
}

static struct error *set_alpha(struct settings *settings, const char *value)
{
	char *end;

	has_alpha = true;
	criteria.alpha = strtod(value, &end);
	if (!*end && criteria.alpha >= 1e-30 && criteria.alpha <= 0.5)
		return NULL;
	return error_format(ERROR_FATAL, "'%s' is not a chance from 1e-30 to 0.5", value);
}

const struct option_spec comparison_options[] = {
	{ "gate", 0, "LIST",
	  "what may fail: running, alloc, lock, disk (these four are the default), ready, network, idle, heap, blocked, all, none, a metric or a wait reason",
	  set_gate },
	{ "min-change", 0, "PERCENT", "ignore smaller changes of a cost (default: 2)",
	  set_min_change },
	{ "alpha", 0, "CHANCE",
	  "the accepted chance of a false alarm, over all that is tested (default: 0.02; for nightly 0.01)",
	  set_alpha },
	{ "per", 0, "KEYS",
	  "give a verdict for each value of these run labels, or none (default: all run labels)",
	  set_per },
	{ NULL },
};

static struct error *set_pair_by(struct settings *settings, const char *value)
{
	if (strchr(value, ','))
		return error_format(ERROR_FATAL, "give one label");
	return set_list(value, &criteria.pair_by);
}

static struct error *add_condition(enum side side, const char *value)
{
	struct text rest = text_of(value), key = text_take_until(&rest, '=');

	if (!key.length || !strchr(value, '='))
		return error_format(ERROR_FATAL, "'%s' is not KEY=VALUE", value);
	vector_push(&criteria.side_keys, key);
	vector_push(&conditions[side], (struct setting){ "where", value });
	return NULL;
}

static struct error *set_baseline_where(struct settings *settings, const char *value)
{
	return add_condition(BASELINE, value);
}

static struct error *set_candidate_where(struct settings *settings, const char *value)
{
	return add_condition(CANDIDATE, value);
}

const struct option_spec side_options[] = {
	{ "pair-by", 0, "LABEL",
	  "compare only runs that agree in LABEL, such as those of one CI runner", set_pair_by },
	{ "baseline-where", 0, "KEY=VALUE", "take only these runs for the baseline",
	  set_baseline_where },
	{ "candidate-where", 0, "KEY=VALUE", "take only these runs for the candidate",
	  set_candidate_where },
	{ NULL },
};

const setting_vector *side_conditions(enum side side)
{
	return &conditions[side];
}

bool sides_are_chosen_by_labels(void)
{
	return conditions[BASELINE].length && conditions[CANDIDATE].length;
}

static const struct {
	const char *name;
	verdict_writer *write;
} formats[] = {
	{ "table", verdict_write_text },  { "csv", verdict_write_csv },
	{ "json", verdict_write_json },	  { "markdown", verdict_write_markdown },
	{ "junit", verdict_write_junit }, { "html", report_write_verdict },
};

static unsigned int format;

static struct error *set_format(struct settings *settings, const char *value)
{
	const char *words[ARRAY_LENGTH(formats) + 1] = { NULL };

	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		words[i] = formats[i].name;
	return option_word(text_of(value), words, &format);
}

const struct option_spec verdict_options[] = {
	{ "format", 0, "FORMAT", "table (the default), csv, json, markdown, junit or html",
	  set_format },
	{ NULL },
};

verdict_writer *chosen_verdict_writer(void)
{
	return formats[format].write;
}
