#pragma once

#include "diagnose/fleet/network.h"

/* Its server's name, or "rank 2" when all are on one server. */
char *name_rank(const Network *network, int rank);
/* The figures of the pairs and of the all-reduce, as insights. */
void describe_network(const NetworkTests *tests, const Network *host, const Network *gpu,
                      Diagnosis *diagnosis);
