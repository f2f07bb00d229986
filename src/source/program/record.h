#pragma once

#include "source/program/watch.h"

/* Puts what a stopped watch saw into a report that holds the machine's survey, and takes out the
 * GPUs that the program did not use. */
void watch_record(Watch *watch, const ChildProgram *program, char *const *arguments,
                  Report *report);
