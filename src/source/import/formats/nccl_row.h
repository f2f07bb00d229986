/* A row of nccl-tests' table. The columns have changed, so it is read by its shape: sizes, type,
 * perhaps an operation and a root, then time, algbw, busbw and errors, once or twice. */
#pragma once

#include "source/import/scan.h"

typedef struct {
    double bytes, elements;
    Word type, operation;
    int root;
    double algorithm_rate, bus_rate, wrong;
} NcclRow;

/* The rates are the better of out-of-place and in-place. */
bool nccl_read_row(const char *line, NcclRow *row);
/* NAN for a word that is not a data type. */
double nccl_element_bytes(const char *type);
