/* Where one GPU's time went: adds up kernels and copies from any number of streams and processes,
 * in any order, so that each moment counts once. Its memory is bounded. */
#pragma once

#include "source/program/tally.h"

typedef struct Ledger Ledger;

/* By clock_seconds(). */
typedef struct {
    double first_work, steady_from, steady_to;
    double late_events; /* came after their time had been added up, and so count only in part */
} Phases;

Ledger *ledger_new(const KernelNames *names);
void ledger_free(Ledger *ledger);
/* Takes a kernel or a copy. */
void ledger_add(Ledger *ledger, const TraceEvent *event);
/* Sets the USE_* facts that come from the trace. Needs at least one event. */
Phases ledger_record(Ledger *ledger, Facts *use);
