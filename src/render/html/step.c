#include "render/html/draw.h"

#define WIDTH 720.0
#define ROW_HEIGHT 26.0
#define MOST_ROWS 4
#define AXIS_HEIGHT 16.0
#define TICKS 4

/* Each has the colour of its position, and all others share the last. */
static const char *const coloured[] = {CLASS_MATMUL,      CLASS_CONVOLUTION, CLASS_ATTENTION,
                                       CLASS_ELEMENTWISE, CLASS_REDUCTION,   CLASS_COLLECTIVE,
                                       CLASS_TRANSFER,    "other kernels"};

static size_t colour_of(const char *class)
{
    size_t colour = 0;
    while (colour + 1 < COUNT_OF(coloured) && !text_equal(class, coloured[colour]))
        colour++;
    return colour;
}

/* A bar stands for several operations, and is as high as they keep the GPU busy. */
static void add_bar(Text *svg, const StepBar *bar, double length)
{
    double height = (ROW_HEIGHT - 2) * fmax(0.1, fmin(1, bar->busy_seconds / bar->seconds));
    html_add(svg,
             "<rect x=%.1f y=%.1f width=%.1f height=%.1f style='fill:var(--c%zu)'><title>%s, "
             "%s</title></rect>",
             WIDTH * bar->start_seconds / length, ROW_HEIGHT * (bar->row + 1) - height,
             fmax(0.5, WIDTH * bar->seconds / length), height, colour_of(bar->class), bar->class,
             text_seconds(bar->busy_seconds).text);
}

void html_step(Text *html, const JobSteps *step)
{
    double length = step->median_seconds;
    Text svg = {0}, legend = {0};
    bool used[COUNT_OF(coloured)] = {0};
    int rows = 0;
    FOR_EACH(bar, step->typical)
        length = fmax(length, bar.start_seconds + bar.seconds);
    FOR_EACH(bar, step->typical)
        if (bar.row >= 0 && bar.row < MOST_ROWS && bar.start_seconds >= 0 && bar.seconds > 0 &&
            known(length)) {
            add_bar(&svg, &bar, length);
            used[colour_of(bar.class)] = true;
            rows = bar.row < rows ? rows : bar.row + 1;
        }
    if (rows == 0)
        return;
    double height = rows * ROW_HEIGHT + AXIS_HEIGHT;
    for (int tick = 1; tick <= TICKS; tick++)
        html_add(&svg, "<text class=end x=%.0f y=%.0f>%s |</text>", WIDTH * tick / TICKS,
                 height - 3, text_seconds(length * tick / TICKS).text);
    for (size_t i = 0; i < COUNT_OF(coloured); i++)
        if (used[i])
            html_add(&legend, "<li><i class='swatch p0' style='--c:var(--c%zu)'></i>%s</li>", i,
                     coloured[i]);
    html_add(html,
             "<figure><figcaption>A typical step, with a row for each stream. Low bars and empty "
             "space are "
             "time in which the GPU is idle.</figcaption><svg viewBox='0 0 %.0f %.0f' role=img "
             "aria-label='The timeline of a typical step' style='width:100%%;max-width:none'>",
             WIDTH, height);
    html_wrap(html, "", &svg, "</svg>");
    html_wrap(html, "<ul class=legend>", &legend, "</ul></figure>");
}
