/* Built as C and as C++. */
#include "scenes.h"

int main(void)
{
    int elements[HEIGHT * WIDTH], rows[SCENE_COUNT * MAX_NOTES] = {0};
    hy_tensor(int) t = hy_tensor_over(elements, HEIGHT, WIDTH);
    hy_tensor(int) results = hy_tensor_over(rows, SCENE_COUNT, MAX_NOTES);

    number_elements(t);
    play_scenes(hy_read_only(t), results);
    return !scenes_went_well(results);
}
