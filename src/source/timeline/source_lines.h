/* The text of the lines that a report names. */
#pragma once

#include "base/map.h"
#include "model/code_place.h"
#include "source/timeline/events.h"

/* Zeroed, it knows no line and reads no file. */
typedef struct {
    Map texts;
    bool reads_files;
    bool by_function; /* the frames give a function's first line, which is not the one at work */
} SourceLines;

/* Takes those of every place within `section`, which an earlier analysis has read. */
void source_lines_recall(SourceLines *lines, const json_t *section);
/* Its texts last as long as the frame's and `lines`. Accepts NULL, and gives an unknown place. */
CodePlace source_lines_place(SourceLines *lines, const Frame *frame, double share);
void source_lines_clear(SourceLines *lines);
