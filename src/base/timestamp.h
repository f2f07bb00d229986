#pragma once

/* A report's time in seconds since 1970, or NAN. Tools that rewrite a report may have given it an
 * offset or a fraction. */
double timestamp_seconds(const char *time);
