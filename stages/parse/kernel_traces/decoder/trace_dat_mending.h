/*
 * libtracecmd refuses a trace.dat that is cut short. This makes a copy whose tables promise only
 * what is there. The CPUs lie one after another, so a cut takes the end of one and all later ones.
 */
#pragma once

#include "stages/base/disk_file.h"

/* A file that is whole, or that is cut inside its headers, is left as it is. */
struct mended_dat {
	int fd; /* of the copy or the original; it lasts as long as the process */
	bool is_cut;
	int32_t first_cut_cpu; /* INT32_MAX if every CPU is whole */
};

/* `ret` is set even on failure. */
MUST_CHECK struct error *trace_dat_mend(const struct disk_file *file, struct mended_dat *ret);
