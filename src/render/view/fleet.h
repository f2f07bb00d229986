/* The tables of a comparison, from the insights of model/sections/comparison.h. */
#pragma once

#include "render/view/chart.h"
#include "render/view/table.h"

typedef LIST(const json_t *) DetailRows;

/* Whether a distribution is over pairs of ranks, and not over GPUs. */
bool distribution_is_of_network(const json_t *distribution);
bool distribution_has_slow(const json_t *distribution);
Table fleet_distributions(const char *title, const DetailRows *distributions);
Chart fleet_histogram(const json_t *distribution);

/* `in_short` keeps it to one screen. `notes` gets the sentences that go beneath it. */
Table fleet_models(const json_t *details, bool in_short, Strings *notes);

bool change_is(const json_t *change, const char *outcome);
Table fleet_changes(const DetailRows *changes);
