/* One analysis for every recording of a job. It takes events, finds the steps in them, and keeps
 * only sums, so its memory does not grow with the job's length. Any thread may add to it. */
#pragma once

#include "model/report.h"
#include "source/timeline/names.h"

/* Events may come this much later than others that started after them. */
#define TIMELINE_LATENESS_NS INT64_C(3000000000)

#define TIMELINE_MOST_GPUS 64

typedef struct Timeline Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);
Names *timeline_names(Timeline *timeline);
/* The number by which operations name this GPU, or -1 if there are too many. `key` is its UUID in
 * hexadecimal, or whatever else tells it from the others; `name` may be NULL. */
int timeline_gpu(Timeline *timeline, const char *key, const char *name);
/* False if there is no such GPU. */
bool timeline_gpu_at(Timeline *timeline, int gpu, const char **key, const char **name);

void timeline_add(Timeline *timeline, const TimelineEvent *event);
/* Has every event passed on as it is added, under the timeline's lock. */
typedef void TimelineListener(void *context, const TimelineEvent *event);
void timeline_listen(Timeline *timeline, TimelineListener *listener, void *context);

/* Lets the analysis read the lines that it names from their files. That is for a live job alone: a
 * trace may name any file. */
void timeline_read_sources(Timeline *timeline);
/* Ends the timeline, and writes what it shows into the report's program section, over whatever an
 * earlier analysis left there. GPUs are joined to the report's devices by UUID, or by a key that is
 * a device's index, and are added where they are missing. `started` is when the job began. */
void timeline_record(Timeline *timeline, int64_t started, Report *report);
