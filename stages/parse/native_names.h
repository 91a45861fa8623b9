/* The few changes made to the names of native frames; see docs/inputs.md. */
#pragma once

#include "stages/model/sink.h"

/* Without a final +0x... */
struct text without_offset(struct text name);

/* The frame of a symbol, which may carry an offset or be unknown, in a module given by its path. */
uint32_t native_frame(struct sink *sink, struct text symbol, struct text module_path);
