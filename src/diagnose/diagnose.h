/* Judging: a pure function of the report. */
#pragma once

#include "model/report.h"

/* Replaces the report's diagnosis, and the limit of each measurement. */
void diagnose(Report *report);
