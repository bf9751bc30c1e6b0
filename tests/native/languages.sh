#!/bin/sh
# languages.sh LIBRARY COMPILER FLAG...: languages.c builds and runs with that compiler, and its misuses do not build.
set -eu
library=$1
shift
command -v "$1" >/dev/null || { echo "skipped: $1 is not installed" && exit 77; }
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
set -- "$@" -Wall -Wextra -Wshadow -Wpedantic -Werror -I "$here/../../include" "$here/languages.c"

env -u LD_PRELOAD "$@" -x none "$library" -Wl,-rpath,"$(dirname "$library")",--allow-shlib-undefined -o "$work/program"
"$work/program"

compiles() { # statement, command
    statement=$1
    shift
    env -u LD_PRELOAD "$@" -c -o "$work/object" -DWRONG="$statement" 2>"$work/messages"
}
compiles 'hy_item(sum, 0) = 1' "$@"
while read -r wrong; do
    if compiles "$wrong" "$@"; then
        echo "this compiles: $wrong" && exit 1
    fi
done <<'END'
hy_item(matrix, 0) = 1
hy_copy(context, bits, corner)
hy_launch(context, scale, hy_grid(1), hy_block(1), &row[0], 1, 1.0f)
hy_launch(context, nothing, hy_block(1), hy_grid(1))
hy_buffer(float) x = hy_buffer_from(context, float, row, 3)
hy_synchronize(context)
END
