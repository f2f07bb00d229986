/* One product through cuBLAS or cuSPARSE. A failure becomes the Gpu's trouble. */
#pragma once

#include "device/linalg_api.h"
#include "source/probe/studies/products.h"

typedef struct {
    Cublas blas;
    Cusparse sparse;
} Libraries;

typedef struct {
    Buffer matrix, right, result;
    Buffer row_starts, entry_columns; /* the matrix buffer holds the sparse one's values too */
} Operands;

typedef struct {
    const Libraries *libraries;
    const Operands *operands;
    Product product;
    struct cusparseSpMatDescr *csr;
    struct cusparseDnVecDescr *right_vector, *result_vector;
    struct cusparseDnMatDescr *right_matrix, *result_matrix;
    Buffer scratch;
} Multiplication;

/* A library that cannot be used keeps a NULL handle, and an incident says how to get it. */
Libraries libraries_start(ProbeRun *run);
void libraries_end(Gpu *gpu, const Libraries *libraries);

/* For every product of this many rows and up to this many columns. */
Operands operands_make(ProbeRun *run, size_t rows, size_t columns);

Multiplication multiplication_prepare(Gpu *gpu, const Libraries *libraries,
                                      const Operands *operands, Product product);
void multiplication_queue(Gpu *gpu, const Multiplication *multiplication);
/* As the library numbers it, or NAN. */
double multiplication_library_version(const Multiplication *multiplication);
void multiplication_end(Gpu *gpu, const Multiplication *multiplication);
