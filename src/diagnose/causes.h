/* The causes that gpuwhy can name, grouped by the rules that judge them. */
#pragma once

#include "model/report.h"

typedef struct {
    /* Adds to the diagnosis; it may read what earlier families concluded. It adds nothing for a
     * report that has no bearing on its causes. */
    void (*judge)(const Report *report, Diagnosis *diagnosis);
} Family;

extern const Family card_family, host_family, link_family, peer_family, symptom_family,
    study_family, tune_family, program_family, fleet_family, paste_family;

/* In the order in which they judge; ends with NULL. */
extern const Family *const families[];
