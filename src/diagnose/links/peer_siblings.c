/* Each measured rate against those of like paths and like GPUs. */
#include "diagnose/links/peer_table.h"
#include "hardware/limits.h"

static bool same_model(const PeerGpu *a, const PeerGpu *b)
{
    return a->device->name == b->device->name || text_equal(a->device->name, b->device->name);
}

/* Pairs are alike if they are of the first GPU's model and have the same kind of path. */
static int likeness(const RateTable *table, size_t cell)
{
    if (!known(table->rates[cell]) || peer_is_staged(table, cell) ||
        !same_model(table->members, &table->members[cell / table->count]) ||
        !same_model(table->members, &table->members[cell % table->count]))
        return -1;
    GraphPath path = peer_path_at(table, cell);
    /* XGMI's stated rates do not tell one link from four. */
    if (path.class == PATH_XGMI)
        return -1;
    return path.class == PATH_NVLINK ? PATH_SYS + 2 + path.nvlinks
                                     : (int)path.class + path.crosses_sockets;
}

void peer_hold_against_like_paths(const RateTable *table)
{
    enum { LEAST_CELLS = 6 };
    size_t cells = table->count * table->count;
    AUTO_FREE int *kinds = alloc_zeroed(cells, sizeof *kinds);
    AUTO_FREE double *rates = alloc_zeroed(cells, sizeof *rates);
    AUTO_INDICES Indices present = {0};
    for (size_t cell = 0; cell < cells; cell++)
        if ((kinds[cell] = likeness(table, cell)) >= 0)
            indices_add_once(&present, kinds[cell]);
    FOR_EACH(kind, present) {
        size_t count = 0, close = 0;
        for (size_t cell = 0; cell < cells; cell++)
            if (kinds[cell] == kind)
                rates[count++] = table->rates[cell];
        double median = numbers_median(rates, count);
        for (size_t i = 0; i < count; i++)
            close += fabs(rates[i] - median) <= median * PEER_UNIFORM_SPREAD;
        if (count < LEAST_CELLS ||
            (kind == PATH_UNKNOWN && (double)close < (double)count * PEER_UNIFORM_SHARE))
            continue;
        for (size_t cell = 0; cell < cells; cell++)
            if (kinds[cell] == kind)
                peer_hold(table, cell, BASIS_SIBLINGS, median, PEER_SIBLING_SHARE);
    }
}

/* The median of the GPU's row and column, over paths that are not known. */
static double level_of(const RateTable *table, size_t slot, double *scratch)
{
    size_t found = 0, count = table->count;
    for (size_t peer = 0; peer < count; peer++) {
        size_t out = slot * count + peer, in = peer * count + slot;
        if ((!known(table->rates[out]) && !known(table->rates[in])) ||
            peer_path_at(table, out).class != PATH_UNKNOWN)
            continue;
        if (known(table->rates[out]))
            scratch[found++] = table->rates[out];
        if (known(table->rates[in]))
            scratch[found++] = table->rates[in];
    }
    return numbers_median(scratch, found);
}

/* With no topology, a GPU that trails its siblings may only lack the NVLink that joins them. */
static bool may_only_lack_nvlink(const PeerGpu *member, double best_rate, size_t siblings)
{
    if (!member->device->name)
        return siblings == 2 && best_rate > limit_pcie(3, 16);
    return member->may_lack_nvlink && !(best_rate <= member->pcie);
}

static void hold_row_and_column(const RateTable *table, size_t slot, double level, double usual,
                                size_t siblings)
{
    bool trails = level < usual * PEER_SIBLING_SHARE;
    if (trails && may_only_lack_nvlink(&table->members[slot], usual, siblings))
        return;
    for (size_t peer = 0; peer < table->count; peer++) {
        const size_t cells[] = {slot * table->count + peer, peer * table->count + slot};
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            if (trails && known(table->rates[cells[i]]))
                peer_hold(table, cells[i], BASIS_SIBLINGS, usual, PEER_SIBLING_SHARE);
            else if (table->rates[cells[i]] >= PEER_SOUND_RATE)
                peer_result_at(table, cells[i])->judged = true;
    }
}

/* A GPU is held against the median of its model, which one slow GPU among three does not move. */
void peer_hold_against_siblings(const RateTable *table)
{
    size_t count = table->count;
    AUTO_FREE double *levels = alloc_zeroed(count + 1, sizeof *levels);
    AUTO_FREE double *scratch = alloc_zeroed(2 * count + 1, sizeof *scratch);
    for (size_t slot = 0; slot < count; slot++)
        levels[slot] = level_of(table, slot, scratch);
    for (size_t first = 0; first < count; first++) {
        AUTO_INDICES Indices model = {0};
        for (size_t slot = first; slot < count && known(levels[first]); slot++)
            if (known(levels[slot]) && same_model(&table->members[first], &table->members[slot])) {
                scratch[model.count] = levels[slot];
                LIST_ADD(model, (int)slot);
            }
        double usual = numbers_median(scratch, model.count);
        FOR_EACH(slot, model) {
            if (model.count > 2)
                hold_row_and_column(table, (size_t)slot, levels[slot], usual, model.count - 1);
            levels[slot] = NAN; /* done with */
        }
    }
}
