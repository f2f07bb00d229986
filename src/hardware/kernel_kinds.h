/* What a kernel does, by its name. The words are those of model/sections/job.h. */
#pragma once

#include "model/sections/job.h"

typedef struct {
    const char *class; /* CLASS_OTHER if the table does not know it */
    const char *type;  /* of its numbers, or NULL */
    const char *trait; /* or NULL */
    bool trains;       /* it belongs to a backward pass or an optimizer */
} KernelKind;

KernelKind kernel_kind(const char *name);
