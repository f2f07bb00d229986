/* The parts of peer_family. */
#pragma once

#include "diagnose/thresholds.h"
#include "hardware/links/graph.h"
#include "model/peer_names.h"

typedef struct {
    const Report *report;
    const Graph *graph;
    Diagnosis *diagnosis;
} PeerCase;

void judge_two_way_pairs(const PeerCase *c);
void judge_contention(const PeerCase *c);
void explain_rings(const PeerCase *c);
void explain_host_copies(const PeerCase *c);

/* Whether the figure is of one card with itself, as under --devices 0,0. */
bool on_one_card(const Report *report, const Indices *devices);
/* The first measurement with this id and this value of a param, or NULL. */
const Measurement *measurement_with(const Report *report, FigureId id, const char *param,
                                    const char *value);
Insight *insight_about(const PeerCase *c, const char *topic, const Indices *devices);
/* A link-contention finding, tied to whatever earlier rules found on these GPUs' links. */
Finding *find_contention(const PeerCase *c, Severity severity, const Indices *devices,
                         const char *summary);
