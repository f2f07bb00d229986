/* What the together probe and its rule must agree on. */
#pragma once

/* A GPU whose host copy is below this share of its fastest sibling's is tried through a relay. */
#define RELAY_TRIED_BELOW 0.85
