#include "source/probe/studies/multiply.h"

#include <stdlib.h>

static const float one = 1, zero = 0;

static void check(Gpu *gpu, unsigned status, const char *library)
{
    if (status != 0)
        trouble_set(&gpu->trouble, INCIDENT_UNAVAILABLE,
                    "Check that this version of the library supports the card and the driver.",
                    "%s failed with status %u.", library, status);
}

static void *address_of(Buffer buffer)
{
    return (void *)(uintptr_t)buffer.handle;
}

static void record_absence(ProbeRun *run, const char *step, const char *library, const char *wheel,
                           const Error *why)
{
    Incident *incident = report_incident(run->report, INCIDENT_UNAVAILABLE, run->device, step,
                                         "%s cannot be used: %s.", library, why->message);
    incident->advice = text_format("Install it with `pip install %s` (no root needed), activate an "
                                   "environment that has PyTorch, or point CUDA_HOME at a toolkit.",
                                   wheel);
}

Libraries libraries_start(ProbeRun *run)
{
    Gpu *gpu = run->gpu;
    Libraries libraries = {0};
    Error no_blas = {0}, no_sparse = {0};
    void *stream = gpu_library_stream(gpu, LANE_MAIN);
    if (cublas_start(&libraries.blas, gpu->facts, &no_blas))
        check(gpu, libraries.blas.set_stream(libraries.blas.handle, stream), "cuBLAS");
    else
        record_absence(run, figure_catalog[FIGURE_LINALG_GEMM].id, "cuBLAS", "nvidia-cublas-cu12",
                       &no_blas);
    if (cusparse_start(&libraries.sparse, &no_sparse))
        check(gpu, libraries.sparse.set_stream(libraries.sparse.handle, stream), "cuSPARSE");
    else
        record_absence(run, figure_catalog[FIGURE_LINALG_SPMM].id, "cuSPARSE",
                       "nvidia-cusparse-cu12", &no_sparse);
    return libraries;
}

void libraries_end(Gpu *gpu, const Libraries *libraries)
{
    if (libraries->blas.handle)
        check(gpu, libraries->blas.destroy(libraries->blas.handle), "cuBLAS");
    if (libraries->sparse.handle)
        check(gpu, libraries->sparse.destroy(libraries->sparse.handle), "cuSPARSE");
}

static Buffer buffer_with(Gpu *gpu, const int32_t *values, size_t count)
{
    Buffer buffer = gpu_allocate(gpu, count * sizeof *values);
    gpu_write(gpu, buffer, 0, values, count * sizeof *values);
    return buffer;
}

Operands operands_make(ProbeRun *run, size_t rows, size_t columns)
{
    Product sparse = {rows, columns, true};
    size_t entries = product_row_entries(&sparse);
    AUTO_FREE int32_t *starts = alloc_zeroed(rows + 1, sizeof *starts);
    AUTO_FREE int32_t *entry_columns = alloc_zeroed(rows * entries, sizeof *entry_columns);
    for (size_t row = 0; row < rows; row++) {
        starts[row + 1] = (int32_t)((row + 1) * entries);
        for (size_t entry = 0; entry < entries; entry++)
            entry_columns[row * entries + entry] = (int32_t)product_column(&sparse, row, entry);
    }
    return (Operands){
        .matrix = data_buffer(run, rows * rows * sizeof(float), SALT_MATRIX),
        .right = data_buffer(run, rows * columns * sizeof(float), SALT_RIGHT),
        .result = gpu_allocate(run->gpu, rows * columns * sizeof(float)),
        .row_starts = buffer_with(run->gpu, starts, rows + 1),
        .entry_columns = buffer_with(run->gpu, entry_columns, rows * entries),
    };
}

#define SPMV_ARGUMENTS(m) \
    (m)->libraries->sparse.handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (m)->csr, \
        (m)->right_vector, &zero, (m)->result_vector, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT
#define SPMM_ARGUMENTS(m) \
    (m)->libraries->sparse.handle, CUSPARSE_OPERATION_NON_TRANSPOSE, \
        CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (m)->csr, (m)->right_matrix, &zero, \
        (m)->result_matrix, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT

/* Stops at the first status that is not success, and returns it. */
static unsigned describe_sparse(Multiplication *m, size_t *scratch_bytes)
{
    const Cusparse *api = &m->libraries->sparse;
    const Operands *operands = m->operands;
    int64_t rows = (int64_t)m->product.rows, columns = (int64_t)m->product.columns;
    void *right = address_of(operands->right), *result = address_of(operands->result);
    unsigned status =
        api->describe_csr(&m->csr, rows, rows, rows * (int64_t)product_row_entries(&m->product),
                          address_of(operands->row_starts), address_of(operands->entry_columns),
                          address_of(operands->matrix), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    if (!status)
        status = api->describe_vector(&m->right_vector, rows, right, CUDA_R_32F);
    if (!status)
        status = api->describe_vector(&m->result_vector, rows, result, CUDA_R_32F);
    if (!status)
        status = api->describe_matrix(&m->right_matrix, rows, columns, columns, right, CUDA_R_32F,
                                      CUSPARSE_ORDER_ROW);
    if (!status)
        status = api->describe_matrix(&m->result_matrix, rows, columns, columns, result, CUDA_R_32F,
                                      CUSPARSE_ORDER_ROW);
    if (status)
        return status;
    return columns == 1 ? api->spmv_scratch(SPMV_ARGUMENTS(m), scratch_bytes)
                        : api->spmm_scratch(SPMM_ARGUMENTS(m), scratch_bytes);
}

Multiplication multiplication_prepare(Gpu *gpu, const Libraries *libraries,
                                      const Operands *operands, Product product)
{
    Multiplication multiplication = {libraries, operands, .product = product};
    size_t scratch_bytes = 0;
    if (product.sparse && gpu_ok(gpu))
        check(gpu, describe_sparse(&multiplication, &scratch_bytes), "cuSPARSE");
    if (scratch_bytes)
        multiplication.scratch = gpu_allocate(gpu, scratch_bytes);
    return multiplication;
}

/* cuBLAS is column-major, so it sees every operand transposed. */
static unsigned queue_dense(const Multiplication *m)
{
    const Cublas *api = &m->libraries->blas;
    int rows = (int)m->product.rows, columns = (int)m->product.columns;
    const float *matrix = address_of(m->operands->matrix), *right = address_of(m->operands->right);
    float *result = address_of(m->operands->result);
    if (columns == 1)
        return api->gemv(api->handle, CUBLAS_OP_T, rows, rows, &one, matrix, rows, right, 1, &zero,
                         result, 1);
    return api->gemm(api->handle, CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, rows, &one, right,
                     columns, matrix, rows, &zero, result, columns);
}

void multiplication_queue(Gpu *gpu, const Multiplication *multiplication)
{
    const Cusparse *api = &multiplication->libraries->sparse;
    void *scratch = address_of(multiplication->scratch);
    if (!gpu_ok(gpu))
        return;
    if (!multiplication->product.sparse)
        check(gpu, queue_dense(multiplication), "cuBLAS");
    else if (multiplication->product.columns == 1)
        check(gpu, api->spmv(SPMV_ARGUMENTS(multiplication), scratch), "cuSPARSE");
    else
        check(gpu, api->spmm(SPMM_ARGUMENTS(multiplication), scratch), "cuSPARSE");
}

double multiplication_library_version(const Multiplication *multiplication)
{
    const Libraries *libraries = multiplication->libraries;
    int version = 0;
    unsigned status = multiplication->product.sparse
                          ? libraries->sparse.version(libraries->sparse.handle, &version)
                          : libraries->blas.version(libraries->blas.handle, &version);
    return status == 0 ? version : NAN;
}

void multiplication_end(Gpu *gpu, const Multiplication *multiplication)
{
    const Cusparse *api = &multiplication->libraries->sparse;
    const struct cusparseDnVecDescr *vectors[] = {multiplication->right_vector,
                                                  multiplication->result_vector};
    const struct cusparseDnMatDescr *matrices[] = {multiplication->right_matrix,
                                                   multiplication->result_matrix};
    gpu_wait(gpu);
    if (multiplication->csr)
        check(gpu, api->forget_csr(multiplication->csr), "cuSPARSE");
    for (size_t i = 0; i < 2; i++) {
        if (vectors[i])
            check(gpu, api->forget_vector(vectors[i]), "cuSPARSE");
        if (matrices[i])
            check(gpu, api->forget_matrix(matrices[i]), "cuSPARSE");
    }
    if (multiplication->scratch.bytes)
        gpu_release(gpu, multiplication->scratch);
}
