/* The tables that give the line of each of a code object's instructions. */
#pragma once

#include "base/alloc.h"

#include <stdint.h>

typedef struct {
    int32_t start; /* in bytes of instructions; the run lasts until the next starts */
    int32_t line;
} LineRun;

typedef LIST(LineRun) LineRuns;

/* Takes any bytes, up to a few MiB. An instruction without a line gets that of the one before. */
LineRuns python_lines_decode(int minor, int32_t first_line, const uint8_t *table, size_t size);
/* 0 if there are no runs. */
int32_t python_line_at(const LineRuns *runs, int64_t offset);
