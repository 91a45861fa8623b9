#include "stages/reduce/ranking.h"

#include "stages/base/id_map.h"

static int compare_buckets(const void *a, const void *b)
{
	const struct ranked_bucket *x = a, *y = b;

	return metric_compare(&x->metric, &y->metric) ?: labels_compare(x->labels, y->labels);
}

/* Buckets with the same metric and the same run labels share a budget. */
static uint32_t budget_of(struct ranking *ranking, const struct reduce_job *job,
			  struct bucket_key key, struct id_map *known)
{
	uint32_t of_run =
		catalog_add_run_labels(job->catalog, catalog_labels(job->catalog, key.labels));
	struct id_map_slot *slot = id_map_claim(known, pair_key(key.metric, of_run));

	if (!slot->id) {
		struct budget budget = { 0 };

		budget.cutoffs[BY_RUNNABLE_COUNT].room = job->limits.max_nodes;
		budget.cutoffs[BY_WEIGHT].room = job->limits.max_heavy_nodes;
		vector_push(&ranking->budgets, budget);
		slot->id = (uint32_t)ranking->budgets.length;
	}
	return slot->id - 1;
}

static void add_buckets(struct ranking *ranking, const struct reduce_job *job)
{
	SCOPED(id_map_deinit) struct id_map budgets = { 0 };

	for (uint32_t i = 1; i < ranking->chains.length; i++) {
		const struct chain *chain = &ranking->chains.items[i];
		if (chain->parent || cost_is_zero(chain->magnitude))
			continue;

		struct bucket_key key = forest_bucket(job->forest, chain->last);
		vector_push(&ranking->buckets,
			    (struct ranked_bucket){ i, budget_of(ranking, job, key, &budgets),
						    key.metric,
						    catalog_metric(job->catalog, key.metric),
						    catalog_labels(job->catalog, key.labels) });
	}
	vector_sort(&ranking->buckets, compare_buckets);

	vector_extend_to(&ranking->candidates, 1);
	for (uint32_t i = 0; i < ranking->buckets.length; i++) {
		uint32_t chain = ranking->buckets.items[i].chain;

		ranking->reaches[chain] = (struct reach){ 1 + i, true };
		vector_push(&ranking->candidates,
			    (struct candidate){ ranking->chains.items[chain].last, chain,
						.bucket = i, .keep = KEEP_YES });
	}
}

static decimal value_of(const struct chain *chain, int criterion)
{
	return criterion == BY_WEIGHT ? chain->magnitude.weight : chain->runnable;
}

static struct rank_key key_of(const struct ranking *ranking, const struct candidate *candidate,
			      int criterion)
{
	return (struct rank_key){ value_of(&ranking->chains.items[candidate->chain], criterion),
				  candidate->level };
}

static struct cutoff *cutoffs_of(const struct ranking *ranking, const struct candidate *candidate)
{
	return ranking->budgets.items[ranking->buckets.items[candidate->bucket].budget].cutoffs;
}

static bool is_pruned(const struct ranking *ranking, const struct reduce_job *job, uint32_t node)
{
	return ranking->frames[forest_node(job->forest, node)->frame].kind == FRAME_PRUNED;
}

/* Counting the nodes by size is far cheaper than making candidates of those that are too small. */
static void take_census(struct ranking *ranking, const struct reduce_job *job)
{
	AUTO_FREE struct census *censuses =
		NEW_ARRAY(struct census, CRITERIA * ranking->budgets.length);
	AUTO_FREE uint32_t *budgets = NEW_ARRAY(uint32_t, ranking->chains.length);

	vector_for_each(bucket, &ranking->buckets)
		budgets[bucket->chain] = bucket->budget;
	for (uint32_t i = 1; i < ranking->chains.length; i++) {
		const struct chain *chain = &ranking->chains.items[i];
		if (!chain->parent || cost_is_zero(chain->magnitude))
			continue;

		uint32_t nodes =
			chain->last - chain_first(chain) + !is_pruned(ranking, job, chain->last);
		budgets[i] = budgets[chain->parent];
		for (int j = 0; j < CRITERIA; j++)
			census_add(&censuses[CRITERIA * budgets[i] + j], value_of(chain, j), nodes);
	}
	for (size_t i = 0; i < CRITERIA * ranking->budgets.length; i++)
		cutoff_expect(&ranking->budgets.items[i / CRITERIA].cutoffs[i % CRITERIA],
			      &censuses[i]);
}

static bool may_stay(const struct ranking *ranking, const struct reduce_job *job,
		     const struct candidate *candidate)
{
	if (candidate->level > (job->limits.max_depth ?: UINT32_MAX))
		return false;

	struct cutoff *cutoffs = cutoffs_of(ranking, candidate);
	bool has_room = !job->limits.max_nodes;
	for (int i = 0; i < CRITERIA; i++)
		has_room |= cutoff_judge(&cutoffs[i], key_of(ranking, candidate, i)) != KEEP_NO;
	return has_room && !is_pruned(ranking, job, candidate->node);
}

/* Adds as many of a chain's nodes as may stay, below the candidate `parent`. */
static struct reach add_candidates(struct ranking *ranking, const struct reduce_job *job,
				   uint32_t index, uint32_t parent)
{
	const struct chain *chain = &ranking->chains.items[index];

	for (uint32_t node = chain_first(chain); node <= chain->last; node++) {
		const struct candidate *above = &ranking->candidates.items[parent];
		struct candidate candidate = {
			node, index, parent, above->bucket, above->level + 1U, KEEP_YES
		};

		if (!may_stay(ranking, job, &candidate))
			return (struct reach){ parent, false };
		for (int i = 0; job->limits.max_nodes && i < CRITERIA; i++)
			cutoff_offer(&cutoffs_of(ranking, &candidate)[i],
				     key_of(ranking, &candidate, i));
		parent = (uint32_t)ranking->candidates.length;
		vector_push(&ranking->candidates, candidate);
	}
	return (struct reach){ parent, true };
}

/*
 * Both criteria are inclusive and never negative, so a parent ranks strictly before its children:
 * the nodes that stay form a tree, and below a node without room nothing needs a look.
 */
static void find_candidates(struct ranking *ranking, const struct reduce_job *job)
{
	for (uint32_t i = 1; i < ranking->chains.length; i++) {
		const struct chain *chain = &ranking->chains.items[i];
		if (!chain->parent || cost_is_zero(chain->magnitude))
			continue;

		struct reach above = ranking->reaches[chain->parent];
		ranking->reaches[i] =
			above.is_last ? add_candidates(ranking, job, i, above.candidate) : above;
	}
}

static void apply_budgets(struct ranking *ranking)
{
	vector_for_each(budget, &ranking->budgets)
		for (int i = 0; i < CRITERIA; i++)
			cutoff_settle(&budget->cutoffs[i]);

	vector_for_each(candidate, &ranking->candidates) {
		if (!candidate->level)
			continue;

		const struct cutoff *cutoffs = cutoffs_of(ranking, candidate);
		enum keep by_count = cutoff_judge(&cutoffs[BY_RUNNABLE_COUNT],
						  key_of(ranking, candidate, BY_RUNNABLE_COUNT));
		enum keep by_weight =
			cutoff_judge(&cutoffs[BY_WEIGHT], key_of(ranking, candidate, BY_WEIGHT));

		/* A tie takes its place in one order even when the other keeps the node anyway. */
		candidate->keep = by_count == KEEP_IF_ROOM || by_weight == KEEP_IF_ROOM
					  ? KEEP_IF_ROOM
					  : MAX(by_count, by_weight);
	}
}

void ranking_init(struct ranking *ranking, const struct reduce_job *job, const struct frame *frames,
		  size_t frame_count)
{
	*ranking = (struct ranking){ frames, NEW_ARRAY(uint8_t, frame_count) };
	for (size_t id = 0; id < frame_count; id++)
		ranking->states[id] = frames[id].state;
	ranking->chains = chains_find(job, ranking->states);
	ranking->reaches = NEW_ARRAY(struct reach, ranking->chains.length);
	add_buckets(ranking, job);
	if (job->limits.max_nodes && !job->limits.max_depth &&
	    shared_array_length(&job->forest->nodes) > job->limits.max_nodes)
		take_census(ranking, job);
	find_candidates(ranking, job);
	if (job->limits.max_nodes)
		apply_budgets(ranking);
}

void ranking_deinit(struct ranking *ranking)
{
	free(ranking->states);
	vector_deinit(&ranking->chains);
	free(ranking->reaches);
	vector_deinit(&ranking->buckets);
	vector_deinit(&ranking->budgets);
	vector_deinit(&ranking->candidates);
}

bool ranking_admit(struct ranking *ranking, struct candidate *candidate)
{
	if (candidate->keep != KEEP_IF_ROOM)
		return candidate->keep == KEEP_YES;

	candidate->keep = KEEP_NO;
	for (int i = 0; i < CRITERIA; i++) {
		struct cutoff *cutoff = &cutoffs_of(ranking, candidate)[i];
		enum keep keep = cutoff_judge(cutoff, key_of(ranking, candidate, i));

		if (keep == KEEP_IF_ROOM && cutoff->room_for_ties) {
			cutoff->room_for_ties--;
			keep = KEEP_YES;
		}
		if (keep == KEEP_YES)
			candidate->keep = KEEP_YES;
	}
	return candidate->keep == KEEP_YES;
}
