#include <unistd.h>

#include "stages/parse/windows_stacks.h"
#include "tests/unit/support.h"

enum { PIECES = 50000, TID = 4 };

/* The later half of the temporary file is taken away, so that reading there is an error. */
static void a_thread_without_user_pieces_is_not_read_ahead(void **state)
{
	struct spill spill = { .allowance = 0 };
	SCOPED(stacks_deinit) struct stacks stacks = { &spill };

	stacks_add_piece(&stacks, (struct stack_owner){ 0, TID }, false, 1);
	for (uint32_t time = 1; time < PIECES; time++)
		stacks_add_piece(&stacks, (struct stack_owner){ time, TID }, true, time);
	assert_int_equal(ftruncate(spill.file.fd, (off_t)spill.file.size / 2), 0);

	for (uint32_t time = 1; time < PIECES / 4; time++) {
		struct joined_stack stack = stacks_find(&stacks, (struct stack_owner){ time, TID });

		assert_int_equal(stack.kernel, time);
		assert_int_equal(stack.user, 0);
	}
	assert_null(spill.error);

	stacks_find(&stacks, (struct stack_owner){ PIECES, TID });
	assert_non_null(spill.error);
	error_destroy(spill.error);
	disk_file_close(&spill.file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_without_user_pieces_is_not_read_ahead),
	};

	return cmocka_run_group_tests_name("windows_stacks", tests, NULL, NULL);
}
