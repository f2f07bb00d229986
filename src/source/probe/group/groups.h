#pragma once

#include "source/probe/group.h"

extern const GroupProbe peer_probe, contention_probe, ring_probe, together_probe;
