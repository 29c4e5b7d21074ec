#!/usr/bin/env bash
# Stores a snapshot of each command, and what `inspect` says of it, in a new folder. Run it once for
# each version of the format, and never again for that version: the files must keep opening.
set -euo pipefail
microbayes=${MICROBAYES:-microbayes}
log=$(mktemp)
awk 'BEGIN { print "x,y,up,count"; for (i = 0; i < 80; i++)
    printf "%.3f,%.3f,%d,%d\n", sin(i), (i < 40 ? 2 : 9) + sin(i) + sin(i * i), i % 3 == 0, i * i % 7 + 1 }' >"$log"
mkdir "$1"
cd "$1"

store() {
    "$microbayes" "$2" "$log" "${@:3}" --save "$1.snapshot" >/dev/null
    "$microbayes" inspect "$1.snapshot" --json >"$1.json"
}
store regression regress --y y --x x
store tracking regress --y y --x x --forget 0.95 --precision f32
store normal estimate --column y --model normal --precision f32
store bernoulli estimate --column up --model bernoulli
store poisson estimate --column count --model poisson
store exponential estimate --column count --model exponential
store categorical estimate --column count --model categorical
store changepoints changepoints --column y --precision f32
store mixture mixture --columns x,y --components 2
