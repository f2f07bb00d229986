#include "source/stacks/task.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The usual limit for a whole process is 1,024. */
#define MOST_KEPT_OPEN 256
/* Counted from the state: where the code starts and ends, and where the stack starts. */
#define FIRST_IMAGE_FIELD 23
#define IMAGE_FIELDS 3

static atomic_int kept_open;

static int open_stat(const Task *task)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", task->pid, task->tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

Task task_open(pid_t pid, pid_t tid)
{
    Task task = {pid, tid, -1};
    if (kept_open < MOST_KEPT_OPEN)
        task.descriptor = open_stat(&task);
    kept_open += task.descriptor >= 0;
    return task;
}

TaskStatus task_status(const Task *task)
{
    char text[1024];
    int descriptor = task->descriptor >= 0 ? task->descriptor : open_stat(task);
    if (descriptor < 0)
        return (TaskStatus){0};
    ssize_t length = pread(descriptor, text, sizeof text - 1, 0);
    if (descriptor != task->descriptor)
        close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    /* The name before the state may hold spaces and brackets. */
    char *field = strrchr(text, ')');
    if (!field || !field[1])
        return (TaskStatus){0};
    TaskStatus status = {.state = field[2]};
    for (int i = 0; field && i <= FIRST_IMAGE_FIELD; i++)
        field = strchr(field + 1, ' ');
    for (int i = 0; field && i < IMAGE_FIELDS; i++)
        status.image = status.image * 31 + strtoull(field, &field, 10);
    return status;
}

void task_close(Task *task)
{
    if (task->descriptor >= 0) {
        close(task->descriptor);
        kept_open--;
    }
    task->descriptor = -1;
}
