/* gpuwhy's own figures, worked out from those that nvbandwidth gives in another form. */
#pragma once

#include "model/report.h"

/* Adds those that the report lacks. It works on a whole report, so a saved one gains them too. */
void add_equivalent_figures(Report *report);
