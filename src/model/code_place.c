#include "model/code_place.h"

const FieldRow code_place_fields[] = {
    FIELD(CodePlace, file, "file"),         FIELD(CodePlace, line, "line"),
    FIELD(CodePlace, function, "function"), FIELD(CodePlace, source, "source"),
    FIELD(CodePlace, share, "share"),       {0},
};
