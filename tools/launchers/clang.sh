#!/usr/bin/env bash
# clang or clang++, with the paths of its OpenMP runtime and of CUDA.
# tools/recipe.sh has set `command` and `libraries`.
# shellcheck disable=SC2154
here=$(dirname "$(readlink -f "$0")")
command=("${command[@]/@HERE@/"$here"}") libraries=("${libraries[@]/@HERE@/"$here"}")
[[ $0 != *++ ]] || command+=(--driver-mode=g++)
# With a flag for the linker and no file, clang would link nothing instead of answering.
[[ $# != 0 && $* != -v ]] || exec "${command[@]}" "$@"
exec "${command[@]}" --start-no-unused-arguments "${libraries[@]}" --end-no-unused-arguments "$@"
