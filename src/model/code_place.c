#include "model/code_place.h"

#include <string.h>

const FieldRow code_place_fields[] = {
    FIELD(CodePlace, file, "file"),         OPTIONAL_FIELD(CodePlace, line, "line", 0),
    FIELD(CodePlace, function, "function"), FIELD(CodePlace, source, "source"),
    FIELD(CodePlace, share, "share"),       {0},
};

char *code_place_name(const CodePlace *place)
{
    const char *file = place->file ? basename(place->file) : "";
    AUTO_FREE char *name = place->line > 0
                               ? text_format("%s:%d", file, place->line)
                               : text_format("%s in %s", place->function ?: "code", file);
    return text_printable(name);
}
