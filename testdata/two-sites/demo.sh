#!/bin/sh
# A branch extracts three days of sales, and a centre formats them. The centre is down on the second day.
# Needs gvbsvc and gvbmr95 on the PATH, and exits 0 only if every check holds. See docs/exchange.md.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
centre_pid='' leeds_pid=''
finish() {
  status=$?
  for pid in $centre_pid $leeds_pid; do kill "$pid" 2>/dev/null || true; done
  wait
  [ "$status" = 0 ] || tail -n 20 "$work"/*.log >&2
  cd / && rm -rf "$work"
}
trap finish EXIT
trap 'exit 1' INT TERM
cd "$work"

centre() { gvbsvc --store centre "$@"; }
leeds() { gvbsvc --store leeds "$@"; }
step() { printf '\n== %s\n' "$*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }

await() {
  seconds=0
  until "$@" >/dev/null; do
    [ $((seconds += 1)) -le 120 ] || fail "gave up waiting for: $*"
    sleep 1
  done
}

start_centre() {
  : >centre.log
  gvbsvc --store centre manager --count-messages MSGS "$@" 2>>centre.log &
  centre_pid=$!
  await grep 'is ready' centre.log
}

export_day() {
  gvbmr95 extract "$here/pass.yaml" --dd "sales=$here/sales-$1.csv" --out "work-$1" --quiet
  leeds export sales "work-$1"
}

# An export-done message goes once its batch has been imported.
all_imported() { [ "$(leeds message test)" = "messages: 0" ]; }

step "Join the two sites"
start_centre --site centre --accept-sites 127.0.0.1:0
centre site invite leeds
centre link add leeds/sales --format reports
leeds site join leeds.invitation
leeds subscription add centre/sales
gvbsvc --store leeds manager --count-messages MSGS 2>leeds.log &
leeds_pid=$!

step "Day 1"
export_day 1
await all_imported

step "Day 2, with the centre down"
kill -9 "$centre_pid"
wait "$centre_pid" 2>/dev/null || true
export_day 2
leeds message list
leeds message test --run 2 >/dev/null || fail "run 2 is not waiting"

step "Day 3, with the centre back"
start_centre
export_day 3
await all_imported

step "Each run was imported once, and in order"
centre batch list --imported | tee imported.txt
order=$(awk 'NR > 1 { printf "%s.%s ", $2, $3 }' imported.txt)
[ "$order" = "1.1 2.1 3.1 " ] || fail "the runs and tries imported are $order"

step "The centre's outputs are those of a local run"
for day in 1 2 3; do
  gvbmr95 run "$here/pass.yaml" --dd "sales=$here/sales-$day.csv" --out "local-$day" --quiet
  for output in by_department.csv largest_first.csv; do
    cmp "local-$day/$output" "reports/run-00000$day/$output" || fail "$output of day $day differs"
  done
done
cat reports/run-000003/by_department.csv

step "The counters agree"
sent=$(leeds counts | awk '$2 == "sent" && $4 == "centre" { print $5 }')
received=$(centre counts | awk '$2 == "received" && $4 == "leeds" { print $5 }')
echo "leeds sent $sent, and centre received $received"
[ "$sent $received" = "3 3" ] || fail "each count should be 3"

step "All is well"
