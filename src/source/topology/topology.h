/* The sources of the "topology" section: this machine, and hwloc's exports. */
#pragma once

#include "model/sections/topology.h"
#include "worker/session.h"

/* Records this machine's tree and links. */
void topology_survey(Session *session);

/* Whether the bytes are meant as an hwloc XML export, intact or not. */
bool topology_recognize_export(const char *bytes, size_t length);
/* A report with the export's GPUs and graph, or NULL and the reason. */
Report *topology_load_export(const char *name, const char *bytes, size_t length, Error *error);
