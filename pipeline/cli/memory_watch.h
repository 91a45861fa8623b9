/*
 * Ends the program with status 2 and advice when memory runs out or passes --max-memory. The
 * limit ends no command whose result is out.
 *
 * A thread watches what is resident, since that is what the kernel kills for. Libraries are
 * covered, and allocation costs nothing. A limit on mapped memory would refuse runs that need half
 * of it.
 */
#pragma once

#include <stdint.h>

/* Call it once. `limit` is in bytes, or 0 for most of what the machine or container has free. */
void memory_watch_start(uint64_t limit);

/* The handler for a failed allocation. Any thread may call it. */
_Noreturn void memory_watch_on_exhaustion(void);
