/* cmocka, and what most tests need beside it. */
#pragma once

#include "model/report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka's fail() macro would hide the project's function, so that is declared first. */
#include "base/error.h"
#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_near(value, expected, tolerance) \
    check_near((value), (expected), (tolerance), #value, __FILE__, __LINE__)
#define assert_mentions(text, part) check_mentions((text), (part), __FILE__, __LINE__)

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line);
void check_mentions(const char *text, const char *part, const char *file, int line);

/* A saved report under tests/fixtures. */
Report *fixture_report(const char *relative_path);
