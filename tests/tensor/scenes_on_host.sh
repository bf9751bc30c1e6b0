#!/bin/sh
# Builds the scenes in the current folder, as C and as C++ with each compiler, and runs them.
set -eu
here=$(dirname "$0")

for compiler in "gcc -std=c11" "g++ -x c++ -std=c++17" "clang-19 -std=c11" "clang++-19 -x c++ -std=c++17"; do
    $compiler -Wall -Wextra -Wshadow -Wpedantic -Werror -I"$here/../../include" "$here/scenes_on_host.c" -o scenes
    ./scenes
done
