/* A symptom and its cause are one problem. */
#pragma once

#include "model/diagnosis.h"

typedef struct {
    const Finding *lead;
    LIST(const Finding *) effects; /* the findings that it causes */
} Problem;

typedef LIST(Problem) Problems;

/* Every finding but those about other hosts, each once, in the order of the diagnosis. */
Problems problems_of(const Diagnosis *diagnosis);
/* Adds those about other hosts. */
void problems_add_fleet(Problems *problems, const Diagnosis *diagnosis);
void problems_clear(Problems *problems);
#define AUTO_PROBLEMS __attribute__((cleanup(problems_clear)))
