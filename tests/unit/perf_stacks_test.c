/* What the command line cannot show of the reader of perf's call chains. */
#include <sys/mman.h>
#include <unistd.h>

#include "stages/parse/perf_script/stacks.h"
#include "tests/unit/support.h"

/* The text ends where a page that cannot be read begins. */
static void nothing_is_read_after_a_last_line_without_line_feed(void **state)
{
	struct text text = TEXT("\t1 f (m)\n\t2 g (m)\n\t3 h (m)\n\t4 i (m)\n\t5 j (m)");
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	AUTO_FREE struct stack_reader *reader = NEW_ALIGNED(struct stack_reader);
	AUTO_VECTOR id_vector starts = { 0 };

	assert_int_equal(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
	text.bytes = memcpy(pages + page - text.length, text.bytes, text.length);
	scanner_best()->split(text, '\n', &starts);

	struct lines lines = { text.bytes, starts.items, starts.length - 1, true };
	stack_reader_init(reader);
	stack_reader_start(reader, &lines, 0, lines.count);
	assert_int_equal(reader->in_stretches, 4);
	stack_reader_deinit(reader);
	munmap(pages, 2 * page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_read_after_a_last_line_without_line_feed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
