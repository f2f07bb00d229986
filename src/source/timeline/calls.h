#pragma once

#include "source/timeline/events.h"

/* What a function of CUDA's or HIP's runtime or driver does, by its name. */
CallKind call_kind(const char *name);
