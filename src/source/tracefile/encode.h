/* Turns a timeline's events into the text of gpuwhy's own trace. */
#pragma once

#include "base/error.h"
#include "model/report.h"
#include "source/timeline/events.h"

typedef struct Encoder Encoder;

/* It adds to `out`, which the caller may empty between calls. */
Encoder *encoder_new(Text *out, bool anonymize);
void encoder_free(Encoder *encoder);
/* In the timeline's order, and before any operation on it. */
void encode_gpu(Encoder *encoder, const char *key, const char *name);
void encode_event(Encoder *encoder, const TimelineEvent *event);
bool encode_end(Encoder *encoder, int64_t started, const Report *report, Error *error);
