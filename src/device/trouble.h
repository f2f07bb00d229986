#pragma once

#include "base/error.h"
#include "model/report.h"

/* An error on its way to becoming an incident in the report. Zeroed, it holds none. */
typedef struct {
    IncidentKind kind;
    Error error;
    char advice[512];
} Trouble;

/* Keeps the first trouble, and returns false. `advice` may be NULL. */
bool trouble_set(Trouble *trouble, IncidentKind kind, const char *advice, const char *format, ...)
    PRINTF_LIKE(4);
void trouble_record(const Trouble *trouble, Report *report, int device, const char *step);

static inline bool troubled(const Trouble *trouble)
{
    return failed(&trouble->error);
}
