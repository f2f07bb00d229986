#pragma once

#include "model/sections/fleet.h"

/* Names each server by its host or else its file, and numbers those that share a name. */
void label_servers(Fleet *fleet);
