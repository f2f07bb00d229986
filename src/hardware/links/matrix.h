/* A pasted `nvidia-smi topo -m`, decoded. */
#pragma once

#include "hardware/links/graph.h"

typedef struct {
    unsigned char class; /* a PathClass */
    unsigned char nvlinks;
    bool to_switches; /* the NVLinks end in switches, so a row counts the same ones many times */
} MatrixCell;

typedef struct {
    LIST(const Device *) gpus; /* the rows that are devices of the report */
    LIST(const char *) nics;
    MatrixCell *cells;
} PathMatrix;

/* The texts stay the report's. */
PathMatrix matrix_read(const Report *report);
/* A row is a GPU; the columns are the GPUs and then the NICs. */
MatrixCell matrix_cell(const PathMatrix *matrix, size_t row, size_t column);
void matrix_clear(PathMatrix *matrix);
#define AUTO_MATRIX __attribute__((cleanup(matrix_clear)))
