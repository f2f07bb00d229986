#include "hardware/links/matrix.h"

#include "hardware/cards.h"
#include "model/sections/topology.h"

#include <limits.h>
#include <stdlib.h>

#define MAX_NICS 256
/* The most NVLinks on a GPU up to Blackwell. Later ones have more, but only with switches. */
#define MAX_DIRECT_NVLINKS 18

static MatrixCell cell_named(const char *name)
{
    static const struct {
        const char *name;
        PathClass class;
    } classes[] = {{"PIX", PATH_PIX},   {"PXB", PATH_PXB}, {"PHB", PATH_PHB},
                   {"NODE", PATH_NODE}, {"SYS", PATH_SYS}, {"SOC", PATH_SYS}};
    int nvlinks;
    if (text_starts_with(name, "NV") && text_to_int(name + 2, 1, UCHAR_MAX, &nvlinks))
        return (MatrixCell){PATH_NVLINK, (unsigned char)nvlinks, false};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (text_equal(classes[i].name, name))
            return (MatrixCell){(unsigned char)classes[i].class, 0, false};
    return (MatrixCell){PATH_UNKNOWN, 0, false};
}

static MatrixCell cell_in(const RecordedRow *rows, size_t count, size_t row, size_t column)
{
    bool recorded = row < count && column < rows[row].classes.count;
    return cell_named(recorded ? rows[row].classes.items[column] : NULL);
}

static size_t column_count(const PathMatrix *matrix)
{
    return matrix->gpus.count + matrix->nics.count;
}

/* Fills `gpus`, and returns where each stands in the recorded matrix. */
static Indices read_gpus(PathMatrix *matrix, const Report *report, const Indices *devices)
{
    Indices positions = {0};
    AUTO_INDICES Indices seen = {0};
    for (size_t i = 0; i < devices->count && i < REPORT_MAX_DEVICES; i++) {
        const Device *device = report_device(report, devices->items[i]);
        if (!device || indices_contain(&seen, device->index))
            continue;
        LIST_ADD(seen, device->index);
        LIST_ADD(positions, (int)i);
        LIST_ADD(matrix->gpus, device);
    }
    return positions;
}

static bool row_exceeds_direct_links(const PathMatrix *matrix, size_t row)
{
    int total = 0, peers = 0;
    for (size_t column = 0; column < matrix->gpus.count; column++) {
        total += matrix_cell(matrix, row, column).nvlinks;
        peers += matrix_cell(matrix, row, column).nvlinks > 0;
    }
    const Card *card = card_named(matrix->gpus.items[row]->name);
    bool on_board = card && card->form == FORM_SXM && card->nvlinks > 0;
    return peers > 1 && total > (on_board ? card->nvlinks : MAX_DIRECT_NVLINKS);
}

/* Either end can tell: a GPU that has lost most of its links no longer exceeds the count itself. */
static void mark_switches(PathMatrix *matrix)
{
    size_t columns = column_count(matrix);
    for (size_t row = 0; row < matrix->gpus.count; row++) {
        bool switched = row_exceeds_direct_links(matrix, row);
        for (size_t peer = 0; switched && peer < matrix->gpus.count; peer++) {
            MatrixCell *out = &matrix->cells[row * columns + peer];
            MatrixCell *in = &matrix->cells[peer * columns + row];
            out->to_switches = out->nvlinks > 0;
            in->to_switches = in->nvlinks > 0;
        }
    }
}

PathMatrix matrix_read(const Report *report)
{
    AUTO_TOPOLOGY RecordedTopology topology = topology_of(report);
    const RecordedMatrix *recorded = &topology.matrix;
    PathMatrix matrix = {0};
    AUTO_INDICES Indices at = read_gpus(&matrix, report, &recorded->devices);
    for (size_t i = 0; i < recorded->nics.count && i < MAX_NICS; i++)
        LIST_ADD(matrix.nics, recorded->nics.items[i].name);

    matrix.cells = alloc_zeroed(at.count * column_count(&matrix) + 1, sizeof *matrix.cells);
    MatrixCell *cell = matrix.cells;
    FOR_EACH(row, at) {
        FOR_EACH(column, at) {
            /* A paste that was cut short may hold only one of the two mirrored cells. */
            *cell =
                cell_in(recorded->rows.items, recorded->rows.count, (size_t)row, (size_t)column);
            if (cell->class == PATH_UNKNOWN)
                *cell = cell_in(recorded->rows.items, recorded->rows.count, (size_t)column,
                                (size_t)row);
            if (row == column)
                *cell = (MatrixCell){PATH_SAME_CARD, 0, false};
            cell++;
        }
        for (size_t nic = 0; nic < matrix.nics.count; nic++)
            *cell++ = cell_in(recorded->nics.items, recorded->nics.count, nic, (size_t)row);
    }
    mark_switches(&matrix);
    return matrix;
}

MatrixCell matrix_cell(const PathMatrix *matrix, size_t row, size_t column)
{
    return matrix->cells[row * column_count(matrix) + column];
}

void matrix_clear(PathMatrix *matrix)
{
    free(matrix->gpus.items);
    free(matrix->nics.items);
    free(matrix->cells);
    *matrix = (PathMatrix){0};
}
