#include "source/probe/group/groups.h"

const GroupProbe *const group_probes[] = {
    &peer_probe, &contention_probe, &ring_probe, &together_probe, NULL,
};
