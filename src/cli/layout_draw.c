/* Draws a layout as a grid: its first mode runs down, and the others across. */
#include "cli/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CELLS = 1 << 16 };

struct cell {
    hy_index index, tile, thread;
    char label[sizeof "#65535 T9223372036854775807"];
};

struct grid {
    const struct layout_drawing *drawing;
    int rows, columns;
    struct cell *cells; /* by coordinate number, so column by column */
    int index_width, label_width;
};

static struct cell *cell_at(const struct grid *grid, int row, int column)
{
    return &grid->cells[column * grid->rows + row];
}

/* The view's indices are numbers of cells. */
static void mark_cells(struct grid *grid, hy_layout_view view, hy_index tile, hy_index thread)
{
    for (hy_index i = 0, size = hy_layout_size(view.layout); i < size; i++) {
        struct cell *cell = &grid->cells[view.offset + hy_layout_at(view.layout, i)];
        cell->tile = tile;
        cell->thread = thread;
    }
}

static hy_layout_error share_tile(struct grid *grid, hy_layout_view tile, hy_index number)
{
    const hy_layout *threads = grid->drawing->threads;
    if (!threads)
        mark_cells(grid, tile, number, 0);
    for (hy_index i = 0; threads && i < hy_layout_size(*threads); i++) {
        hy_index id = hy_layout_at(*threads, i);
        hy_layout_view share = hy_layout_distribute(tile.layout, *threads, id);
        if (share.layout.error)
            return share.layout.error;
        share.offset += tile.offset;
        mark_cells(grid, share, number, id);
    }
    return HY_LAYOUT_OK;
}

/* Tiles are numbered from the first to the first that is empty. */
static hy_layout_error find_owners(struct grid *grid)
{
    hy_tuple shape = hy_layout_shape(grid->drawing->layout);
    hy_layout numbers = hy_layout_col_major(shape);
    for (hy_index number = 0;; number++) {
        hy_layout_view tile =
            hy_layout_tile(numbers, grid->drawing->tile ? *grid->drawing->tile : shape, hy_int(number));
        if (tile.layout.error || !hy_layout_size(tile.layout))
            return number ? HY_LAYOUT_OK : tile.layout.error;
        hy_layout_error error = share_tile(grid, tile, number);
        if (error)
            return error;
    }
}

static void label_cells(struct grid *grid)
{
    const struct layout_drawing *drawing = grid->drawing;
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        struct cell *cell = &grid->cells[i];
        int length = drawing->tile ? sprintf(cell->label, "#%" PRId64, cell->tile) : 0;
        if (drawing->threads)
            length += sprintf(cell->label + length, "%sT%" PRId64, length ? " " : "", cell->thread);
        cell->index = hy_layout_at(drawing->layout, i);
        grid->label_width = MAX(grid->label_width, length);
        grid->index_width = MAX(grid->index_width, snprintf(NULL, 0, "%" PRId64, cell->index));
    }
    grid->index_width = MAX(grid->index_width, snprintf(NULL, 0, "%d", grid->columns - 1));
}

static void put_title(struct text *out, const struct layout_drawing *drawing)
{
    text_puts(out, hy_layout_print(drawing->layout).chars);
    if (drawing->tile)
        text_printf(out, " in tiles of %s", hy_tuple_print(*drawing->tile).chars);
    if (drawing->threads)
        text_printf(out, " over threads %s", hy_layout_print(*drawing->threads).chars);
}

static void put_rule(struct text *out, const struct grid *grid, int margin, int width)
{
    text_printf(out, "\n%*s +", margin, "");
    for (int i = 1; i <= grid->columns * (width + 3); i++)
        text_puts(out, i % (width + 3) ? "-" : "+");
}

static void draw_table(struct text *out, const struct grid *grid)
{
    int margin = snprintf(NULL, 0, "%d", grid->rows - 1);
    int label_width = grid->label_width ? grid->label_width + 1 : 0, width = label_width + grid->index_width;
    put_title(out, grid->drawing);
    text_printf(out, "\n%*s", margin, "");
    for (int column = 0; column < grid->columns; column++)
        text_printf(out, "%*d", width + 3, column);
    put_rule(out, grid, margin, width);
    for (int row = 0; row < grid->rows; row++) {
        text_printf(out, "\n%*d |", margin, row);
        for (int column = 0; column < grid->columns; column++) {
            const struct cell *cell = cell_at(grid, row, column);
            text_printf(out, " %-*s%*" PRId64 " |", label_width, cell->label, grid->index_width, cell->index);
        }
        put_rule(out, grid, margin, width);
    }
}

/* A light colour, for black text. Owners are a golden angle apart; bare indices run from blue to red. */
static unsigned colour_of(const struct grid *grid, const struct cell *cell)
{
    const struct layout_drawing *drawing = grid->drawing;
    int hue = (int)(210 + (drawing->threads ? cell->thread : cell->tile) % 360 * 137) % 360;
    if (!drawing->threads && !drawing->tile)
        hue = 220 - (int)(220.0 * (double)cell->index / (double)hy_layout_cosize(drawing->layout));

    unsigned colour = 0;
    for (int primary = 0; primary < 360; primary += 120) {
        int turn = (hue - primary + 360) % 360, distance = MIN(turn, 360 - turn);
        colour = colour << 8 | (unsigned)(250 - 3 * MIN(MAX(distance - 60, 0), 60) / 2);
    }
    return colour;
}

enum { LETTER_WIDTH = 8, CELL_HEIGHT = 40, GRID_LEFT = 48, GRID_TOP = 56, PADDING = 16 };

static void draw_cell(struct text *out, const struct grid *grid, int row, int column, int width)
{
    const struct cell *cell = cell_at(grid, row, column);
    int x = GRID_LEFT + column * width, y = GRID_TOP + row * CELL_HEIGHT;
    text_printf(out, "<rect x='%d' y='%d' width='%d' height='%d' fill='#%06x' stroke='white'/>", x, y, width,
                CELL_HEIGHT, colour_of(grid, cell));
    if (*cell->label)
        text_printf(out, "<text x='%d' y='%d' font-size='10' fill='#444'>%s</text>", x + width / 2, y + 15,
                    cell->label);
    text_printf(out, "<text x='%d' y='%d'>%" PRId64 "</text>\n", x + width / 2, y + (*cell->label ? 31 : 25),
                cell->index);
}

/* The grid's edge, and the lines between tiles. */
static void draw_borders(struct text *out, const struct grid *grid, int width)
{
    text_printf(
        out, "<path fill='none' stroke='#222' stroke-width='2' stroke-linecap='square' d='M%d %dh%dv%dH%dz",
        GRID_LEFT, GRID_TOP, grid->columns * width, grid->rows * CELL_HEIGHT, GRID_LEFT);
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++) {
            hy_index tile = cell_at(grid, row, column)->tile;
            int x = GRID_LEFT + column * width, y = GRID_TOP + row * CELL_HEIGHT;
            if (row && cell_at(grid, row - 1, column)->tile != tile)
                text_printf(out, "M%d %dh%d", x, y, width);
            if (column && cell_at(grid, row, column - 1)->tile != tile)
                text_printf(out, "M%d %dv%d", x, y, CELL_HEIGHT);
        }
    text_puts(out, "'/>\n");
}

static void draw_svg(struct text *out, const struct grid *grid)
{
    struct text title = {0};
    put_title(&title, grid->drawing);
    int width = MAX(CELL_HEIGHT, LETTER_WIDTH * (MAX(grid->index_width, grid->label_width) + 1));
    int right = GRID_LEFT + MAX(grid->columns * width, LETTER_WIDTH * (int)title.length) + PADDING;
    int bottom = GRID_TOP + grid->rows * CELL_HEIGHT + PADDING;
    text_printf(out,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
                "font-family='monospace' font-size='13' text-anchor='middle'>\n"
                "<rect width='100%%' height='100%%' fill='white'/>\n"
                "<text x='%d' y='24' text-anchor='start' font-weight='bold'>%s</text>\n<g fill='#666'>\n",
                right, bottom, right, bottom, GRID_LEFT, text_string(&title));
    out->failed |= title.failed;
    text_free(&title);

    for (int column = 0; column < grid->columns; column++)
        text_printf(out, "<text x='%d' y='%d'>%d</text>\n", GRID_LEFT + column * width + width / 2,
                    GRID_TOP - 8, column);
    for (int row = 0; row < grid->rows; row++)
        text_printf(out, "<text x='%d' y='%d' text-anchor='end'>%d</text>\n", GRID_LEFT - 8,
                    GRID_TOP + row * CELL_HEIGHT + 25, row);
    text_puts(out, "</g>\n");
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++)
            draw_cell(out, grid, row, column, width);
    draw_borders(out, grid, width);
    text_puts(out, "</svg>");
}

static bool is_drawable(struct layout_answer *answer, hy_layout layout)
{
    hy_index size = hy_layout_size(layout);
    if (layout_accept(answer, size ? layout.error : HY_LAYOUT_EMPTY) && size > MOST_CELLS)
        text_printf(&answer->refusal, "%s has %" PRId64 " coordinates, and at most %d can be drawn",
                    hy_layout_print(layout).chars, size, MOST_CELLS);
    return !answer->refusal.length;
}

void layout_draw(struct layout_answer *answer, struct arena *arena, const struct layout_drawing *drawing)
{
    if (!is_drawable(answer, drawing->layout) ||
        (drawing->threads && !is_drawable(answer, *drawing->threads)))
        return;
    int size = (int)hy_layout_size(drawing->layout);
    int rows =
        hy_layout_rank(drawing->layout) > 1 ? (int)hy_layout_size(hy_layout_mode(drawing->layout, 0)) : 1;
    struct grid grid = {drawing, rows, size / rows, .cells = ARENA_ARRAY(arena, struct cell, size)};
    if (!layout_accept(answer, find_owners(&grid)))
        return;
    label_cells(&grid);
    (drawing->is_svg ? draw_svg : draw_table)(&answer->text, &grid);
}
