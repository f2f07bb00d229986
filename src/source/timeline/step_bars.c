#include "source/timeline/step_bars.h"

#define MOST_ROWS 4
/* Operations that start within this share of the step are joined. */
#define NARROWEST_BAR (1.0 / 120)

typedef struct {
    uint32_t stream;
    size_t bar; /* one more than the position of its latest */
    double longest;
} BarRow;

static const char *class_of(const Work *work)
{
    return work->kind                            ? work->kind->class
           : operation_computes(work->operation) ? CLASS_COPY
                                                 : CLASS_TRANSFER;
}

StepBars step_bars(const Stretch *stretch, WorkSpan step)
{
    StepBars bars = {0};
    BarRow rows[MOST_ROWS] = {0};
    double length = span_seconds(stretch, step);
    for (size_t i = step.first; i < step.last; i++) {
        const Work *work = &stretch->work.items[i];
        BarRow *row = rows;
        while (row < rows + MOST_ROWS - 1 && row->bar && row->stream != work->operation->stream)
            row++;
        double start = span_seconds(stretch, (WorkSpan){step.first, i, false});
        double seconds = fmin(operation_seconds(work->operation), length - start);
        if (!row->bar || start - bars.items[row->bar - 1].start_seconds > NARROWEST_BAR * length) {
            LIST_ADD(bars, (StepBar){class_of(work), (int)(row - rows), .start_seconds = start});
            *row = (BarRow){work->operation->stream, bars.count, 0};
        }
        StepBar *bar = &bars.items[row->bar - 1];
        bar->class = seconds > row->longest ? class_of(work) : bar->class;
        row->longest = fmax(row->longest, seconds);
        bar->seconds = fmax(bar->seconds, start + seconds - bar->start_seconds);
        bar->busy_seconds = fmin(bar->seconds, bar->busy_seconds + seconds);
    }
    return bars;
}
