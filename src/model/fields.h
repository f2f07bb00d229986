/* Turns a JSON object into a struct and back, by a table with one row for each field. A member that
 * is missing or has the wrong type leaves its field unknown, so a damaged report is safe to read.
 */
#pragma once

#include "model/members.h"

typedef enum {
    FIELD_END,
    FIELD_NUMBER,  /* double: NAN if unknown */
    FIELD_INT,     /* int: the row's fallback if unknown */
    FIELD_TEXT,    /* const char *: points into the JSON; NULL if unknown */
    FIELD_FLAG,    /* bool: the row's fallback if unknown */
    FIELD_STRINGS, /* Strings: copies of the texts in a list */
    FIELD_JSON,    /* const json_t *: the value as it is; NULL if missing */
    FIELD_OBJECT,  /* a struct, read by the row's own table */
    FIELD_LIST,    /* a LIST of items, each read by the row's own table */
} FieldKind;

typedef struct FieldRow {
    FieldKind kind;
    size_t offset;
    const char *name; /* of the member; NULL for the value itself, as in a list of texts */
    int fallback;
    bool optional; /* an int or a flag that is not written while it has the fallback */
    const struct FieldRow *rows;
    size_t item_size;
} FieldRow;

/* clang-format off */
/* The kind follows from the field's type. A table ends with {0}. */
#define FIELD_ROW(Struct, field, member, if_unknown, is_optional) \
    {.kind = _Generic(((Struct *)0)->field, double: FIELD_NUMBER, int: FIELD_INT, \
                      const char *: FIELD_TEXT, bool: FIELD_FLAG, Strings: FIELD_STRINGS, \
                      const json_t *: FIELD_JSON), \
     .offset = offsetof(Struct, field), .name = (member), .fallback = (if_unknown), \
     .optional = (is_optional)}
#define FIELD_OR(Struct, field, member, if_unknown) \
    FIELD_ROW(Struct, field, member, if_unknown, false)
#define OPTIONAL_FIELD(Struct, field, member, if_unknown) \
    FIELD_ROW(Struct, field, member, if_unknown, true)
#define FIELD(Struct, field, member) FIELD_OR(Struct, field, member, 0)
#define OBJECT_FIELD(Struct, field, member, table) \
    {.kind = FIELD_OBJECT, .offset = offsetof(Struct, field), .name = (member), .rows = (table)}
#define LIST_FIELD(Struct, field, member, table) \
    {.kind = FIELD_LIST, .offset = offsetof(Struct, field), .name = (member), .rows = (table), \
     .item_size = sizeof *((Struct *)0)->field.items}
/* clang-format on */

/* The tables for a LIST(const char *), and for a list of indices, in which -1 is unknown. */
extern const FieldRow text_item_fields[], index_item_fields[];

/* `object` may be NULL. Fields without a row are left as they are. */
void fields_read(const FieldRow *rows, const json_t *object, void *into);
/* The members in the order of the rows, without the unknown ones. */
json_t *fields_write(const FieldRow *rows, const void *from);
/* Frees the lists that fields_read made. */
void fields_clear(const FieldRow *rows, void *fields);
