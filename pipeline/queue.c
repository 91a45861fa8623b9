#include "pipeline/queue.h"

#include "pipeline/shard.h"
#include "pipeline/threads.h"

void queue_init(struct queue *queue, struct job *job, struct plan *plan)
{
	*queue = (struct queue){ job, plan, NEW_ARRAY(struct input *, plan->walks + 1) };
	for (size_t walk = 1; walk <= plan->walks; walk++) {
		queue->walks[walk] = input_create(job, NULL, TEXT(""));
		queue->walks[walk]->is_walk = true;
	}
	mutex_init(&queue->lock);
	condition_init(&queue->changed);
	condition_init(&queue->finished);
}

void queue_deinit(struct queue *queue)
{
	for (size_t walk = 1; walk <= queue->plan->walks; walk++) {
		struct input *input = queue->walks[walk];

		if (!input->has_traces && input->summaries_as_skipped.length)
			input->has_traces = shard_has_traces_elsewhere(queue->plan, walk);
		input_release(input, NULL);
	}
	free(queue->walks);
	vector_deinit(&queue->members);
	vector_deinit(&queue->joinable);
	uv_mutex_destroy(&queue->lock);
	uv_cond_destroy(&queue->changed);
	uv_cond_destroy(&queue->finished);
}

static struct input *input_of(struct queue *queue, struct planned_file *file)
{
	struct input *input =
		input_create(queue->job, queue->walks[file->walk], text_of(file->path));

	input->is_named = !file->walk;
	input->is_output =
		!file->is_pipe && is_same_file(file->identity, queue->job->options->output);
	input->skip_reason = file->skip_reason;
	input->whole.error = file->error;
	file->error = NULL;
	return input;
}

/* These two are called under the lock. */

static bool is_finished(const struct queue *queue)
{
	return !queue->busy && !queue->members.length &&
	       queue->next_file == queue->plan->files.length;
}

static struct work next_work(struct queue *queue)
{
	if (queue->members.length)
		return (struct work){ queue->members.items[--queue->members.length] };
	if (queue->next_file < queue->plan->files.length)
		return (struct work){ input_of(queue,
					       &queue->plan->files.items[queue->next_file++]) };
	/* Each worker that joins has caches and a tally to fill, which pays only on a CPU of its
	 * own. */
	if (!queue->joinable.length || queue->busy >= queue->job->cpus)
		return (struct work){ NULL };

	struct input *input = queue->joinable.items[queue->turn++ % queue->joinable.length];
	input_hold(input);
	return (struct work){ input, true };
}

bool queue_take(struct queue *queue, struct work *ret)
{
	uv_mutex_lock(&queue->lock);
	while (!(*ret = next_work(queue)).input && !is_finished(queue))
		uv_cond_wait(&queue->changed, &queue->lock);
	queue->busy += ret->input != NULL;
	uv_mutex_unlock(&queue->lock);
	return ret->input;
}

void queue_done(struct queue *queue)
{
	uv_mutex_lock(&queue->lock);
	queue->busy--;
	if (is_finished(queue)) {
		uv_cond_broadcast(&queue->changed);
		uv_cond_signal(&queue->finished);
	}
	uv_mutex_unlock(&queue->lock);
}

bool queue_offer_member(struct queue *queue, struct input *member)
{
	uv_mutex_lock(&queue->lock);
	bool has_room = queue->members.length < (size_t)2 * (queue->job->workers - 1);
	if (has_room) {
		vector_push(&queue->members, member);
		uv_cond_signal(&queue->changed);
	}
	uv_mutex_unlock(&queue->lock);
	return has_room;
}

void queue_invite(struct queue *queue, struct input *input)
{
	uv_mutex_lock(&queue->lock);
	vector_push(&queue->joinable, input);
	uv_cond_broadcast(&queue->changed);
	uv_mutex_unlock(&queue->lock);
}

void queue_withdraw(struct queue *queue, struct input *input)
{
	uv_mutex_lock(&queue->lock);
	vector_for_each(joinable, &queue->joinable)
		if (*joinable == input)
			*joinable = queue->joinable.items[--queue->joinable.length];
	uv_mutex_unlock(&queue->lock);
}

bool queue_wait(struct queue *queue, uint64_t timeout_ns)
{
	uv_mutex_lock(&queue->lock);
	if (!is_finished(queue))
		uv_cond_timedwait(&queue->finished, &queue->lock, timeout_ns);
	bool finished = is_finished(queue);
	uv_mutex_unlock(&queue->lock);
	return finished;
}
