/* The scanners that this CPU runs. Exact allocations let ASan see overreads. */
#include "stages/base/scan.h"

#include "tests/unit/support.h"

static char *random_bytes(uint64_t *seed, size_t length, uint64_t one_separator_in)
{
	char *bytes = NEW_ARRAY(char, length);

	for (size_t i = 0; i < length; i++)
		bytes[i] = (char)(random_below(seed, one_separator_in) ? random_next(seed) : '\n');
	return bytes;
}

static void plain_split_keeps_empty_pieces_and_an_unterminated_one(void **state)
{
	const uint32_t expected[] = { 0, 3, 4, 6 };
	id_vector starts = { 0 };

	for (size_t length = 5; length <= 6; length++) {
		scanners[0].split(text_head(TEXT("ab;;c;"), length), ';', &starts);
		assert_int_equal(starts.length, ARRAY_LENGTH(expected));
		assert_memory_equal(starts.items, expected, sizeof(expected));
	}
	vector_deinit(&starts);
}

static void wide_splits_are_the_plain_one(void **state)
{
	for (uint64_t round = 0, seed = 1; round < 1500; round++) {
		size_t length = round < 300 ? round : random_below(&seed, 10000);
		char *bytes = random_bytes(&seed, length, UINT64_C(1) << random_below(&seed, 10));
		id_vector plain = { 0 }, wide = { 0 };

		scanners[0].split((struct text){ bytes, length }, '\n', &plain);
		for (const struct scanner *scanner = scanner_best(); scanner > scanners;
		     scanner--) {
			scanner->split((struct text){ bytes, length }, '\n', &wide);
			assert_int_equal(wide.length, plain.length);
			assert_memory_equal(wide.items, plain.items,
					    plain.length * sizeof(uint32_t));
		}
		vector_deinit(&plain);
		vector_deinit(&wide);
		free(bytes);
	}
}

static void assert_common_prefix(const char *a, const char *b, size_t length, size_t expected)
{
	for (const struct scanner *scanner = scanners; scanner <= scanner_best(); scanner++)
		assert_int_equal(scanner->common_prefix(a, b, length), expected);
}

static void difference_is_found_at_every_place(void **state)
{
	for (uint64_t length = 0, seed = 2; length < 140; length++) {
		char *a = random_bytes(&seed, length, 9);
		char *b = memcpy(NEW_ARRAY(char, length), a, length);

		assert_common_prefix(a, b, length, length);
		for (size_t at = 0; at < length; at++) {
			b[at] = (char)~a[at];
			assert_common_prefix(a, b, length, at);
			b[at] = a[at];
		}
		free(a);
		free(b);
	}
}

static void wide_hashes_are_the_plain_one(void **state)
{
	for (uint64_t length = 0, seed = 3; length < 3000; length += 1 + length / 50) {
		char *bytes = random_bytes(&seed, length, 9);
		struct text text = { bytes, length };

		assert_true(XXH128_isEqual(scanner_best()->hash(text), scanners[0].hash(text)));
		free(bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_split_keeps_empty_pieces_and_an_unterminated_one),
		cmocka_unit_test(wide_splits_are_the_plain_one),
		cmocka_unit_test(wide_hashes_are_the_plain_one),
		cmocka_unit_test(difference_is_found_at_every_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
