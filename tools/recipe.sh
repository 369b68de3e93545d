#!/usr/bin/env bash
# Makes a script that calls a compiler: TEMPLATE, below two lines that set `command` and `libraries`.
# Usage, from the project's root:
#   recipe.sh write SCRIPT TEMPLATE COMMAND... -- LIBRARIES...    with every path made absolute
#   recipe.sh install BUILD SCRIPT PREFIX    BUILD/SCRIPT, with copies of what it needs from the
#                                            source, from BUILD and from the pinned tools
set -euo pipefail
root=$(pwd -P)

# Each of these sets `path` to what stands in its place.
make_absolute() { [[ $path == /* ]] || path=$root/$path; }

copy_into_prefix() {
    local real copy tool=$path
    until [ -z "$tool" ] || [ -f "$tool/complete" ]; do tool=${tool%/*}; done
    real=$(realpath "$path")
    if [ -n "$tool" ]; then # it lies in a user's cache, which others cannot read
        copy=libexec/offbench/toolchain/${tool##*/}
        [ -e "$prefix/$copy" ] || { mkdir -p "$prefix/$copy" && cp -RT --reflink=auto "$tool" "$prefix/$copy"; }
        copy+=${path#"$tool"}
        [ "$option" != -Wl,-rpath, ] || ln -sfn "../../../$copy" "${script%/*}/lib"
    else
        case $real/ in
            "$build"/*) copy=libexec/offbench/toolchain${real#"$build"} ;;
            "$root"/*) copy=share/offbench${real#"$root"} ;;
            *) return 0 ;;
        esac
        mkdir -p "$(dirname "$prefix/$copy")"
        cp -RLT --remove-destination "$real" "$prefix/$copy"
    fi
    path=@HERE@/../../../$copy
}

# each_path CHANGE ARRAY applies it to every word of the array that is or ends in an existing path.
each_path() {
    local -n words=$2
    local w path
    for w in "${!words[@]}"; do
        [[ ${words[w]} =~ ^(-[ILB]|-Wl,-rpath,|--[a-z-]+=|)([^-].*)$ ]] || continue
        local option=${BASH_REMATCH[1]}
        path=${BASH_REMATCH[2]}
        [[ -e $path && ($option == -[ILB] || $path == */*) ]] || continue
        "$1"
        words[w]=$option$path
    done
}

# write CHANGE    the rest of the script comes from stdin
write() {
    each_path "$1" command
    each_path "$1" libraries
    {
        echo '#!/usr/bin/env bash'
        echo "command=($(printf '%q ' "${command[@]}"))"
        echo "libraries=($(printf '%q ' "${libraries[@]}"))"
        cat
    } >"$script.$$"
    chmod 755 "$script.$$"
    mv "$script.$$" "$script"
}

command=() libraries=()
if [ "$1" = write ]; then
    script=$2
    for (( w = 4; w <= $#; w++ )); do
        [ "${!w}" != -- ] || break
    done
    command=("${@:4:w-4}") libraries=("${@:w+1}")
    tail -n +2 "$3" | write make_absolute
else
    build=$(realpath "$2") prefix=$4 script=$4/libexec/offbench/$3
    eval "$(sed -n 2,3p "$build/$3")"
    tail -n +4 "$build/$3" | write copy_into_prefix
fi
