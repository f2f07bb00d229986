/* What the kernel says of one thread, read often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid, tid;
    int descriptor; /* -1 if the file is opened for each reading */
} Task;

typedef struct {
    char state;     /* the letter of /proc/PID/stat; 0 if the thread has gone */
    uint64_t image; /* changes when the process runs another program */
} TaskStatus;

Task task_open(pid_t pid, pid_t tid);
TaskStatus task_status(const Task *task);
void task_close(Task *task);
