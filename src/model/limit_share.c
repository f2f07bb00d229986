#include "model/limit_share.h"

LimitShare limit_share(const Measurement *measurement)
{
    double share = measurement->limit > 0 ? measurement->value / measurement->limit : NAN;
    /* What rounds to 100% is at the limit. */
    bool exceeded = round(100 * share) > 100;
    return (LimitShare){exceeded ? NAN : share, exceeded};
}
