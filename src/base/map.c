#include "base/map.h"

#include <stdalign.h>
#include <stdlib.h>

#define uthash_malloc(size) alloc_zeroed(1, size)
#include <uthash.h>

typedef struct MapEntry {
    UT_hash_handle hh;
    alignas(max_align_t) char value[]; /* and then the key */
} MapEntry;

static const MapEntry *entry_of(const void *value)
{
    return (const MapEntry *)((const char *)value - offsetof(MapEntry, value));
}

static void *value_of(MapEntry *entry)
{
    return entry ? entry->value : NULL;
}

void *map_find(const Map *map, const void *key, size_t key_size)
{
    MapEntry *entry;
    HASH_FIND(hh, map->entries, key, key_size, entry);
    return value_of(entry);
}

void *map_at(Map *map, const void *key, size_t key_size, size_t value_size)
{
    void *value = map_find(map, key, key_size);
    if (value)
        return value;
    size_t key_offset = (value_size / alignof(max_align_t) + 1) * alignof(max_align_t);
    MapEntry *entry = alloc_zeroed(1, sizeof *entry + key_offset + key_size + 1);
    char *own_key = memcpy(entry->value + key_offset, key, key_size);
    HASH_ADD_KEYPTR(hh, map->entries, own_key, key_size, entry);
    return entry->value;
}

const void *map_key(const void *value)
{
    return entry_of(value)->hh.key;
}

void map_remove(Map *map, void *value)
{
    MapEntry *entry = (MapEntry *)entry_of(value);
    HASH_DELETE(hh, map->entries, entry);
    free(entry);
}

size_t map_count(const Map *map)
{
    return HASH_COUNT(map->entries);
}

void *map_first(const Map *map)
{
    return value_of(map->entries);
}

void *map_next(const void *value)
{
    return value_of(entry_of(value)->hh.next);
}

void map_clear(Map *map)
{
    MapEntry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        MapEntry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}

MapValues map_greatest(const Map *map, double (*weight)(const void *value), size_t most)
{
    MapValues greatest = {0};
    FOR_EACH_IN_MAP(void, value, *map) {
        double own = weight(value);
        size_t place = greatest.count;
        LIST_ADD(greatest, value);
        for (; place > 0 && weight(greatest.items[place - 1]) < own; place--)
            greatest.items[place] = greatest.items[place - 1];
        greatest.items[place] = value;
        greatest.count -= greatest.count > most;
    }
    return greatest;
}
