#include "source/timeline/timeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MOST_GPUS 64

typedef struct {
    const char *key, *name;
} TimelineGpu;

struct Timeline {
    pthread_mutex_t lock;
    Names *names;
    LIST(TimelineGpu) gpus;
    TimelineListener *listener;
    void *context;
};

Timeline *timeline_new(void)
{
    Timeline *timeline = alloc_zeroed(1, sizeof *timeline);
    timeline->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    timeline->names = names_new();
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    names_free(timeline->names);
    free(timeline->gpus.items);
    free(timeline);
}

Names *timeline_names(Timeline *timeline)
{
    return timeline->names;
}

int timeline_gpu(Timeline *timeline, const char *key, const char *name)
{
    TimelineGpu gpu = {names_text(timeline->names, key, strlen(key)),
                       name ? names_text(timeline->names, name, strlen(name)) : NULL};
    pthread_mutex_lock(&timeline->lock);
    size_t number = 0;
    while (number < timeline->gpus.count && timeline->gpus.items[number].key != gpu.key)
        number++;
    if (number == timeline->gpus.count && number < MOST_GPUS)
        LIST_ADD(timeline->gpus, gpu);
    pthread_mutex_unlock(&timeline->lock);
    return number < MOST_GPUS ? (int)number : -1;
}

bool timeline_gpu_at(Timeline *timeline, int gpu, const char **key, const char **name)
{
    pthread_mutex_lock(&timeline->lock);
    bool found = gpu >= 0 && (size_t)gpu < timeline->gpus.count;
    if (found) {
        *key = timeline->gpus.items[gpu].key;
        *name = timeline->gpus.items[gpu].name;
    }
    pthread_mutex_unlock(&timeline->lock);
    return found;
}

void timeline_add(Timeline *timeline, const TimelineEvent *event)
{
    pthread_mutex_lock(&timeline->lock);
    if (timeline->listener)
        timeline->listener(timeline->context, event);
    pthread_mutex_unlock(&timeline->lock);
}

void timeline_listen(Timeline *timeline, TimelineListener *listener, void *context)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->listener = listener;
    timeline->context = context;
    pthread_mutex_unlock(&timeline->lock);
}

void timeline_record(Timeline *timeline, int64_t started, Report *report)
{
    (void)timeline, (void)started;
    report_section(report, "program");
}
