/* The file has a line `NAME=VALUE` for each option, with the value written as in a URL. */
#include "pipeline/cli/last_options.h"

#include "stages/base/percent.h"

static char *path_of(const struct night_history *history)
{
	return string_format("%s/options", history->folder);
}

static bool decides_verdict(const char *option)
{
	static const char *const names[] = {
		"gate", "min-change", "alpha", "per", "carry", "keep"
	};

	return text_is_among(text_of(option), names);
}

struct error *last_options_store(const struct night_history *history,
				 const struct settings *settings)
{
	AUTO_FREE char *path = path_of(history);
	AUTO_VECTOR struct buffer lines = { 0 };

	vector_for_each(option, &settings->given) {
		if (!decides_verdict(option->name))
			continue;
		buffer_format(&lines, "%s=", option->name);
		percent_encode(&lines, text_of(option->value), "-_.,");
		buffer_append(&lines, TEXT("\n"));
	}
	return history_write(path, buffer_text(&lines));
}

/* Of an option that was repeated, the last value held. NULL if there is none. */
static const char *decode_value(struct text lines, const char *name, struct interner *values)
{
	const char *value = NULL;

	while (lines.length) {
		struct text line = text_trim(text_take_until(&lines, '\n'));

		if (text_is(text_take_until(&line, '='), name)) {
			AUTO_VECTOR struct buffer decoded = { 0 };

			percent_decode(&decoded, line);
			value = interner_keep(values, buffer_text(&decoded)).bytes;
		}
	}
	return value;
}

struct error *last_options_apply(const struct night_history *history, const struct command *command,
				 struct settings *settings, struct interner *values)
{
	AUTO_FREE char *path = path_of(history);
	AUTO_VECTOR struct buffer lines = { 0 };
	AUTO_VECTOR spec_vector specs = { 0 };
	struct error *err = NULL;

	if (!history_load(path, &lines))
		return NULL;
	options_collect(command->option_groups, &specs);
	vector_for_each(spec, &specs) {
		if (err || !decides_verdict((*spec)->name) ||
		    option_was_given(settings, (*spec)->name))
			continue;

		const char *value = decode_value(buffer_text(&lines), (*spec)->name, values);
		err = value ? option_apply(*spec, settings, value) : NULL;
	}
	return error_prepend(err, "%s", path);
}
