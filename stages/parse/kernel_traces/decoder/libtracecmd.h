/* libtracecmd's header, and what the library exports but that header lacks. */
#pragma once

#include <trace-cmd.h>

/* The first two steps of tracecmd_open_fd(). A `state` of 0 reads all headers. */
struct tracecmd_input *tracecmd_alloc_fd(int fd, int flags);
int tracecmd_read_headers(struct tracecmd_input *handle, int state);

int tracecmd_cpus(struct tracecmd_input *handle);
unsigned long long tracecmd_get_cursor(struct tracecmd_input *handle, int cpu);

enum { TRACECMD_FL_IN_USECS = 1 << 2 }; /* which is to say that times are no mere counts */
unsigned long tracecmd_get_flags(struct tracecmd_input *handle);

/* The texts may be NULL. */
const char *tracecmd_get_cpustats(struct tracecmd_input *handle);
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);
