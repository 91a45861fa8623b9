#include "stages/shape/labeller.h"

#include "stages/shape/selection.h"

/* Takes a wildcard or one byte off `source`. */
static void translate_next(struct text *source, struct buffer *expression)
{
	static const char *const wildcards[][2] = {
		{ "**/", "(?:.*/)?" }, { "**", ".*" }, { "*", "[^/]*" }, { "/", "/(?:\\.?/)*" }
	};

	for (size_t i = 0; i < ARRAY_LENGTH(wildcards); i++) {
		if (text_strip_prefix(source, text_of(wildcards[i][0]))) {
			buffer_format(expression, "%s", wildcards[i][1]);
			return;
		}
	}

	bool is_special = text_find_byte(TEXT("\\^$.|?+()[]}"), source->bytes[0]);
	buffer_format(expression, "%s%c", is_special ? "\\" : "", source->bytes[0]);
	*source = text_after(*source, 1);
}

/* `{key}` and `*` stay within one name, and `**` does not. The pattern matches the path's end. */
static struct error *compile_path_pattern(struct text source, struct path_pattern *ret)
{
	AUTO_VECTOR struct buffer expression = { 0 };

	buffer_format(&expression, "%s", text_strip_prefix(&source, TEXT("/")) ? "^/" : "(?:^|/)");
	text_strip_prefix(&source, TEXT("./"));

	bool ends_in_folder = text_ends_with(source, TEXT("/"));
	while (source.length) {
		if (text_strip_prefix(&source, TEXT("{"))) {
			if (ret->keys.length == PATTERN_MOST_GROUPS)
				return error_format(ERROR_FATAL, "the limit is %d labels a pattern",
						    PATTERN_MOST_GROUPS);
			if (!text_find_byte(source, '}'))
				return error_format(ERROR_FATAL, "a { is not closed");
			vector_push(&ret->keys, text_take_until(&source, '}'));
			buffer_format(&expression,
				      "(?!\\.\\.?/)([^/]+?)"); /* `.` and `..` are no names */

			struct error *err = label_check_key(*vector_last(&ret->keys));
			if (err)
				return err;
		} else {
			translate_next(&source, &expression);
		}
	}
	if (!ret->keys.length)
		return error_format(ERROR_FATAL,
				    "the pattern names no label; write it as in {bench}/{host}/*");
	buffer_format(&expression, "%s$", ends_in_folder ? "[^/]+" : "");
	return pattern_compile(buffer_text(&expression), &ret->pattern);
}

static struct error *add_setting(struct labeller *labeller, const struct setting *setting)
{
	if (setting_is(setting, "label")) {
		struct label label;
		struct error *err = label_parse(setting, &label)
					    ?: error_prepend(label_check_key(label.key), "--label");

		vector_push(&labeller->fixed, label);
		return err;
	}
	if (setting_is(setting, "path-labels")) {
		vector_push(&labeller->path_patterns, (struct path_pattern){ 0 });
		return error_prepend(compile_path_pattern(text_of(setting->value),
							  vector_last(&labeller->path_patterns)),
				     "--path-labels");
	}
	if (setting_is(setting, "run-by")) {
		const char *comma = strrchr(setting->value, ',');

		labeller->run_key = text_trim(text_of(comma ? comma + 1 : setting->value));
		return error_prepend(label_check_key(labeller->run_key), "--run-by");
	}
	return NULL;
}

struct error *labeller_init(struct labeller *labeller, struct catalog *catalog,
			    const setting_vector *settings)
{
	*labeller = (struct labeller){ .catalog = catalog };
	vector_for_each(setting, settings) {
		struct error *err = add_setting(labeller, setting);

		if (err)
			return err;
	}
	return NULL;
}

void labeller_deinit(struct labeller *labeller)
{
	vector_for_each(pattern, &labeller->path_patterns) {
		pattern_destroy(pattern->pattern);
		vector_deinit(&pattern->keys);
	}
	vector_deinit(&labeller->path_patterns);
	vector_deinit(&labeller->fixed);
	vector_deinit(&labeller->rows);
	if (labeller->row_paths)
		interner_deinit(labeller->row_paths);
	free(labeller->row_paths);
}

/* The file's real path if there is such a file; otherwise the end of a path, to be matched. */
static char *resolve_row_path(struct text path, struct text directory)
{
	AUTO_FREE char *typed = text_copy(path);

	for (char *c = typed; *c; c++)
		*c = *c == '\\' ? '/' : *c;
	path = text_of(typed);
	text_strip_prefix(&path, TEXT("./"));

	AUTO_FREE char *beside = string_format("%.*s%s", TEXT_ARGS(directory), path.bytes);
	return realpath(*typed == '/' ? typed : beside, NULL) ?: realpath(typed, NULL) ?: text_copy(path);
}

struct error *labeller_add_sheet(struct labeller *labeller, struct text csv, struct text directory)
{
	size_t first = labeller->rows.length;
	struct error *err = run_sheet_parse(csv, labeller->catalog, &labeller->rows);

	if (!labeller->row_paths) {
		labeller->row_paths = NEW(struct interner);
		interner_init(labeller->row_paths);
	}
	for (size_t i = first; !err && i < labeller->rows.length; i++) {
		const struct sheet_row *row = &labeller->rows.items[i];
		AUTO_FREE char *path = resolve_row_path(row->path, directory);

		if (interner_add(labeller->row_paths, text_of(path)) != i + 1)
			err = error_format(ERROR_FATAL, "line %zu: %s has a row already", row->line,
					   row->path.bytes);
	}
	return err;
}

/* The file's own row, or else that of the nearest folder around it. */
static const struct sheet_row *find_row(const struct labeller *labeller, struct text path)
{
	AUTO_FREE char *real = realpath(path.bytes, NULL);
	uint32_t id = real ? interner_find(labeller->row_paths, text_of(real)) : 0;

	for (; !id && path.length; text_take_until(&path, '/'))
		id = interner_find(labeller->row_paths, path);
	for (char *slash; !id && real && (slash = strrchr(real, '/'));) {
		*slash = '\0';
		id = *real ? interner_find(labeller->row_paths, text_of(real)) : 0;
	}
	return id ? &labeller->rows.items[id - 1] : NULL;
}

static struct error *add_path_labels(const struct labeller *labeller, struct text path,
				     label_vector *labels, const char **notice)
{
	struct matcher *matcher = matcher_create();
	bool is_matched = false;

	vector_for_each(pattern, &labeller->path_patterns) {
		if (!matcher_find(matcher, pattern->pattern, path))
			continue;
		is_matched = true;
		for (unsigned int i = 0; i < pattern->keys.length; i++)
			labels_set(labels, (struct label){ pattern->keys.items[i],
							   matcher_group(matcher, i + 1) });
	}

	bool gave_up = matcher_gave_up(matcher);
	matcher_destroy(matcher);
	if (gave_up)
		return error_format(
			ERROR_UNREADABLE,
			"--path-labels backtracks too much to be matched with %.*s; give it fewer wildcards",
			TEXT_ARGS(path));
	if (!is_matched)
		*notice = "--path-labels does not match this path";
	return NULL;
}

struct error *labeller_label(const struct labeller *labeller, struct run *run, const char **notice)
{
	AUTO_VECTOR label_vector labels = { 0 };
	const struct sheet_row *row = labeller->row_paths ? find_row(labeller, run->path) : NULL;
	struct error *err = NULL;

	*notice = labeller->row_paths && !row ? "no row of --runs has this path" : NULL;
	labels_set_all(&labels, run->labels);
	labels_set_all(&labels, LABELS_OF(&labeller->fixed));
	if (labeller->path_patterns.length &&
	    (err = add_path_labels(labeller, run->path, &labels, notice)))
		return err;
	if (row) {
		labels_set_all(&labels, row->labels);
		run->work = row->work ?: run->work;
	}

	const struct text *identity = labels_find(LABELS_OF(&labels), labeller->run_key);
	if (identity) {
		run->identity = (struct label){ catalog_keep(labeller->catalog, labeller->run_key),
						catalog_keep(labeller->catalog, *identity) };
		labels_remove(&labels, labeller->run_key);
	} else if (labeller->run_key.length && !text_equal(run->identity.key, labeller->run_key)) {
		*notice =
			*notice ?: "this file lacks the label of --run-by, so it is a run by itself";
	}
	run->labels = catalog_labels(labeller->catalog,
				     catalog_add_labels(labeller->catalog, LABELS_OF(&labels)));
	return NULL;
}
