#include "stages/parse/dotnet_code.h"

#include "stages/base/utf16_text.h"
#include "stages/parse/dotnet_names.h"

struct dotnet_method {
	uint64_t module_id;
	int64_t time;
	size_t name; /* where TYPE.METHOD(PARAMETERS) starts in `strings`, as UTF-16 */
	size_t name_length;
	uint32_t tier;
	uint32_t frame; /* 0 until it is asked for */
};

void dotnet_code_deinit(struct dotnet_code *code)
{
	vector_deinit(&code->methods);
	vector_deinit(&code->strings);
	history_deinit(&code->addresses);
	history_deinit(&code->modules);
}

struct dotnet_event dotnet_event_of(enum dotnet_provider provider, uint32_t event_id)
{
	/* A module's name is wanted at the times of its methods' events, on either side of it. */
	static const struct {
		enum dotnet_provider provider;
		uint32_t id;
		struct dotnet_event event;
	} known[] = {
		{ DOTNET_RUNTIME, 143, { DOTNET_METHOD, HOLDS_FROM } },
		{ DOTNET_RUNTIME, 144, { DOTNET_METHOD, HOLDS_UNTIL } },
		{ DOTNET_RUNTIME, 151, { DOTNET_DOMAIN_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNTIME, 152, { DOTNET_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNTIME, 153, { DOTNET_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 143, { DOTNET_METHOD, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 144, { DOTNET_METHOD, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 151, { DOTNET_DOMAIN_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 152, { DOTNET_DOMAIN_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 153, { DOTNET_MODULE, HOLDS_AROUND } },
		{ DOTNET_RUNDOWN, 154, { DOTNET_MODULE, HOLDS_AROUND } },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		if (known[i].provider == provider && known[i].id == event_id)
			return known[i].event;
	return (struct dotnet_event){ DOTNET_NOTHING };
}

struct text dotnet_short_name(struct text path)
{
	struct text name = text_file_name(path), stem = name;

	if (!text_strip_suffix_in_any_case(&stem, TEXT(".dll")))
		text_strip_suffix_in_any_case(&stem, TEXT(".exe"));
	return stem.length ? stem : name;
}

static uint32_t tier_of(uint32_t flags)
{
	enum { IS_JITTED = 0x8, TIER_SHIFT = 7, TIER_MASK = 7 };

	return flags & IS_JITTED ? flags >> TIER_SHIFT & TIER_MASK : DOTNET_TIER_UNKNOWN;
}

/* A signature looks like `void  (int32)`. */
static struct text parameters_of(struct text signature)
{
	while (signature.length && !text_starts_with(signature, TEXT("(\0")))
		signature = text_after(signature, 2);
	return signature;
}

static void add_method(struct dotnet_code *code, struct fact fact, struct cursor *payload)
{
	struct dotnet_method method = { .time = fact.time, .name = code->strings.length };

	cursor_bytes(payload, 8); /* the method's id */
	method.module_id = cursor_little_endian(payload, 8);
	fact.start = cursor_little_endian(payload, 8);
	fact.size = cursor_little_endian(payload, 4);
	cursor_bytes(payload, 4); /* its token */
	method.tier = tier_of(cursor_little_endian(payload, 4));

	struct text type = cursor_utf16(payload), name = cursor_utf16(payload);
	struct text signature = cursor_utf16(payload);
	if (payload->fault)
		return;

	buffer_append(&code->strings, type);
	buffer_append(&code->strings, TEXT(".\0"));
	buffer_append(&code->strings, name);
	buffer_append(&code->strings, parameters_of(signature));
	method.name_length = code->strings.length - method.name;
	vector_push(&code->methods, method);
	fact.value = code->methods.length;
	history_add(&code->addresses, fact);
}

static void add_module(struct dotnet_code *code, struct sink *sink, struct fact fact,
		       bool has_domain, struct cursor *payload)
{
	AUTO_VECTOR struct buffer path = { 0 };

	fact.start = cursor_little_endian(payload, 8);
	fact.size = 1;
	cursor_bytes(payload, has_domain ? 24 : 16); /* assembly, domain, flags */
	utf16_append_as_utf8(&path, cursor_utf16(payload));
	if (payload->fault)
		return;

	fact.value = catalog_add_name(sink_catalog(sink), dotnet_short_name(buffer_text(&path)));
	history_add(&code->modules, fact);
}

void dotnet_code_add(struct dotnet_code *code, struct sink *sink, struct dotnet_event event,
		     uint32_t pid, int64_t time, struct cursor *payload)
{
	struct fact fact = { .time = time, .space = pid, .validity = event.validity };

	if (event.subject == DOTNET_METHOD)
		add_method(code, fact, payload);
	else if (event.subject != DOTNET_NOTHING)
		add_module(code, sink, fact, event.subject == DOTNET_DOMAIN_MODULE, payload);
}

void dotnet_code_start_process(struct dotnet_code *code, uint32_t pid, int64_t time)
{
	history_clear(&code->addresses, pid, time);
	history_clear(&code->modules, pid, time);
}

void dotnet_code_seal(struct dotnet_code *code)
{
	history_seal(&code->addresses);
	history_seal(&code->modules);
}

static NOINLINE uint32_t name_method(struct dotnet_code *code, struct sink *sink, uint32_t pid,
				     const struct dotnet_method *method)
{
	AUTO_VECTOR struct buffer name = { 0 };
	uint32_t module = history_find(&code->modules, pid, method->module_id, method->time);

	utf16_append_as_utf8(
		&name, (struct text){ code->strings.items + method->name, method->name_length });
	return dotnet_frame(sink, catalog_name(sink_catalog(sink), module), buffer_text(&name),
			    method->tier);
}

uint32_t dotnet_code_frame(struct dotnet_code *code, struct sink *sink, uint32_t pid,
			   uint64_t address, int64_t time, struct period *valid)
{
	uint32_t number = history_find_within(&code->addresses, pid, address, time, valid);
	if (!number)
		return 0;

	struct dotnet_method *method = &code->methods.items[number - 1];
	if (unlikely(!method->frame))
		method->frame = name_method(code, sink, pid, method);
	return method->frame;
}
