#pragma once

#include "model/report.h"

/* The one command whose output would settle most of what the sources leave open; NULL if they
 * leave nothing. */
char *paste_next_step(const Report *report, const Diagnosis *diagnosis);
