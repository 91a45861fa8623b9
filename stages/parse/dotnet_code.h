/*
 * The names of .NET's compiled methods, from the events of the runtime and of its rundown, which
 * are the same in .nettrace and .etl files. Add all events, seal, and then ask.
 *
 * A zeroed table is empty. Threads: one at a time.
 */
#pragma once

#include "stages/base/buffer.h"
#include "stages/base/cursor.h"
#include "stages/model/sink.h"
#include "stages/parse/history.h"

enum dotnet_provider { DOTNET_OTHER, DOTNET_RUNTIME, DOTNET_RUNDOWN };

/* What an event tells this table. */
struct dotnet_event {
	enum { DOTNET_NOTHING, DOTNET_METHOD, DOTNET_MODULE, DOTNET_DOMAIN_MODULE } subject;
	enum validity validity;
};

struct dotnet_code {
	VECTOR(struct dotnet_method) methods;
	struct buffer strings;	  /* of the methods, in UTF-16: few are ever asked for */
	struct history addresses; /* by pid; the values count `methods` from 1 */
	struct history modules;	  /* by pid, from module ids to catalog names */
};

void dotnet_code_deinit(struct dotnet_code *code);

struct dotnet_event dotnet_event_of(enum dotnet_provider provider, uint32_t event_id);

/* Fails the cursor, and adds nothing, if the payload is too short. */
void dotnet_code_add(struct dotnet_code *code, struct sink *sink, struct dotnet_event event,
		     uint32_t pid, int64_t time, struct cursor *payload);

/* From `time` on, `pid` is another process. */
void dotnet_code_start_process(struct dotnet_code *code, uint32_t pid, int64_t time);

void dotnet_code_seal(struct dotnet_code *code);

/* The frame of the method at an address, or 0. Narrows `valid` as history_find_within() does. */
uint32_t dotnet_code_frame(struct dotnet_code *code, struct sink *sink, uint32_t pid,
			   uint64_t address, int64_t time, struct period *valid);

/* What PerfView calls a module or a program: its file name, less `.dll` or `.exe`. */
struct text dotnet_short_name(struct text path);
