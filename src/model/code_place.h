/* A line of the job's own code. All its texts are the user's. */
#pragma once

#include "model/fields.h"

typedef struct {
    const char *file, *function;
    const char *source; /* the line's text, if its file could be read */
    int line;           /* 0 if unknown */
    double share;       /* of whatever it is listed for, 0 to 1 */
} CodePlace;

/* The largest share first. */
typedef LIST(CodePlace) CodePlaces;
extern const FieldRow code_place_fields[];

/* "train.py:15", or "step in train.py" where the line is not known. */
char *code_place_name(const CodePlace *place);
