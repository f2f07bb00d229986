/* Joins each row of catalog/probes.def to its code. */
#include "source/probe/probe.h"

#define PROBE_ROW(id, name, ...) extern const ProbeCode name##_probe;
#include "model/catalog/probes.def"
#undef PROBE_ROW

const ProbeCode *const probe_code[PROBE_COUNT] = {
#define PROBE_ROW(id, name, ...) [id] = &name##_probe,
#include "model/catalog/probes.def"
};
