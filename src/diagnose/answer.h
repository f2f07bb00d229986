#pragma once

#include "model/report.h"

/* The sentence that leads the output, for a diagnosis that is sorted and has its verdict. */
char *answer_compose(const Report *report, const Diagnosis *diagnosis);
