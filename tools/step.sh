#!/usr/bin/env bash
# Runs one step of the set-up as one line on stderr, with its progress. The command's own output
# goes to LOG, whose end is shown if it fails. A quick command that prints nothing gets no line.
# Usage: step.sh LOG WHAT COMMAND...
log=$1 what=$2
shift 2
COUNT='\[[0-9]+/[0-9]+\]' # as Ninja and our Makefile print it

progress() { tail -c 500 "$log" | grep -aoE "$COUNT|[0-9.]+%" | tail -n 1; }

# Until the command's exit status arrives on stdin.
follow() {
    local status='' started='' redraw='' next_report=30
    [ ! -t 2 ] || redraw=$'\r\e[K'"$what ..."
    until [ -n "$status" ]; do
        read -r -t 1 status || [ $? -gt 128 ] || status=1
        [ -s "$log" ] || [ "$SECONDS" -ge 3 ] || [ "${status:-0}" != 0 ] || continue
        [ -n "$started" ] || printf '%s ...' "$what"
        started=yes
        if [ -n "$redraw" ]; then
            printf '%s %s %d s' "$redraw" "$(progress)" "$SECONDS"
        elif [ "$SECONDS" -ge "$next_report" ]; then
            printf ' %s' "$(progress | grep . || echo "($SECONDS s)")"
            next_report=$((SECONDS + 30))
        fi
    done
    if [ "$status" != 0 ]; then
        echo "$redraw failed"
        grep -avE "^$COUNT " "$log" | tail -n 60
        echo "The whole log is $log"
    elif [ -n "$started" ]; then
        echo "$redraw done in $SECONDS s"
    fi
    return "$status"
}

mkdir -p "$(dirname "$log")" && : >"$log" || exit
{
    "$@" >"$log" 2>&1
    echo $?
} | follow >&2
