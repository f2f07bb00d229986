#include "base/timestamp.h"

#include <math.h>
#include <string.h>
#include <time.h>

double timestamp_seconds(const char *time)
{
    struct tm parts = {0};
    const char *rest = time ? strptime(time, "%FT%T", &parts) : NULL;
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &parts))
        return NAN;
    long offset = parts.tm_gmtoff;
    return (double)(timegm(&parts) - offset);
}
