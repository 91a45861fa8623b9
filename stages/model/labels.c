#include "stages/model/labels.h"

const char *sample_key_name(enum sample_key key)
{
	static const char *const names[KEY_OF_RUN] = { "comm", "pool", "pid", "tid",
						       "kind", "file", "time" };

	return names[key];
}

enum sample_key sample_key_named(struct text name)
{
	enum sample_key key = 0;

	while (key < KEY_OF_RUN && !text_is(name, sample_key_name(key)))
		key++;
	return key;
}

struct error *label_check_key(struct text key)
{
	if (!key.length || text_find_byte(key, ',') || text_find_byte(key, '='))
		return error_format(
			ERROR_FATAL,
			"'%.*s' cannot be a label's key: it is empty, or holds a comma or an equals sign",
			TEXT_ARGS(key));
	if (sample_key_named(key) != KEY_OF_RUN || text_is(key, "labels") || text_is(key, "none"))
		return error_format(
			ERROR_FATAL,
			"'%.*s' cannot be a label's key, as --by gives it a meaning; choose another name",
			TEXT_ARGS(key));
	return NULL;
}

void labels_remove(label_vector *labels, struct text key)
{
	size_t kept = 0;

	vector_for_each(label, labels)
		if (!text_equal(label->key, key))
			labels->items[kept++] = *label;
	labels->length = kept;
}

void labels_set(label_vector *labels, struct label label)
{
	labels_remove(labels, label.key);
	vector_push(labels, label);

	struct label *at = vector_last(labels);
	for (; at > labels->items && text_compare(at[-1].key, label.key) > 0; at--)
		*at = at[-1];
	*at = label;
}

void labels_set_all(label_vector *labels, struct labels others)
{
	vector_for_each(label, &others)
		labels_set(labels, *label);
}

const struct text *labels_find(struct labels labels, struct text key)
{
	vector_for_each(label, &labels)
		if (text_equal(label->key, key))
			return &label->value;
	return NULL;
}

bool labels_include(struct labels labels, struct label label)
{
	const struct text *value = labels_find(labels, label.key);

	return value && text_equal(*value, label.value);
}

int labels_compare(struct labels a, struct labels b)
{
	for (size_t i = 0; i < MIN(a.length, b.length); i++) {
		int order = text_compare(a.items[i].key, b.items[i].key)
				    ?: text_compare(a.items[i].value, b.items[i].value);
		if (order)
			return order;
	}
	return COMPARE(a.length, b.length);
}

void labels_append(struct buffer *buffer, struct labels labels)
{
	vector_for_each(label, &labels)
		buffer_format(buffer, "%s%.*s=%.*s", label == labels.items ? "" : ", ",
			      TEXT_ARGS(label->key), TEXT_ARGS(label->value));
}
