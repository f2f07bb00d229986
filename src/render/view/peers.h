/* Traffic between GPUs. */
#pragma once

#include "render/view/chart.h"
#include "render/view/table.h"

/* Of a matrix's cells; NAN if none is known. */
typedef struct {
    double lowest, highest;
} CellRange;
CellRange cell_range(const double *cells, size_t side);

/* Whether it is a matrix of rates or times, and has any. */
bool peers_has_figures(const Measurement *matrix);
/* "read by kernel, both ways". The caller frees it. */
char *peers_label(const Measurement *matrix);
/* One row for each variant, over all pairs and over all runs of a pasted tool. */
Table peers_ranges(const Report *report);
Table peers_matrix(const Measurement *matrix);
Table peers_contention(const Report *report);
Table peers_host_copies(const Report *report);
Charts peers_all_reduce_charts(const Report *report);
