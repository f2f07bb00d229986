/* qsort takes as much memory again as what it sorts, so blocks are sorted apart and then merged. */
#include "source/tracefile/kineto/records.h"

#include <stdlib.h>

#define BLOCK_RECORDS 500000

_Static_assert(sizeof(Record) == 32, "the limit on events rests on this size");

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_records(const void *left, const void *right)
{
    const Record *a = left, *b = right;
    return ORDER(a->start, b->start)
               ?: ORDER(b->end, a->end) ?: ORDER(a->role, b->role) ?: ORDER(a->size, b->size);
}

void records_add(Records *records, Record record)
{
    if (records->count++ % BLOCK_RECORDS == 0)
        LIST_ADD(records->blocks,
                 (RecordBlock){.records = alloc_resize(NULL, BLOCK_RECORDS, sizeof record)});
    RecordBlock *block = &records->blocks.items[records->blocks.count - 1];
    block->records[block->count++] = record;
}

void records_sort(Records *records)
{
    FOR_EACH(block, records->blocks)
        qsort(block.records, block.count, sizeof(Record), compare_records);
}

bool records_take(Records *records, Record *record)
{
    RecordBlock *blocks = records->blocks.items, *first = blocks;
    if (records->blocks.count == 0)
        return false;
    for (RecordBlock *block = blocks + 1; block < blocks + records->blocks.count; block++)
        if (compare_records(&block->records[block->next], &first->records[first->next]) < 0)
            first = block;
    *record = first->records[first->next++];
    if (first->next == first->count) {
        free(first->records);
        *first = blocks[--records->blocks.count];
    }
    return true;
}

void records_clear(Records *records)
{
    FOR_EACH(block, records->blocks)
        free(block.records);
    free(records->blocks.items);
    *records = (Records){0};
}
