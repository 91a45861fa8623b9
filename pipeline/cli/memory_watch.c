#include "pipeline/cli/memory_watch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "pipeline/allowance.h"
#include "pipeline/cli/allocator.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/destination.h"
#include "pipeline/cli/terminal.h"
#include "pipeline/threads.h"

static struct {
	uint64_t limit;
	bool is_default;
	int statm;
} watch;

#ifdef __SANITIZE_THREAD__
/* The watch never ends, for which ThreadSanitizer would wait a second at each exit. */
const char *__tsan_default_options(void);

const char *__tsan_default_options(void)
{
	return "atexit_sleep_ms=0";
}
#endif

/* Allocates nothing. */
static _Noreturn void give_up(const char *cause)
{
	char message[400];
	/* Only one thread comes back from this. */
	const char *achieved = destination_abandon();
	int length = snprintf(
		message, sizeof(message),
		"stackmill: %s%sout of memory: %s; try fewer --jobs, coarser --by keys, rules such as --fold, or aggregate --shard\n",
		achieved ?: "", achieved ? ", but " : "", cause);
	(void)!write(STDERR_FILENO, message, (size_t)length);
	_exit(EXIT_FAILED);
}

void memory_watch_on_exhaustion(void)
{
	give_up("the system gives no more");
}

/* Without the pages of files, which the kernel can take back. */
static uint64_t resident_bytes(void)
{
	char line[128];
	ssize_t length = pread(watch.statm, line, sizeof(line), 0);
	struct text fields = { line, (size_t)MAX(length, 0) };
	int64_t resident, of_files;

	text_take_word(&fields);
	if (!text_to_integer(text_take_word(&fields), &resident) ||
	    !text_to_integer(text_take_word(&fields), &of_files))
		return 0;
	return (uint64_t)(resident - of_files) * (uint64_t)getpagesize();
}

/* Looks the more often, the sooner all CPUs together could fill what is left. */
static void wait_until_above(uint64_t bytes)
{
	enum { FILLED_IN_A_MILLISECOND = 16 * MIB, LONGEST_SLEEP = 1000 };
	uint64_t rate = (uint64_t)FILLED_IN_A_MILLISECOND * uv_available_parallelism();

	for (uint64_t used; (used = resident_bytes()) <= bytes;)
		uv_sleep(1 + (unsigned int)MIN((bytes - used) / rate, LONGEST_SLEEP));
}

/* The rest is for page tables, and for what is taken between two looks. */
static uint64_t default_limit(void)
{
	uint64_t free_bytes = allowance_of_memory("");

	return free_bytes - MIN(free_bytes / 8, (uint64_t)1024 * MIB);
}

/* A neighbour may have given back what it held at the start. */
static bool raise_default_limit(void)
{
	enum { WORTH_GOING_ON = 256 * MIB };
	uint64_t more = watch.is_default ? default_limit() : 0;

	/* Well above the part of the first allowance that was left free on purpose. */
	if (more < MAX((uint64_t)WORTH_GOING_ON, MIN(watch.limit / 4, (uint64_t)2048 * MIB)))
		return false;
	watch.limit += more;
	return true;
}

static void keep_watch(void *unused)
{
	char cause[160];

	wait_until_above(watch.limit / 2);
	allocator_be_frugal();
	do
		wait_until_above(watch.limit);
	while (raise_default_limit());
	snprintf(cause, sizeof(cause), "the run needs more than %" PRIu64 " MiB, %s",
		 watch.limit / MIB,
		 watch.is_default ? "which is most of what was free here (see --max-memory)"
				  : "its --max-memory");
	give_up(cause);
}

/* A signal should interrupt a thread that does the work, so that the work cannot go on beside it.
 */
static bool start_without_signals(void)
{
	uv_thread_t thread;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool has_started = thread_start(&thread, keep_watch, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_started && pthread_detach(thread) == 0;
}

void memory_watch_start(uint64_t limit)
{
	watch.limit = limit ?: default_limit();
	watch.is_default = !limit;
	watch.statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	if ((watch.statm < 0 || !start_without_signals()) && limit)
		say("--max-memory cannot be watched without /proc and a thread");
}
