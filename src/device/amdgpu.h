/* An AMD card's facts, from the amdgpu driver's files. Other cards have none of them. */
#pragma once

#include "model/facts.h"

void amdgpu_describe(const char *bus_id, Facts *facts);
/* Clocks, power and temperature at this moment. */
void amdgpu_read_state(const char *bus_id, Facts *facts);
