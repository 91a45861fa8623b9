/* What the example does not reach: the fields of a sample, refusals, and calls from many threads.
 */
#include <libxml/globals.h>
#include <libxml/xmlerror.h>
#include <stackmill/stackmill.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pipeline/api/job.h"
#include "pipeline/input.h"
#include "pipeline/pipeline.h"
#include "tests/unit/race.h"
#include "tests/unit/support.h"

#define OPTIONS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void assert_fails(struct stackmill_error *error, const char *part)
{
	assert_non_null(error);
	assert_int_equal(error->status, STACKMILL_FAILED);
	if (!strstr(error->message, part))
		fail_msg("'%s' lacks '%s'", error->message, part);
	stackmill_error_destroy(error);
}

/* Writes the job, destroys it, and reads the summary back. */
static struct summary *summary_of(struct stackmill_job *job)
{
	int fd = memfd_create("summary", 0);
	AUTO_FREE char *path = string_format("/dev/fd/%d", fd);
	struct job_options options = { (const char *const[]){ path }, 1, .keep_runs = true };
	struct summary *summary;

	assert_null(stackmill_job_write(job, path));
	stackmill_job_destroy(job);
	assert_null(pipeline_run(&options, NULL, &summary));
	close(fd);
	return summary;
}

static void assert_total(const struct summary *summary, uint64_t count, int64_t weight)
{
	AUTO_FREE struct bucket_totals *totals = summary_metric_totals(summary);

	assert_int_equal(totals->by_state[STATE_RUNNING].count, count);
	assert_true(totals->by_state[STATE_RUNNING].weight == weight * DECIMAL_ONE);
}

static void bad_options_are_refused_by_name(void **state)
{
	struct stackmill_job *job;

	assert_fails(stackmill_job_create(OPTIONS("--idle", "by=tid"), &job),
		     "'by=tid' is no option");
	assert_fails(stackmill_job_create(OPTIONS("--by", "tid"), &job), "--by needs a value");
	assert_fails(stackmill_job_create(OPTIONS("--idle=1"), &job), "--idle takes no value");
	assert_fails(stackmill_job_create(OPTIONS("--jobs=0"), &job), "--jobs: '0'");
	assert_fails(stackmill_job_create(OPTIONS("--as=*=cpu:49hz", "--fold=("), &job), "--fold");
	assert_null(job);
}

static void every_field_of_a_sample_reaches_its_bucket(void **state)
{
	struct stackmill_job *job;
	struct stackmill_feed *feed;
	AUTO_VECTOR struct buffer labels = { 0 };

	assert_null(stackmill_job_create(
		OPTIONS("--by=bench,comm,pid,tid,time=1s", "--path-labels={bench}/*"), &job));
	assert_null(stackmill_feed_open(job, "sort/1", "heap", "bytes", &feed));

	stackmill_frame frame = stackmill_feed_frame(feed, NULL, "/usr/lib/libz.so");
	assert_int_equal(frame, stackmill_feed_frame(feed, NULL, "libz.so"));
	assert_int_not_equal(frame, stackmill_feed_frame(feed, NULL, "libc.so"));
	assert_int_not_equal(frame, stackmill_feed_frame(feed, "libz.so", NULL));
	assert_null(stackmill_feed_add(
		feed, &(struct stackmill_sample){ &frame, 1, -64, 3, "io", 7, 8, 2500000000 }));
	stackmill_feed_close(feed);

	AUTO_SUMMARY struct summary *summary = summary_of(job);
	labels_append(&labels, summary->buckets.items[0].labels);
	assert_string_equal(labels.items, "bench=sort, comm=io, pid=7, tid=8, time=2s");
	assert_true(text_is(summary->frames.items[0].name, "[libz.so]"));
	assert_string_equal(summary->metrics.items[0].unit.bytes, "bytes");
	assert_total(summary, 3, -64);
}

static void a_refused_call_changes_nothing(void **state)
{
	struct stackmill_job *job;
	struct stackmill_feed *feed;

	assert_null(stackmill_job_create(NULL, &job));
	assert_fails(stackmill_feed_open(job, "run", NULL, "ns", &feed), "needs a run");
	assert_null(stackmill_feed_open(job, "run", "time", "ns", &feed));

	stackmill_frame frames[] = { stackmill_feed_frame(feed, "main", NULL), 0, 99 };
	assert_fails(stackmill_feed_add(feed, &(struct stackmill_sample){ frames, 2, 1 }),
		     "0 is no frame");
	assert_fails(stackmill_feed_add(feed, &(struct stackmill_sample){ frames + 2, 1, 1 }),
		     "99 is no frame");
	assert_fails(stackmill_feed_add(feed, &(struct stackmill_sample){ frames, SIZE_MAX, 1 }),
		     "deeper");
	assert_fails(stackmill_job_write(job, "/dev/null"), "still open");
	assert_null(stackmill_feed_add(feed, &(struct stackmill_sample){ frames, 1, 5 }));
	assert_null(stackmill_feed_add(feed, &(struct stackmill_sample){ NULL, 0, 2 }));
	stackmill_feed_close(feed);

	assert_null(stackmill_job_add_input(job, "@/no/such/list"));
	assert_fails(stackmill_job_write(job, "/dev/null"), "/no/such/list");
	assert_fails(stackmill_job_write(job, "/dev/full"), "No space left");
	assert_fails(stackmill_job_add_input(job, "late"), "written already");
	assert_fails(stackmill_feed_open(job, "late", "time", "ns", &feed), "written already");

	AUTO_SUMMARY struct summary *summary = summary_of(job);
	assert_total(summary, 2, 7);
}

static void sums_that_overflow_and_empty_jobs_write_nothing(void **state)
{
	struct stackmill_job *job;
	struct stackmill_feed *feed;

	assert_null(stackmill_job_create(NULL, &job));
	assert_fails(stackmill_job_write(job, "/dev/full"), "no readable input");
	assert_fails(stackmill_job_write(job, "/dev/full"), "no readable input");
	stackmill_job_destroy(job);

	assert_null(stackmill_job_create(NULL, &job));
	assert_null(stackmill_feed_open(job, "huge", "time", "ns", &feed));
	for (int i = 0; i < 3; i++)
		assert_null(stackmill_feed_add(feed,
					       &(struct stackmill_sample){ .weight = INT64_MAX }));
	stackmill_feed_close(feed);
	assert_fails(stackmill_job_write(job, "/dev/full"), "no readable input: huge: ");
	stackmill_job_destroy(job);
}

/* An error shows as a missing sample. */
static void feed_one_of_four_runs(void *job, size_t index)
{
	struct stackmill_feed *feed;

	stackmill_error_destroy(stackmill_feed_open(job, &"abcd"[index % 4], "time", "ns", &feed));
	for (int i = 0; i < 100; i++) {
		stackmill_frame frame = stackmill_feed_frame(feed, &"0123456789"[i % 10], NULL);

		stackmill_error_destroy(stackmill_feed_add(
			feed, &(struct stackmill_sample){ &frame, 1, 2, .tid = 1, .time_ns = i }));
	}
	stackmill_feed_close(feed);
}

static void equal_runs_from_many_threads_all_count(void **state)
{
	struct stackmill_job *job;

	assert_null(stackmill_job_create(NULL, &job));
	race(feed_one_of_four_runs, job);

	AUTO_SUMMARY struct summary *summary = summary_of(job);
	assert_int_equal(summary->runs.length, 4);
	assert_total(summary, RACERS * 100, RACERS * 200);
}

static void a_job_can_be_destroyed_unwritten(void **state)
{
	struct stackmill_job *job;

	assert_null(stackmill_job_create(OPTIONS("--short-names"), &job));
	feed_one_of_four_runs(job, 0);
	assert_null(stackmill_job_add_input(job, "never read"));
	stackmill_job_destroy(job);
}

static void closed_feeds_leave_only_their_stacks(void **state)
{
	enum { FEEDS = 200, STACKS = 50 };
	struct stackmill_job *job;

	assert_null(stackmill_job_create(NULL, &job));
	for (int i = 0; i < FEEDS; i++) {
		AUTO_FREE char *name = string_format("f%d", i % STACKS);
		struct stackmill_feed *feed;

		assert_null(stackmill_feed_open(job, "run", "time", "ns", &feed));

		stackmill_frame frame = stackmill_feed_frame(feed, name, NULL);
		assert_null(stackmill_feed_add(feed, &(struct stackmill_sample){ &frame, 1, 3 }));
		stackmill_feed_close(feed);
	}
	assert_int_equal(job->job.fed.items[0]->whole.tables.length, 0);
	assert_in_range(shared_array_length(&job->job.forest->nodes), STACKS, 1000);

	AUTO_SUMMARY struct summary *summary = summary_of(job);
	AUTO_VECTOR row_vector rows = { 0 };
	function_table_get_rows(summary->runs.items[0].tables.items, &rows);
	assert_int_equal(rows.length, STACKS);
	vector_for_each(row, &rows)
		assert_int_equal(row->self.count, FEEDS / STACKS);
}

/* With one worker, the inputs are read on the caller's thread. */
static void the_programs_handler_for_xml_errors_stays(void **state)
{
	struct text xml = TEXT("<StackWindow><StackSource><Frames>");
	/* Never called; its parameters differ between versions of libxml2. */
	xmlStructuredErrorFunc handler = (xmlStructuredErrorFunc)(void (*)(void))abort;
	int fd = memfd_create("trace", 0);
	AUTO_FREE char *path = string_format("/dev/fd/%d", fd);
	struct stackmill_job *job;

	assert_int_equal(write(fd, xml.bytes, xml.length), xml.length);
	assert_null(stackmill_job_create(OPTIONS("--jobs=1"), &job));
	assert_null(stackmill_job_add_input(job, path));
	xmlSetStructuredErrorFunc(&fd, handler);

	struct stackmill_error *error = stackmill_job_write(job, "/dev/null");
	assert_non_null(strstr(error->message, "line 1: the XML is cut short"));
	assert_true(xmlStructuredError == handler);
	assert_ptr_equal(xmlStructuredErrorContext, &fd);

	xmlSetStructuredErrorFunc(NULL, NULL);
	stackmill_error_destroy(error);
	stackmill_job_destroy(job);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_options_are_refused_by_name),
		cmocka_unit_test(every_field_of_a_sample_reaches_its_bucket),
		cmocka_unit_test(a_refused_call_changes_nothing),
		cmocka_unit_test(sums_that_overflow_and_empty_jobs_write_nothing),
		cmocka_unit_test(equal_runs_from_many_threads_all_count),
		cmocka_unit_test(a_job_can_be_destroyed_unwritten),
		cmocka_unit_test(closed_feeds_leave_only_their_stacks),
		cmocka_unit_test(the_programs_handler_for_xml_errors_stays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
