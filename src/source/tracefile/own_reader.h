/* Replays gpuwhy's own trace, event by event. */
#pragma once

#include "base/error.h"
#include "source/timeline/timeline.h"
#include "source/tracefile/event.h"

typedef struct OwnReader OwnReader;

OwnReader *own_reader_new(Timeline *timeline, const char *name);
void own_reader_free(OwnReader *reader);
bool own_reader_take(OwnReader *reader, const ParsedEvent *event, Error *error);
/* The report that the trace ends with, or a new one if it is cut short before that. */
Report *own_reader_finish(OwnReader *reader, const json_t *header, int64_t *started, Error *error);
