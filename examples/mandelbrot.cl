// The Mandelbrot set, one work-item to a pixel. `make demo` renders it.
//
// Neighbouring pixels leave the loop after different numbers of steps. They still share vector registers:
// those that have left are masked off until the last one is done.
kernel void mandelbrot(global uchar4 *image, float centre_x, float centre_y, float width, int limit)
{
    int column = get_global_id(0), row = get_global_id(1);
    int columns = get_global_size(0), rows = get_global_size(1);
    float pixel = width / columns;
    float cx = centre_x + (column - 0.5f * columns) * pixel;
    float cy = centre_y - (row - 0.5f * rows) * pixel;

    float x = 0, y = 0;
    int steps = 0;
    for (; steps < limit && x * x + y * y <= 256; steps++) {
        float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }

    float3 colour = 0;
    if (steps < limit) {
        // How far the point overshot gives a fraction of a step, which smooths the bands away.
        float escape = fmax(steps + 4 - log2(log2(x * x + y * y)), 1.0f);
        colour = 0.5f + 0.5f * cos(0.9f * sqrt(escape) + (float3)(1.9f, 2.5f, 3.0f));
    }
    image[row * columns + column] = convert_uchar4_sat((float4)(255 * colour, 255));
}
