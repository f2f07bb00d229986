/* A job's steps, in sentences. The caller frees each text. */
#pragma once

#include "model/sections/program.h"
#include "render/view/table.h"

typedef struct {
    const char *label;
    char *text;
} JobLine;

/* What is known of the steps, the kernels' kinds and the card's activity; none for another GPU. */
typedef LIST(JobLine) JobLines;
JobLines job_lines(const ProgramRun *run, const GpuUse *use);
void job_lines_clear(JobLines *lines);
#define AUTO_JOB_LINES __attribute__((cleanup(job_lines_clear)))

/* The lines at which the GPU stood idle. */
Table job_idle_lines(const ProgramRun *run);
/* "train.py:15  loss.item()", with its share if it is one of several. */
char *place_in_words(const CodePlace *place, bool with_share);
/* What a fix would save; NULL if that is not known. */
char *gain_in_words(const Finding *finding);
