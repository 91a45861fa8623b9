/* Many threads at once in the shared tables, each of which grows several times on the way. */
#include <sched.h>

#include "pipeline/threads.h"
#include "stages/merge/grower.h"
#include "stages/merge/tally.h"
#include "tests/unit/race.h"
#include "tests/unit/support.h"

enum { KEYS = 20000 };

/* Racers go through the keys in one of four orders, so that they both collide and interleave. */
static uint32_t key_at(size_t racer, uint32_t step)
{
	return (step + racer % 4 * (KEYS / 4)) % KEYS;
}

/* With few cores, threads would otherwise run one after another. */
static void sometimes_yield(uint32_t step)
{
	if (step % 1024 == 0)
		sched_yield();
}

struct index_race {
	struct shared_index index;
	uint32_t keys[1 + RACERS * KEYS]; /* by id; plain, so that TSan checks their publication */
	uint32_t ids[RACERS][KEYS];
};

struct index_lookup {
	const uint32_t *keys;
	uint32_t key;
};

static bool has_key(const void *key, uint32_t id)
{
	const struct index_lookup *lookup = key;

	return lookup->keys[id] == lookup->key;
}

/* Neighbouring keys share a hash. */
static uint64_t poor_hash(uint32_t key)
{
	return hash_integer(key / 3);
}

static void insert_all(void *context, size_t racer)
{
	struct index_race *shared = context;

	for (uint32_t step = 0; step < KEYS; step++) {
		uint32_t key = key_at(racer, step), id = 1 + racer * KEYS + step;

		shared->keys[id] = key;
		shared->ids[racer][key] =
			shared_index_insert(&shared->index, poor_hash(key), has_key,
					    &(struct index_lookup){ shared->keys, key }, id);
		sometimes_yield(step);
	}
}

static void index_gives_all_threads_one_id_for_a_key(void **state)
{
	struct index_race *shared = NEW(struct index_race);

	shared_index_init(&shared->index);
	race(insert_all, shared);

	assert_true(shared->index.current->mask > 8 * shared->index.smallest->mask);
	assert_int_equal(shared->index.used, KEYS);
	for (uint32_t key = 0; key <= KEYS; key++) {
		uint32_t id = shared_index_find(&shared->index, poor_hash(key), has_key,
						&(struct index_lookup){ shared->keys, key });

		assert_int_equal(id != 0, key < KEYS);
		for (size_t racer = 0; id && racer < RACERS; racer++)
			assert_int_equal(shared->ids[racer][key], id);
	}
	shared_index_deinit(&shared->index);
	free(shared);
}

/* Stands for a thread that is held up inside a probe while others make the index grow. */
static bool has_key_after_growth(const void *key, uint32_t id)
{
	struct index_race *shared = (struct index_race *)key;

	insert_all(shared, 0);
	return false;
}

static void insert_that_growth_overtakes_is_not_lost(void **state)
{
	enum { EARLY = KEYS + 1, LATE };
	struct index_race *shared = NEW(struct index_race);
	struct index_lookup early = { shared->keys, shared->keys[EARLY] = EARLY };
	struct index_lookup late = { shared->keys, shared->keys[LATE] = LATE };
	uint64_t hash = hash_integer(EARLY);

	shared_index_init(&shared->index);
	assert_int_equal(shared_index_insert(&shared->index, hash, has_key, &early, EARLY), EARLY);
	assert_int_equal(
		shared_index_insert(&shared->index, hash, has_key_after_growth, shared, LATE),
		LATE);
	assert_int_equal(shared_index_find(&shared->index, hash, has_key, &late), LATE);
	shared_index_deinit(&shared->index);
	free(shared);
}

enum { APPENDS = 3000, APPENDED_AT_ONCE = 7 };

static void append_all(void *array, size_t racer)
{
	for (uint32_t step = 0; step < APPENDS; step++) {
		uint32_t first = shared_array_append(array, APPENDED_AT_ONCE, sizeof(uint32_t));

		for (uint32_t at = first; at < first + APPENDED_AT_ONCE; at++)
			*(uint32_t *)shared_array_at(array, at, sizeof(uint32_t)) += at;
		sometimes_yield(step);
	}
}

static void array_hands_out_each_zeroed_item_once(void **state)
{
	struct shared_array *array = NEW(struct shared_array);

	race(append_all, array);

	assert_int_equal(shared_array_length(array), RACERS * APPENDS * APPENDED_AT_ONCE);
	assert_true(shared_array_length(array) > 256 * SHARED_FIRST_CHUNK);
	for (uint32_t at = 0; at < shared_array_length(array); at++)
		assert_int_equal(*(uint32_t *)shared_array_at(array, at, sizeof(uint32_t)), at);
	shared_array_deinit(array);
	free(array);
}

struct interner_race {
	struct interner interner;
	uint32_t ids[RACERS][KEYS];
};

static struct text bytes_of(const uint32_t *key)
{
	return (struct text){ (const char *)key, sizeof(*key) };
}

static void intern_all(void *context, size_t racer)
{
	struct interner_race *shared = context;

	for (uint32_t step = 0; step < KEYS; step++) {
		uint32_t key = key_at(racer, step);

		shared->ids[racer][key] = interner_add(&shared->interner, bytes_of(&key));
		sometimes_yield(step);
	}
}

static void interner_gives_all_threads_one_id_for_a_text(void **state)
{
	struct interner_race *shared = NEW(struct interner_race);

	interner_init(&shared->interner);
	race(intern_all, shared);

	for (uint32_t key = 0; key < KEYS; key++) {
		struct text kept = interner_text(&shared->interner, shared->ids[0][key]);

		assert_true(text_equal(kept, bytes_of(&key)));
		for (size_t racer = 1; racer < RACERS; racer++)
			assert_int_equal(shared->ids[racer][key], shared->ids[0][key]);
	}
	interner_deinit(&shared->interner);
	free(shared);
}

struct forest_race {
	struct forest *forest;
	uint32_t nodes[RACERS][KEYS];
};

enum { BUCKETS = 5, FRAMES = 6, DEEPEST = 8 };

/* A different stack for each key, its digits: so stacks are prefixes of others, and recurse. */
static size_t stack_of(uint32_t key, uint32_t frames[static DEEPEST])
{
	size_t depth = 0;

	for (key /= BUCKETS; key; key = (key - 1) / FRAMES)
		frames[depth++] = 1 + (key - 1) % FRAMES;
	return depth;
}

/* Large and of either sign, so that the low word of a counter carries and borrows. */
static decimal weight_of(size_t racer, uint32_t key)
{
	return ((decimal)UINT64_MAX - key) * (racer % 4 == key % 3 ? -5 : 1);
}

static void grow_and_count(void *context, size_t racer)
{
	struct forest_race *shared = context;
	struct grower grower = { shared->forest };
	struct tally tally = { 0 };
	struct task_runner runner = thread_runner(1);
	uint32_t frames[DEEPEST];

	for (uint32_t step = 0; step < KEYS; step++) {
		uint32_t key = key_at(racer, step);
		uint32_t root = grower_root(&grower, (struct bucket_key){ 1, key % BUCKETS });
		uint32_t node = grower_descend(&grower, root, frames, stack_of(key, frames));

		shared->nodes[racer][key] = node;
		tally_add(&tally, (struct tally_entry){ node, 1, 0, { 1, weight_of(racer, key) } });
		if (step % 100 == 99)
			tally_publish(shared->forest, &tally, &runner);
		sometimes_yield(step);
	}
	grower_deinit(&grower);
}

static void assert_node_is_stack(const struct forest *forest, uint32_t id, uint32_t key)
{
	uint32_t frames[DEEPEST];

	for (size_t depth = stack_of(key, frames); depth--;) {
		const struct forest_node *node = forest_node(forest, id);
		bool is_recursive = false;

		for (size_t i = 0; i < depth; i++)
			is_recursive |= frames[i] == frames[depth];
		assert_int_equal(node->frame, frames[depth]);
		assert_int_equal(node->recursive, is_recursive);
		assert_true(node->parent < id);
		id = node->parent;
	}
	assert_int_equal(forest_node(forest, id)->parent, 0);
	assert_int_equal(forest_bucket(forest, id).labels, key % BUCKETS);
}

static void forest_has_one_node_and_an_exact_sum_for_each_stack(void **state)
{
	struct forest_race *shared = NEW(struct forest_race);

	shared->forest = forest_create();
	race(grow_and_count, shared);

	assert_ptr_not_equal(shared->forest->later_children.current,
			     shared->forest->later_children.smallest);
	for (uint32_t key = 0; key < KEYS; key++) {
		uint32_t node = shared->nodes[0][key];
		struct cost cost = forest_self(shared->forest, forest_node(shared->forest, node));

		assert_node_is_stack(shared->forest, node, key);
		assert_int_equal(cost.count, RACERS);
		for (size_t racer = 0; racer < RACERS; racer++) {
			assert_int_equal(shared->nodes[racer][key], node);
			cost.weight -= weight_of(racer, key);
		}
		assert_true(cost.weight == 0);
	}
	forest_destroy(shared->forest);
	free(shared);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(index_gives_all_threads_one_id_for_a_key),
		cmocka_unit_test(insert_that_growth_overtakes_is_not_lost),
		cmocka_unit_test(array_hands_out_each_zeroed_item_once),
		cmocka_unit_test(interner_gives_all_threads_one_id_for_a_text),
		cmocka_unit_test(forest_has_one_node_and_an_exact_sum_for_each_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
