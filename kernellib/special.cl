/* erfc, where libclc flushes subnormals, and tgamma, where it is far outside OpenCL's bound. */
#include "kernellib.h"

/* erfc(a) is exp(-a^2) times a smooth function of 2 / (2 + a), which has a minimax fit here. */
BUILTIN float erfc(float x)
{
    float a = fabs(x) > 10.1f ? 10.1f : fabs(x), square = a * a;
    float t = 2.0f / (2.0f + a), u = -0.5f * a * t;
    float p = mad(u, -0x1.fd090cp-5f, -0x1.955fb6p-3f);
    p = mad(u, p, -0x1.4c2f92p-3f);
    p = mad(u, p, 0x1.cf629p-7f);
    p = mad(u, p, -0x1.f5337p-4f);
    p = mad(u, p, -0x1.b97c76p-3f);
    p = mad(u, p, 0x1.f1d354p-2f);
    p = mad(u, p, 0x1.41ba36p+0f);
    p = mad(u, p, 1.0f);
    p *= t;

    float tail = mad(p, fma(-a, a, square), p) * exp(-square);
    return x < 0 ? 2.0f - tail : tail;
}

/* Stirling's series for z >= 10, without its factor z^(z - 1/2). */
static double stirling(double z)
{
    double w = 1 / (z * z);
    double p = mad(w, 1.0 / 156, -691.0 / 360360);
    p = mad(w, p, 1.0 / 1188);
    p = mad(w, p, -1.0 / 1680);
    p = mad(w, p, 1.0 / 1260);
    p = mad(w, p, -1.0 / 360);
    p = mad(w, p, 1.0 / 12);
    return 0x1.40d931ff62706p+1 * exp(p / z) * exp(-z);
}

BUILTIN double tgamma(double x)
{
    double a = fabs(x) > 200 ? 200 : fabs(x), steps = 0, product = 1;

    if (a < 0x1p-54)
        return 1 / x;
    if (x < 0 && rint(x) == x)
        return NAN;
    for (; a + steps < 10; steps++)
        product *= a + steps;

    /* gamma(a) is root * rest, which may each be finite when it is not. */
    double z = a + steps, lost = a - (z - steps);
    double root = pow(z, mad(z, 0.5, -0.25));
    double rest = root * stirling(z) / product;
    rest = mad(rest, lost * 2.3, rest); /* the slope of log(gamma) just above 10 */
    return x > 0 ? root * rest : -M_PI / (x * sinpi(x) * rest) / root;
}

BUILTIN float tgamma(float x)
{
    return (float)tgamma((double)x);
}

VECTORS_UNARY(erfc, float)
VECTORS_UNARY(tgamma, float)
VECTORS_UNARY(tgamma, double)
