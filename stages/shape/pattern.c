#include "stages/shape/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { GROUP_LIMIT = 1 + PATTERN_MOST_GROUPS, HEAP_LIMIT_IN_KIB = 64 * KIB };

struct matcher {
	pcre2_match_data *data;
	pcre2_match_context *limits;
	struct text subject;
	unsigned int groups; /* of the last match, the whole included */
	bool gave_up;
};

struct error *pattern_compile(struct text source, struct pattern **ret)
{
	int code;
	size_t offset;
	pcre2_code *compiled =
		pcre2_compile((PCRE2_SPTR)source.bytes, source.length,
			      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);

	if (!compiled) {
		PCRE2_UCHAR cause[256];

		pcre2_get_error_message(code, cause, sizeof(cause));
		return error_format(ERROR_FATAL,
				    "'%.*s' is not a regular expression: %s, at character %zu",
				    TEXT_ARGS(source), (const char *)cause, offset + 1);
	}
	/* Where there is no JIT, pcre2_match() interprets. */
	pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE);
	*ret = (struct pattern *)compiled;
	return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
	pcre2_code_free((pcre2_code *)pattern);
}

struct matcher *matcher_create(void)
{
	struct matcher *matcher = NEW(struct matcher);

	matcher->data = memory_require(pcre2_match_data_create(GROUP_LIMIT, NULL));
	matcher->limits = memory_require(pcre2_match_context_create(NULL));
	pcre2_set_heap_limit(matcher->limits, HEAP_LIMIT_IN_KIB);
	return matcher;
}

void matcher_destroy(struct matcher *matcher)
{
	if (!matcher)
		return;
	pcre2_match_data_free(matcher->data);
	pcre2_match_context_free(matcher->limits);
	free(matcher);
}

static int match(struct matcher *matcher, const struct pattern *pattern, struct text subject,
		 uint32_t options)
{
	return pcre2_match((const pcre2_code *)pattern, (PCRE2_SPTR)subject.bytes, subject.length,
			   0, options, matcher->data, matcher->limits);
}

bool matcher_find(struct matcher *matcher, const struct pattern *pattern, struct text subject)
{
	int result = match(matcher, pattern, subject, 0);

	/* The JIT has 32 KiB of stack, too little for a repeated group on a long name. */
	if (result == PCRE2_ERROR_JIT_STACKLIMIT)
		result = match(matcher, pattern, subject, PCRE2_NO_JIT);
	if (result == PCRE2_ERROR_NOMEMORY)
		memory_exhausted();
	matcher->subject = subject;
	matcher->groups = result ? (unsigned int)MAX(result, 0) : GROUP_LIMIT;
	matcher->gave_up |= result < 0 && result != PCRE2_ERROR_NOMATCH;
	return result >= 0;
}

bool matcher_gave_up(const struct matcher *matcher)
{
	return matcher->gave_up;
}

struct text matcher_group(const struct matcher *matcher, unsigned int number)
{
	const size_t *offsets = pcre2_get_ovector_pointer(matcher->data);

	if (number >= matcher->groups || offsets[2 * number] >= offsets[2 * number + 1])
		return TEXT("");
	return text_after(text_head(matcher->subject, offsets[2 * number + 1]),
			  offsets[2 * number]);
}

void matcher_expand(const struct matcher *matcher, struct text template, struct buffer *ret)
{
	for (size_t i = 0; i < template.length; i++) {
		if (template.bytes[i] == '$' && i + 1 < template.length &&
		    is_digit(template.bytes[i + 1]))
			buffer_append(
				ret,
				matcher_group(matcher, (unsigned int)(template.bytes[++i] - '0')));
		else
			vector_push(ret, template.bytes[i]);
	}
}
