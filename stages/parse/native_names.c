#include "stages/parse/native_names.h"

#define UNKNOWN TEXT("[unknown]")

struct text without_offset(struct text name)
{
	struct text rest = name;

	while (rest.length && is_hex_digit(text_end(rest)[-1]))
		rest.length--;
	return rest.length < name.length && text_strip_suffix(&rest, TEXT("+0x")) ? rest : name;
}

static bool is_digit_or_dash(char c)
{
	return is_digit(c) || c == '-';
}

static bool is_numbered(struct text name, struct text prefix, struct text suffix)
{
	return text_strip_prefix(&name, prefix) && text_strip_suffix(&name, suffix) &&
	       text_is_all(name, is_digit_or_dash);
}

static bool is_bracketed(struct text name)
{
	return text_starts_with(name, TEXT("[")) && text_ends_with(name, TEXT("]"));
}

static struct text module_name(struct text path)
{
	path = without_offset(path);
	text_strip_suffix(&path, TEXT(" (deleted)"));
	if (text_equal(path, UNKNOWN) || text_is(path, "unknown") || text_is(path, "inlined"))
		return TEXT("");

	struct text name = is_bracketed(path) ? path : text_file_name(path);
	if (is_numbered(name, TEXT("perf-"), TEXT(".map")) ||
	    is_numbered(name, TEXT("jitted-"), TEXT(".so")) ||
	    text_starts_with(name, TEXT("[JIT] tid ")))
		return TEXT("[jit]");
	return name;
}

uint32_t native_frame(struct sink *sink, struct text symbol, struct text module_path)
{
	struct text name = without_offset(symbol), module = module_name(module_path);

	if (name.length && !text_equal(name, UNKNOWN) && !text_is(name, "unknown"))
		return sink_frame(sink, name, module);
	if (!module.length || is_bracketed(module))
		return sink_frame(sink, module.length ? module : UNKNOWN, module);

	AUTO_FREE char *bracketed = string_format("[%.*s]", TEXT_ARGS(module));
	return sink_frame(sink, text_of(bracketed), module);
}
