/* The rules about links between GPUs. */
#pragma once

#include "diagnose/causes.h"
#include "diagnose/thresholds.h"
#include "hardware/cards.h"
#include "hardware/links/ring.h"
#include "model/sections/topology.h"

typedef struct {
    const Report *report;
    Diagnosis *diagnosis;
    const Graph *graph;
    bool live; /* gpuwhy read and measured this machine itself */
} Links;

/* The causes come before the two symptoms, which refer to them. */
void judge_nvlink_state(const Links *links);
void judge_nvlink_errors(const Links *links);
void judge_peer_access(const Links *links);
void judge_sockets(const Links *links);
void judge_acs(const Links *links);
void judge_uplinks(const Links *links);
void judge_peer_paths(const Links *links);
void judge_peer_latency(const Links *links);
void judge_collectives(const Links *links);
/* The sentence that leads `gpuwhy topo`. */
void links_answer(const Links *links);

/* The card, if it is a module whose board joins every GPU to every other by NVLink; else NULL. */
const Card *fully_linked_card(const Device *device);
/* Whether the report's devices include these two, as different cards. */
bool are_two_cards(const Links *links, int a, int b);
bool is_gpu_link(const Path *path);
void links_rule_out(const Links *links, CauseId cause, const Indices *gpus, const char *sentence);
/* A finding about these GPUs. */
Finding *links_find(const Links *links, CauseId cause, Severity severity, const Indices *gpus,
                    const char *summary);
/* Names the cause if a finding of it, at least this grave, covers one of the symptom's GPUs. */
bool links_attribute(const Links *links, Finding *symptom, CauseId cause, Severity least);
