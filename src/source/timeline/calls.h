#pragma once

#include "source/timeline/events.h"
