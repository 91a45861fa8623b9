#include "stages/parse/xperf/table.h"

static const char *const type_names[XPERF_TYPE_COUNT] = {
	[XPERF_STACK] = "Stack",
	[XPERF_SWITCH] = "CSwitch",
	[XPERF_READY] = "ReadyThread",
	[XPERF_SAMPLE] = "SampledProfile",
	[XPERF_THREAD_START] = "T-Start",
	[XPERF_THREAD_ALIVE] = "T-DCStart",
	[XPERF_THREAD_END] = "T-End",
	[XPERF_THREAD_NAME] = "ThreadName",
	[XPERF_SET_INTERVAL] = "ProfileFreq-SetInterval",
	[XPERF_FIRST_INTERVAL] = "ProfileFreq-DCStart",
	[XPERF_LAST_INTERVAL] = "ProfileFreq-DCEnd",
	[XPERF_FIRST_RELIABLE] = "FirstReliableCSwitchEventTimeStamp",
};

static const char *const column_names[COLUMN_COUNT][3] = {
	[COLUMN_TIME] = { "TimeStamp" },
	[COLUMN_CPU] = { "CPU" },
	[COLUMN_PROCESS] = { "Process Name ( PID)", "Old Process Name ( PID)" },
	[COLUMN_TID] = { "ThreadID", "Old TID" },
	[COLUMN_PRIORITY] = { "OPri" },
	[COLUMN_OTHER_PROCESS] = { "New Process Name ( PID)", "Rdy Process Name ( PID)" },
	[COLUMN_OTHER_TID] = { "New TID", "Rdy TID" },
	[COLUMN_OTHER_PRIORITY] = { "NPri" },
	[COLUMN_STATE] = { "OldState" },
	[COLUMN_REASON] = { "Wait Reason" },
	[COLUMN_NUMBER] = { "No.", "Count", "New Interval" },
	[COLUMN_SOURCE] = { "Source" },
	[COLUMN_ADDRESS] = { "Address" },
	[COLUMN_TEXT] = { "Image!Function", "ThreadName" },
};

static inline enum xperf_type take_type(struct text *rest)
{
	struct text name = text_trim(text_take_until(rest, ','));

	/* Unrolled, the names are constants, and need no calls. */
#pragma GCC unroll 16
	for (enum xperf_type type = XPERF_OTHER + 1; type < XPERF_TYPE_COUNT; type++)
		if (text_is(name, type_names[type]))
			return type;
	return XPERF_OTHER;
}

static enum xperf_column column_named(struct text name)
{
	for (enum xperf_column column = 0; column < COLUMN_COUNT; column++)
		for (size_t i = 0; i < ARRAY_LENGTH(column_names[0]) && column_names[column][i];
		     i++)
			if (text_is(name, column_names[column][i]))
				return column;
	return COLUMN_COUNT;
}

void xperf_table_add_header(struct xperf_table *table, struct text line)
{
	struct xperf_layout *layout = &table->layouts[take_type(&line)];

	for (layout->length = 0; text_trim(line).length && layout->length < XPERF_MOST_COLUMNS;)
		layout->columns[layout->length++] =
			column_named(text_trim(text_take_until(&line, ',')));
}

/* The name before the pid may hold commas. */
static struct text take_process(struct text *rest)
{
	const char *start = rest->bytes;
	struct text piece;

	do
		piece = text_trim_end(text_take_until(rest, ','));
	while (rest->length && !text_ends_with(piece, TEXT(")")));
	return text_between(start, text_end(piece));
}

static void set_cell(struct xperf_row *row, enum xperf_column column, struct text cell)
{
	if (column < COLUMN_COUNT)
		row->cells[column] = text_trim(cell);
}

/*
 * The text column gets every surplus comma, so the columns after it are read from the right. If a
 * function's column precedes it, the text starts after the last comma before the last `!`.
 */
static bool read_from_text_on(const struct xperf_layout *layout, size_t at, struct text rest,
			      struct xperf_row *row)
{
	for (size_t i = layout->length - 1; i > at; i--) {
		const char *comma = text_find_last_byte(rest, ',');

		if (!comma)
			return false;
		set_cell(row, layout->columns[i], text_between(comma + 1, text_end(rest)));
		rest = text_between(rest.bytes, comma);
	}

	const char *mark = row->type == XPERF_SAMPLE ? text_find_last_byte(rest, '!') : NULL;
	const char *comma = mark ? text_find_last_byte(text_between(rest.bytes, mark), ',') : NULL;
	set_cell(row, COLUMN_TEXT, comma ? text_between(comma + 1, text_end(rest)) : rest);
	return true;
}

const char *xperf_table_read(const struct xperf_table *table, struct text line,
			     struct xperf_row *ret)
{
	struct text rest = line;

	ret->type = take_type(&rest);
#pragma GCC unroll 16
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		ret->cells[i] = TEXT("");
	if (ret->type == XPERF_OTHER || ret->type == XPERF_FIRST_RELIABLE) {
		set_cell(ret, COLUMN_TIME, text_take_until(&rest, ','));
		return NULL;
	}

	const struct xperf_layout *layout = &table->layouts[ret->type];
	if (!layout->length)
		return "the header has no columns for this event";
	for (size_t at = 0; at < layout->length; at++) {
		enum xperf_column column = layout->columns[at];

		if (column == COLUMN_TEXT)
			return read_from_text_on(layout, at, rest, ret) ? NULL
									: "columns are missing";
		/* The last cell can be empty, as InDPC mostly is. */
		if (!rest.length && !(at + 1 == layout->length && text_ends_with(line, TEXT(","))))
			return "columns are missing";
		set_cell(ret, column,
			 column == COLUMN_PROCESS || column == COLUMN_OTHER_PROCESS
				 ? take_process(&rest)
				 : text_take_until(&rest, ','));
	}
	return NULL;
}
