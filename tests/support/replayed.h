/* A trace file's events, as its reader gives them to a timeline. */
#pragma once

#include "source/tracefile/reader.h"

typedef struct {
    Timeline *timeline;
    LIST(TimelineEvent) events;
    ReadTrace trace; /* it has no report if the file was refused */
    Error error;
} Replayed;

Replayed replayed_file(const char *path);
Replayed replayed_bytes(const char *bytes, size_t length);
void replayed_clear(Replayed *replayed);
#define AUTO_REPLAYED __attribute__((cleanup(replayed_clear)))

/* Every field, and a stack's frames, as one line. */
char *event_in_words(const TimelineEvent *event);
