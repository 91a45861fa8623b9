#include "stages/model/view.h"

#include <math.h>

#include "stages/base/id_map.h"
#include "stages/base/utf8.h"

struct builder {
	const struct summary *summary;
	const struct view_choice *choice;
	const struct alignment *alignment; /* NULL in a view of one summary */
	enum side side;
	view_speller *spell;
	struct view *view;
	uint32_t *frame_names; /* 0 until the frame is met */
	struct id_map later_children;
	struct buffer name;
};

static uint32_t add_name(struct builder *builder, struct text module, struct text name)
{
	builder->name.length = 0;
	if (module.length) {
		buffer_append(&builder->name, module);
		vector_push(&builder->name, '`');
	}
	buffer_append(&builder->name, name);
	if (builder->spell)
		builder->spell(&builder->name);
	return interner_add(&builder->view->names, buffer_text(&builder->name));
}

static uint32_t frame_name(struct builder *builder, uint32_t index)
{
	const struct frame *frame = &builder->summary->frames.items[index];
	uint32_t *name = &builder->frame_names[index];

	if (!*name)
		*name = add_name(builder, builder->choice->modules ? frame->module : TEXT(""),
				 frame->name);
	return *name;
}

/* The first child keeps its place at the head of the list, so only later ones are hashed. */
static uint32_t child_named(struct builder *builder, uint32_t parent, uint32_t name)
{
	struct view_node *nodes = builder->view->nodes.items;
	struct view_node child = { .parent = parent, .name = name };
	uint32_t first = nodes[parent].first_child, added = (uint32_t)builder->view->nodes.length;

	if (!first) {
		nodes[parent].first_child = added;
	} else if (nodes[first].name == name) {
		return first;
	} else {
		struct id_map_slot *slot =
			id_map_claim(&builder->later_children, pair_key(parent, name));
		if (slot->id)
			return slot->id;
		slot->id = added;
		child.next_sibling = nodes[first].next_sibling;
		nodes[first].next_sibling = added;
	}
	vector_push(&builder->view->nodes, child);
	return added;
}

uint32_t *view_choice_reach(const struct view_choice *choice, const struct summary *summary,
			    const struct bucket *bucket)
{
	uint32_t *reach = NEW_ARRAY(uint32_t, bucket->nodes.length);

	for (size_t i = bucket->nodes.length; i--;)
		if (reach[i] || view_choice_takes(choice, summary, bucket, i))
			reach[i] = reach[bucket->nodes.items[i].parent] = 1;
	return reach;
}

struct text view_choice_unit(const struct view_choice *choice, const struct summary *summary)
{
	return choice->value == VALUE_COUNT || !summary->metrics.length
		       ? TEXT("count")
		       : summary->metrics.items[choice->metric].unit;
}

unsigned int states_with_cost(const struct bucket_totals *totals)
{
	unsigned int states = 0;

	for (enum state state = 0; state < STATE_COUNT; state++)
		states |= cost_is_zero(totals->by_state[state]) ? 0 : 1U << state;
	return states;
}

void metric_append_name(struct buffer *buffer, const struct summary *summary, size_t index)
{
	const struct metric *metric = &summary->metrics.items[index];

	buffer_append(buffer, metric->name);
	if ((index && text_equal(metric[-1].name, metric->name)) ||
	    (index + 1 < summary->metrics.length && text_equal(metric[1].name, metric->name)))
		buffer_format(buffer, "/%.*s", TEXT_ARGS(metric->unit));
}

void states_append(struct buffer *buffer, unsigned int states, const char *separator)
{
	for (enum state state = 0; state < STATE_COUNT; state++)
		if (states & 1U << state)
			buffer_format(buffer, "%s%s", states & ((1U << state) - 1) ? separator : "",
				      state_name(state));
}

void view_choice_append_title(struct buffer *buffer, const struct view_choice *choice,
			      const struct summary *summary)
{
	if (summary->metrics.length) {
		utf8_append_printable(buffer, summary->metrics.items[choice->metric].name);
		buffer_append(buffer, TEXT(", "));
	}
	states_append(buffer, choice->states, " + ");
}

static uint32_t add_labels(struct builder *builder, struct labels labels)
{
	uint32_t place = 0;

	vector_for_each(label, &labels)
		if (!builder->alignment || alignment_has_key(builder->alignment, label->key))
			place = child_named(builder, place,
					    add_name(builder, TEXT(""), label->value));
	return place;
}

static void add_bucket(struct builder *builder, const struct bucket *bucket)
{
	const struct tree_node *nodes = bucket->nodes.items;
	/* First whether a node is shown, then where. */
	AUTO_FREE uint32_t *places = view_choice_reach(builder->choice, builder->summary, bucket);
	if (!places[0])
		return;

	double scale = builder->alignment
			       ? alignment_scale(builder->alignment, builder->side, bucket->labels)
			       : 1;
	places[0] = add_labels(builder, bucket->labels);
	vector_reserve(&builder->view->nodes, builder->view->nodes.length + bucket->nodes.length);
	for (size_t i = 0; i < bucket->nodes.length; i++) {
		if (i && places[i])
			places[i] = child_named(builder, places[nodes[i].parent],
						frame_name(builder, nodes[i].frame));
		if (!view_choice_takes(builder->choice, builder->summary, bucket, i))
			continue;

		struct cost self = nodes[i].self;
		uint32_t place = places[i]
					 ?: child_named(builder, 0,
							add_name(builder, TEXT(""), NO_STACK_NAME));
		if (builder->alignment)
			self.weight = (decimal)round(
				(double)cost_value(self, builder->choice->value) * scale);
		cost_add(&builder->view->nodes.items[place].self, self);
	}
}

static void add_summary(struct builder *builder, const struct summary *summary,
			const struct metric *metric)
{
	AUTO_FREE uint32_t *frame_names = NEW_ARRAY(uint32_t, summary->frames.length);

	builder->summary = summary;
	builder->frame_names = frame_names;
	vector_for_each(bucket, &summary->buckets)
		if (metric && metric_compare(&summary->metrics.items[bucket->metric], metric) == 0)
			add_bucket(builder, bucket);
}

static const struct metric *chosen_metric(const struct summary *summary,
					  const struct view_choice *choice)
{
	return summary->metrics.length ? &summary->metrics.items[choice->metric] : NULL;
}

static struct builder builder_start(const struct view_choice *choice, view_speller *spell)
{
	struct builder builder = { .choice = choice, .spell = spell, .view = NEW(struct view) };

	interner_init(&builder.view->names);
	vector_extend_to(&builder.view->nodes, 1);
	return builder;
}

static struct view *builder_finish(struct builder *builder)
{
	id_map_deinit(&builder->later_children);
	vector_deinit(&builder->name);
	return builder->view;
}

struct view *view_create(const struct summary *summary, const struct view_choice *choice,
			 view_speller *spell)
{
	struct builder builder = builder_start(choice, spell);

	add_summary(&builder, summary, chosen_metric(summary, choice));
	return builder_finish(&builder);
}

struct view *view_create_aligned(const struct alignment *alignment,
				 const struct view_choice *choice, view_speller *spell)
{
	const struct metric *metric = chosen_metric(alignment->summaries[CANDIDATE], choice);
	struct builder builder = builder_start(choice, spell);
	VECTOR(decimal) baseline = { 0 };

	builder.alignment = alignment;
	builder.side = BASELINE;
	add_summary(&builder, alignment->summaries[builder.side], metric);
	vector_for_each(node, &builder.view->nodes) {
		vector_push(&baseline, node->self.weight);
		node->self = (struct cost){ 0 };
	}

	builder.side = CANDIDATE;
	add_summary(&builder, alignment->summaries[builder.side], metric);
	vector_extend_to(&baseline, builder.view->nodes.length);
	builder.view->baseline = baseline.items;
	return builder_finish(&builder);
}

void view_destroy(struct view *view)
{
	if (!view)
		return;
	interner_deinit(&view->names);
	vector_deinit(&view->nodes);
	free(view->baseline);
	free(view);
}

struct cost *view_inclusive(const struct view *view)
{
	struct cost *inclusive = NEW_ARRAY(struct cost, view->nodes.length);

	for (size_t i = view->nodes.length; --i;) {
		cost_add(&inclusive[i], view->nodes.items[i].self);
		cost_add(&inclusive[view->nodes.items[i].parent], inclusive[i]);
	}
	return inclusive;
}
