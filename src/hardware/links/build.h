/* What the files that make a Graph share. */
#pragma once

#include "hardware/links/matrix.h"
#include "model/sections/topology.h"

/* Adds the node with its link to `parent`; `rate` may be NAN. */
int graph_add_node(Graph *graph, NodeKind kind, int parent, double rate);
void graph_place(Graph *graph, int device, int node);
/* Joins a GPU to another GPU, an NVSwitch or a CPU, adding to what already joins them. `count`
 * may be 0 and `rate` NAN. For use once the GPUs are placed and ordered. */
void graph_join(Graph *graph, LinkKind kind, int gpu_node, int other_node, int count, double rate);
int graph_fabric(Graph *graph);
/* NAN unless a link could have this rate. */
double rate_if_possible(double rate);

/* Each source first adds the tree, and then, once all GPUs have a place, the links between GPUs. */
void recorded_add_tree(Graph *graph, const Report *report, const RecordedGraph *recorded);
void recorded_add_links(Graph *graph, const Report *report, const RecordedGraph *recorded);
void matrix_add_tree(Graph *graph, const PathMatrix *matrix);
void matrix_add_links(Graph *graph, const PathMatrix *matrix);
void facts_add_links(Graph *graph, const Report *report);

/* Settles the rate of each PCIe link, and then what is usable of every link. */
void rates_settle(Graph *graph, const Report *report, const RecordedCpu *cpu);
