/* Tells apart the figures that several saved reports have in common. */
#pragma once

#include "model/report.h"

/* Puts the newest figures first. An earlier taking of the same figure gets the param "run", from 2
 * upwards, so the one without it belongs with the facts, which are the newest too. */
void number_repeats(Report *report);
