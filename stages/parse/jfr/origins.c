#include "stages/parse/jfr/origins.h"

#include "stages/parse/native_names.h"

void jfr_origins_deinit(struct jfr_origins *origins)
{
	vector_deinit(&origins->threads);
	vector_deinit(&origins->stacks);
	vector_deinit(&origins->frames);
	vector_deinit(&origins->text);
}

struct text jfr_append_class_name(struct jfr_chunk *chunk, const struct jfr_record *record,
				  enum jfr_role role, struct buffer *text)
{
	const struct jfr_constant *constant = jfr_constant_of(chunk, record, role);
	struct jfr_record class;

	if (!constant)
		return TEXT("");
	jfr_constant_read(chunk, constant, &class);
	return jfr_append_text(chunk, &class, ROLE_NAME, text);
}

static uint32_t make_frame(struct jfr_origins *origins, const struct jfr_record *method)
{
	struct jfr_chunk *chunk = origins->chunk;
	struct buffer *text = &origins->text;

	/* async-profiler gives native code a descriptor that no method can have, and its library as
	 * a class. */
	text->length = 0;
	bool is_native =
		text_ends_with(jfr_append_text(chunk, method, ROLE_DESCRIPTOR, text), TEXT(")L;"));

	text->length = 0;
	size_t class_length = jfr_append_class_name(chunk, method, ROLE_CLASS, text).length;
	vector_push(text, '.');

	struct text name = jfr_append_text(chunk, method, ROLE_NAME, text);
	if (is_native || !class_length)
		return native_frame(origins->sink, name,
				    text_head(buffer_text(text), class_length));

	for (size_t i = 0; i < class_length; i++)
		if (text->items[i] == '/')
			text->items[i] = '.';
	return sink_frame(origins->sink, buffer_text(text), TEXT(""));
}

static uint32_t frame_of(struct jfr_origins *origins, const struct jfr_record *place)
{
	struct jfr_chunk *chunk = origins->chunk;
	struct jfr_constant *constant = jfr_constant_of(chunk, place, ROLE_METHOD);
	if (!constant)
		return native_frame(origins->sink, TEXT(""), TEXT(""));
	if (constant->made)
		return constant->made;

	uint64_t misses = chunk->misses;
	struct jfr_record method;

	jfr_constant_read(chunk, constant, &method);
	uint32_t frame = make_frame(origins, &method);

	/* Each stack that has it must learn of a miss. */
	if (chunk->misses == misses)
		constant->made = frame;
	return frame;
}

static void append_frames(struct jfr_origins *origins, const struct jfr_record *trace)
{
	const struct jfr_field *field = trace->type->roles[ROLE_FRAMES];
	if (!field || !field->is_array || field->shape != SHAPE_FIELDS)
		return;

	/* The array was checked when its pool was read, so its length is true. */
	struct cursor cursor = jfr_chunk_at(origins->chunk, trace->values[ROLE_FRAMES]);
	size_t start = origins->frames.length, depth = jfr_integer(&cursor);

	vector_extend_to(&origins->frames, start + depth);
	while (depth-- && !jfr_chunk_is_overexpanded(origins->chunk)) {
		struct jfr_record place;

		jfr_record_read(&cursor, field->type, &place);
		origins->frames.items[start + depth] = frame_of(origins, &place);
	}
}

static struct jfr_stack make_stack(struct jfr_origins *origins, const struct jfr_constant *constant)
{
	struct jfr_stack stack = { origins->frames.length };
	uint64_t misses = origins->chunk->misses;
	struct jfr_record trace;

	jfr_constant_read(origins->chunk, constant, &trace);
	/* Its outermost frame would otherwise pass for a root. */
	if (jfr_number(&trace, ROLE_IS_TRUNCATED)) {
		origins->has_truncated_stack = true;
		vector_push(&origins->frames,
			    sink_frame(origins->sink, TEXT("[truncated]"), TEXT("")));
	}
	append_frames(origins, &trace);
	stack.depth = origins->frames.length - stack.start;
	stack.is_whole = origins->chunk->misses == misses;
	vector_push(&origins->frames, 0);
	return stack;
}

static struct jfr_thread make_thread(struct jfr_origins *origins,
				     const struct jfr_constant *constant)
{
	struct jfr_chunk *chunk = origins->chunk;
	uint64_t misses = chunk->misses;
	struct jfr_record thread;

	jfr_constant_read(chunk, constant, &thread);
	origins->text.length = 0;
	if (!jfr_append_text(chunk, &thread, ROLE_NAME, &origins->text).length)
		jfr_append_text(chunk, &thread, ROLE_OS_NAME, &origins->text);

	/* A virtual thread has the id 0. */
	return (struct jfr_thread){
		catalog_add_name(sink_catalog(origins->sink), buffer_text(&origins->text)),
		(int64_t)jfr_number(&thread, ROLE_ID) ?: ID_UNKNOWN, chunk->misses == misses
	};
}

bool jfr_origins_apply(struct jfr_origins *origins, const struct jfr_record *event, uint32_t wait,
		       struct sample *sample)
{
	struct jfr_chunk *chunk = origins->chunk;
	uint64_t misses = chunk->misses;
	struct jfr_constant *thread_constant = jfr_constant_of(chunk, event, ROLE_THREAD),
			    *stack_constant = jfr_constant_of(chunk, event, ROLE_STACK);
	bool are_found = chunk->misses == misses;

	if (!origins->stacks.length) {
		vector_push(&origins->threads, (struct jfr_thread){ 0, ID_UNKNOWN, true });
		vector_push(&origins->stacks, (struct jfr_stack){ .is_whole = true });
		vector_push(&origins->frames, 0);
	}
	if (thread_constant && !thread_constant->made) {
		thread_constant->made = (uint32_t)origins->threads.length;
		vector_push(&origins->threads, make_thread(origins, thread_constant));
	}
	if (stack_constant && !stack_constant->made) {
		stack_constant->made = (uint32_t)origins->stacks.length;
		vector_push(&origins->stacks, make_stack(origins, stack_constant));
	}

	struct jfr_thread thread =
		origins->threads.items[thread_constant ? thread_constant->made : 0];
	struct jfr_stack stack = origins->stacks.items[stack_constant ? stack_constant->made : 0];

	origins->frames.items[stack.start + stack.depth] = wait;
	sample->frames = origins->frames.items + stack.start;
	sample->depth = stack.depth + (wait != 0);
	sample->comm = thread.comm;
	sample->tid = thread.tid;
	return are_found && thread.is_whole && stack.is_whole;
}
