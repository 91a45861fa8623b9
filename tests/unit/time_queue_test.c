#include "stages/parse/time_queue.h"
#include "tests/unit/support.h"

enum { MOMENTS = 5000 };

/* The first word is the place in the order of arrival. */
static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->words[0], b->words[0]);
}

/* Returns how many bytes went to the file. */
static size_t check_order(size_t count, size_t allowance)
{
	AUTO_FREE struct moment *moments = NEW_ARRAY(struct moment, count);
	struct spill spill = { allowance };
	struct time_queue queue = { 0 };
	uint64_t seed = count;
	int64_t time = 0;

	for (size_t i = 0; i < count; i++) {
		time = (random_below(&seed, 8) ? time : 0) + (int64_t)random_below(&seed, 5);
		moments[i] = (struct moment){ time, { i } };
		for (size_t word = 1; word < MOMENT_WORDS; word++)
			moments[i].words[word] = random_next(&seed) >> (i * word % 64);
		time_queue_add(&queue, &spill, &moments[i]);
	}
	qsort(moments, count, sizeof(*moments), compare_moments);
	for (size_t i = 0; i < count; i++) {
		assert_memory_equal(time_queue_peek(&queue), &moments[i], sizeof(*moments));
		time_queue_advance(&queue, &spill);
	}
	assert_null(time_queue_peek(&queue));
	assert_null(spill.error);
	time_queue_deinit(&queue);

	size_t spilled = spill.file.size;
	disk_file_close(&spill.file);
	return spilled;
}

static void moments_come_back_as_a_stable_sort_gives_them(void **state)
{
	for (size_t count = 0; count <= MOMENTS; count += 1 + count / 4)
		assert_int_equal(check_order(count, SIZE_MAX), 0);
}

static void moments_beyond_the_allowance_come_back_from_a_file(void **state)
{
	for (size_t allowance = 0; allowance < (size_t)100 * KIB; allowance += 9999)
		assert_true(check_order(MOMENTS + allowance % 1000, allowance) > (size_t)64 * KIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(moments_come_back_as_a_stable_sort_gives_them),
		cmocka_unit_test(moments_beyond_the_allowance_come_back_from_a_file),
	};

	return cmocka_run_group_tests_name("time_queue", tests, NULL, NULL);
}
