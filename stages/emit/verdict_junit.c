/*
 * A suite for each group, with a case for its verdict and one for each finding. A gate that cannot
 * tell must not look green, so a doubt is an error and not a skipped case.
 */
#include "stages/emit/markup.h"
#include "stages/emit/verdict.h"
#include "stages/emit/verdict_link.h"

struct suite {
	const struct trend *trend; /* may be NULL */
	struct buffer *out;
	struct buffer name;
	struct buffer text; /* what put_text() writes next */
};

static void put_text(struct suite *suite, const char *before, const char *after)
{
	buffer_append(suite->out, text_of(before));
	markup_append(suite->out, buffer_text(&suite->text));
	buffer_append(suite->out, text_of(after));
	suite->text.length = 0;
}

/* The case's name is in the suite's text. */
static void open_case(struct suite *suite)
{
	buffer_append(suite->out, TEXT("    <testcase classname=\""));
	markup_append(suite->out, buffer_text(&suite->name));
	put_text(suite, "\" name=\"", "\">");
}

/*
 * The message is in the suite's text. Jenkins lists the attribute and GitLab shows only the
 * content, so it stands in both. The element stays open.
 */
static void open_result(struct suite *suite, const char *element)
{
	buffer_format(suite->out, "<%s message=\"", element);
	markup_append(suite->out, buffer_text(&suite->text));
	put_text(suite, "\">", "");
}

static void put_verdict_case(struct suite *suite, const struct group *group)
{
	const char *element = group->verdict == VERDICT_LEARNING ? "skipped" : "error";

	buffer_append(&suite->text, TEXT("the runs allow a verdict"));
	open_case(suite);
	vector_for_each(doubt, &group->doubts)
		buffer_format(&suite->text, "%s%s (%s)",
			      suite->text.length ? "; " : "inconclusive: ", doubt->reason.bytes,
			      doubt->remedy.bytes);
	if (group->doubts.length) {
		open_result(suite, element);
		buffer_format(suite->out, "</%s>", element);
	}
	buffer_append(suite->out, TEXT("</testcase>\n"));
}

static void put_finding_case(struct suite *suite, const struct finding *finding,
			     const struct change_point *point)
{
	/* Readers keep one case of a name, and follow it from job to job. --keep shifts the numbers
	 * of nights. */
	buffer_append(&suite->text, finding->function);
	buffer_append(&suite->text, TEXT(" ("));
	measure_append(&suite->text, &finding->measure);
	buffer_format(&suite->text, "%s", finding->is_inclusive ? ", inclusive" : "");
	if (point)
		buffer_format(&suite->text, ", since %.*s",
			      TEXT_ARGS(suite->trend->nights.items[point->night]));
	buffer_append(&suite->text, TEXT(")"));
	open_case(suite);

	buffer_format(&suite->text, "%s: ", finding_kind_name(finding->kind));
	change_append(&suite->text, &finding->change, finding->measure.unit);
	if (point)
		course_append(&suite->text, suite->trend, &point->course);
	if (finding->fails)
		open_result(suite, "failure");
	else
		put_text(suite, "<system-out>", "");
	path_append(&suite->text, finding->path.items, finding->path.length, " > ");
	put_text(suite, "\n", finding->fails ? "</failure>" : "</system-out>");
	buffer_append(suite->out, TEXT("</testcase>\n"));
}

static void put_suite(const struct outcome *outcome, uint32_t number, struct buffer *out)
{
	const struct group *group = &outcome->groups->items[number];
	AUTO_VECTOR id_vector findings = { 0 };
	struct suite suite = { outcome->trend, out };
	size_t failures = 0;

	for (uint32_t i = 0; i < outcome->finding_count; i++) {
		if (outcome_finding(outcome, i)->group == number) {
			vector_push(&findings, i);
			failures += outcome_finding(outcome, i)->fails;
		}
	}
	group_append(&suite.name, group);
	group_append(&suite.text, group);
	put_text(&suite, "  <testsuite name=\"", "\"");
	buffer_format(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%d\">\n",
		      findings.length + 1, failures, group->verdict == VERDICT_INCONCLUSIVE,
		      group->verdict == VERDICT_LEARNING);
	put_verdict_case(&suite, group);
	vector_for_each(index, &findings)
		put_finding_case(&suite, outcome_finding(outcome, *index),
				 outcome_change_point(outcome, *index));
	buffer_append(out, TEXT("  </testsuite>\n"));
	vector_deinit(&suite.name);
	vector_deinit(&suite.text);
}

void verdict_write_junit(const struct outcome *outcome, struct writer *writer)
{
	writer_put(writer, TEXT("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"));
	for (uint32_t group = 0; group < outcome->groups->length; group++)
		put_suite(outcome, group, &writer->pending);
	writer_put(writer, TEXT("</testsuites>\n"));
}
