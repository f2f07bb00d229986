/* Reads the traces that PyTorch's profiler writes through its Kineto library. */
#pragma once

#include "base/error.h"
#include "source/timeline/timeline.h"
#include "source/tracefile/event.h"

#define KINETO_FORMAT "PyTorch profiler trace"
/* Those beside the events that kineto_finish reads. */
#define KINETO_MEMBERS "schemaVersion", "deviceProperties", "computeProperties", "distributedInfo"

typedef struct KinetoReader KinetoReader;

KinetoReader *kineto_new(Timeline *timeline, const char *name);
void kineto_free(KinetoReader *reader);
bool kineto_take(KinetoReader *reader, const ParsedEvent *event, Error *error);
/* Only now does the timeline get the events, since the file has them in no order. */
Report *kineto_finish(KinetoReader *reader, const json_t *header, int64_t *started, Error *error);
