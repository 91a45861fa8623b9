#include "stages/model/catalog.h"

#include "stages/base/utf8.h"

/* A frame's key is this, then its name, then its module: one lookup finds it. */
struct frame_header {
	uint32_t name_length;
	uint16_t kind;
	uint16_t state;
};

struct catalog *catalog_create(void)
{
	struct catalog *catalog = NEW(struct catalog);

	interner_init(&catalog->names);
	interner_init(&catalog->frames);
	interner_init(&catalog->metrics);
	interner_init(&catalog->label_lists);
	return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
	if (!catalog)
		return;
	interner_deinit(&catalog->names);
	interner_deinit(&catalog->frames);
	interner_deinit(&catalog->metrics);
	interner_deinit(&catalog->label_lists);
	free(catalog);
}

uint32_t catalog_add_name(struct catalog *catalog, struct text name)
{
	AUTO_VECTOR struct buffer repaired = { 0 };

	return interner_add(&catalog->names, utf8_repair(name, &repaired));
}

struct text catalog_name(const struct catalog *catalog, uint32_t id)
{
	return interner_text(&catalog->names, id);
}

struct text catalog_keep(struct catalog *catalog, struct text text)
{
	return catalog_name(catalog, catalog_add_name(catalog, text));
}

uint32_t catalog_add_frame(struct catalog *catalog, struct frame frame)
{
	AUTO_VECTOR struct buffer key = { 0 }, repaired = { 0 };
	struct text name = utf8_repair(frame.name, &repaired);
	struct frame_header header = { (uint32_t)name.length, frame.kind, frame.state };

	if (frame.kind != FRAME_FUNCTION && !catalog->has_state_frames)
		catalog->has_state_frames = true;
	vector_reserve(&key, sizeof(header) + name.length + frame.module.length);
	buffer_append(&key, (struct text){ (const char *)&header, sizeof(header) });
	buffer_append(&key, name);
	buffer_append(&key, utf8_repair(frame.module, &repaired));
	return interner_add(&catalog->frames, buffer_text(&key));
}

struct frame catalog_frame(const struct catalog *catalog, uint32_t id)
{
	struct text key = interner_text(&catalog->frames, id);
	const struct frame_header *header = (const void *)key.bytes;
	struct text names = text_after(key, sizeof(*header));

	return (struct frame){ text_head(names, header->name_length),
			       text_after(names, header->name_length), header->kind,
			       header->state };
}

/* Kept text is equal exactly when its pointers are, so arrays of it serve as keys. */

uint32_t catalog_add_metric(struct catalog *catalog, struct metric metric)
{
	struct text kept[] = { catalog_keep(catalog, metric.name),
			       catalog_keep(catalog, metric.unit) };

	return interner_add(&catalog->metrics, (struct text){ (const char *)kept, sizeof(kept) });
}

struct metric catalog_metric(const struct catalog *catalog, uint32_t id)
{
	const struct text *kept = (const void *)interner_text(&catalog->metrics, id).bytes;

	return (struct metric){ kept[0], kept[1] };
}

uint32_t catalog_add_labels(struct catalog *catalog, struct labels labels)
{
	AUTO_VECTOR label_vector kept = { 0 };

	vector_for_each(label, &labels)
		vector_push(&kept, (struct label){ catalog_keep(catalog, label->key),
						   catalog_keep(catalog, label->value) });
	return interner_add(
		&catalog->label_lists,
		(struct text){ (const char *)kept.items, kept.length * sizeof(struct label) });
}

uint32_t catalog_add_run_labels(struct catalog *catalog, struct labels known)
{
	AUTO_VECTOR label_vector of_run = { 0 };

	vector_for_each(label, &known)
		if (sample_key_named(label->key) == KEY_OF_RUN)
			vector_push(&of_run, *label);
	return catalog_add_labels(catalog, LABELS_OF(&of_run));
}

struct labels catalog_labels(const struct catalog *catalog, uint32_t id)
{
	struct text key = interner_text(&catalog->label_lists, id);

	return (struct labels){ (const struct label *)key.bytes,
				key.length / sizeof(struct label) };
}
