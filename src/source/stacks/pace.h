/* Keeps the calling thread within a share of the CPU, by stretching the time between samples. */
#pragma once

#include <stdint.h>

typedef struct {
    double budget;   /* in CPUs */
    double slowdown; /* 1 while the budget is kept at full rate */
    int64_t since, cpu_time;
    unsigned seed;
} Pace;

Pace pace_start(void);
/* Call it often; it weighs the CPU time used every so often. */
void pace_update(Pace *pace, int64_t now);
int64_t pace_stretch(const Pace *pace, int64_t interval);
/* Between half and one and a half times the interval, so as not to fall in with a job's period. */
int64_t pace_jitter(Pace *pace, int64_t interval);
