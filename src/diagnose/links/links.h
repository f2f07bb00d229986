/* What the rules about links, and the traffic on them, share. */
#pragma once

#include "diagnose/rule.h"
#include "diagnose/thresholds.h"
#include "hardware/cards.h"
#include "hardware/links/ring.h"
#include "model/relay.h"
#include "model/sections/topology.h"

/* A paste may show one GPU, or none, of a machine that has several. */
bool may_have_links(const RuleContext *context);
/* The card, if it is a module whose board joins every GPU to every other by NVLink; else NULL. */
const Card *fully_linked_card(const Device *device);
/* NVLink or XGMI. */
bool is_gpu_link(const GraphPath *path);
void links_rule_out(const RuleContext *context, CauseId cause, const Indices *gpus,
                    const char *sentence);
/* diagnosis_find for these GPUs. */
#define links_find(context, cause, severity, gpus, ...) \
    finding_cover(diagnosis_find((context)->diagnosis, cause, severity, NO_DEVICE, __VA_ARGS__), \
                  gpus)
/* Names the cause if a finding of it, at least this grave, covers one of the symptom's GPUs. */
bool links_attribute(const RuleContext *context, Finding *symptom, CauseId cause, Severity least);

/* Whether it took several GPUs at once to measure it. */
bool is_of_several_gpus(const Measurement *measurement);
/* Whether the figure is of one card with itself, as under --devices 0,0. */
bool on_one_card(const Report *report, const Indices *devices);
/* The first measurement with this id and this value of a param, or NULL. */
const Measurement *measurement_with(const Report *report, FigureId id, const char *param,
                                    const char *value);
/* An insight about traffic between these GPUs. The first one leads a study of that traffic. */
Insight *insight_about(const RuleContext *context, const char *topic, const Indices *devices);
/* A link-contention finding, tied to whatever earlier rules found on these GPUs' links. */
Finding *find_contention(const RuleContext *context, Severity severity, const Indices *devices,
                         const char *summary);
