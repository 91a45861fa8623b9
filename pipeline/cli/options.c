#include "pipeline/cli/options.h"

static struct error *set_metric(struct settings *settings, const char *value)
{
	settings->metric = value;
	return NULL;
}

static struct error *set_state(struct settings *settings, const char *value)
{
	static const char *const words[] = {
		"running", "ready", "blocked", "runnable", "all", NULL
	};
	static const unsigned int masks[] = { 1 << STATE_RUNNING, 1 << STATE_READY,
					      1 << STATE_BLOCKED, STATES_RUNNABLE, STATES_ALL };
	struct text list = text_of(value);

	settings->view.states = 0;
	do {
		unsigned int word;
		struct error *err =
			option_word(text_trim(text_take_until(&list, ',')), words, &word);

		if (err)
			return err;
		settings->view.states |= masks[word];
	} while (list.length);
	return NULL;
}

static struct error *set_value(struct settings *settings, const char *value)
{
	static const char *const words[] = {
		[VALUE_WEIGHT] = "weight", [VALUE_COUNT] = "count", NULL
	};

	return option_word(text_of(value), words, &settings->view.value);
}

const struct option_spec view_options[] = {
	{ "metric", 0, "NAME",
	  "the metric to show (default: time, else cycles, else the one with most samples)",
	  set_metric },
	{ "state", 0, "LIST",
	  "running, ready, blocked, runnable or all (default: running, else the waits)",
	  set_state },
	{ "value", 0, "KIND", "weight (the default), or count for numbers of samples", set_value },
	{ NULL },
};

static struct error *set_modules(struct settings *settings, const char *value)
{
	settings->view.modules = true;
	return NULL;
}

const struct option_spec module_options[] = {
	{ "modules", 0, NULL, "write frames as module`function", set_modules },
	{ NULL },
};

static struct error *set_style(struct settings *settings, const char *value)
{
	static const char *const words[] = {
		[TABLE_TEXT] = "table", [TABLE_CSV] = "csv", [TABLE_JSON] = "json", NULL
	};

	return option_word(text_of(value), words, &settings->style);
}

const struct option_spec table_options[] = {
	{ "format", 0, "FORMAT", "table (the default), csv or json", set_style },
	{ NULL },
};

static struct error *set_output(struct settings *settings, const char *value)
{
	settings->output = strcmp(value, "-") == 0 ? NULL : value;
	return *value ? NULL : error_format(ERROR_FATAL, "the file name is empty");
}

const struct option_spec output_options[] = {
	{ "output", 'o', "FILE", "write to FILE, which is replaced only by a whole result",
	  set_output },
	{ NULL },
};
