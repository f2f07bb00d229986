/* A hash table whose keys are bytes. It owns its keys and values, and neither ever moves. */
#pragma once

#include "base/alloc.h"

/* Zeroed, it is empty. */
typedef struct {
    struct MapEntry *entries;
} Map;

/* NULL if the key is not there. A struct that serves as a key must have no padding. */
void *map_find(const Map *map, const void *key, size_t key_size);
/* The key's value, which is `value_size` zeroed bytes if the key is new. */
__attribute__((returns_nonnull)) void *map_at(Map *map, const void *key, size_t key_size,
                                              size_t value_size);
/* The table's own copy of a value's key, followed by a zero byte. */
const void *map_key(const void *value);
void map_remove(Map *map, void *value);
size_t map_count(const Map *map);
/* Values in the order in which they were added; NULL after the last. */
void *map_first(const Map *map);
void *map_next(const void *value);
typedef LIST(void *) MapValues;
/* At most `most` values, the heaviest first, and equals in the order in which they were added. */
MapValues map_greatest(const Map *map, double (*weight)(const void *value), size_t most);
void map_clear(Map *map);
#define AUTO_MAP __attribute__((cleanup(map_clear)))

/* NOLINTBEGIN(bugprone-macro-parentheses): `value` is being declared */
#define FOR_EACH_IN_MAP(Type, value, map) \
    for (Type *value = map_first(&(map)); value; value = map_next(value))
/* NOLINTEND(bugprone-macro-parentheses) */
