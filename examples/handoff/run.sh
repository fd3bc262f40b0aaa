#!/bin/sh
# Carries examples/coding-session.json from the carrier chat-1 to chat-2, against a private server on loopback.
# Needs a build, curl and openssl. It writes only to a new temporary folder.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d "${TMPDIR:-/tmp}/keepfold-handoff.XXXXXX")"
cp "$here/brief.json" brief.json
cp "$here/../coding-session.json" session.json

# None of your own settings may point the example at a real database or queue.
for name in $(env | sed -n 's/^\(KEEPFOLD_[A-Z0-9_]*\)=.*/\1/p'); do unset "$name"; done
main="$here/../../dist/cli/main.js"
keepfold() { node "$main" "$@"; }
curl() { command curl -q --noproxy '*' "$@"; }

owner=$(keepfold keys create)
: > serve.log
node "$main" serve --port 0 --no-worker --log-level error >> serve.log &
server=$!
trap 'kill $server; wait $server' EXIT
until grep -q 'listening on' serve.log; do kill -0 $server; sleep 0.2; done
url=$(sed -n 's/.*listening on \([^ ]*\).*/\1/p' serve.log)

call() { curl -sS --fail-with-body -w '\n' -H "Authorization: Bearer $1" -X "$2" "$worker$3" ${4:+--data-binary "$4"}; }
worker=$url/v1/swarms/lockers/workers/backend

echo "1. The worker is registered, works, and saves a checkpoint"
call "$owner" PUT "" '{"carrier":"chat-1"}'
old=$(keepfold keys create --role worker --swarm lockers --worker backend --carrier chat-1)
call "$old" PUT /checkpoint '{"epoch":1,"checkpoint":{"branch":"extend-hold","tasksDone":2}}' > worker.json

echo "2. The old carrier is nearly full, and makes a capsule"
openssl genpkey -algorithm ed25519 -out signer.pem && openssl pkey -in signer.pem -pubout -out signer.pub
keepfold handoff plan --record worker.json --transcript session.json --budget 60k --prepare-at 0.8
keepfold handoff create brief.json --record worker.json --transcript session.json --budget 60k --prepare-at 0.8 \
  --private-key signer.pem --intent intent.json -o capsule.json

echo "3. The new carrier starts from the capsule, and asks for the worker"
new=$(keepfold keys create --role worker --swarm lockers --worker backend --carrier chat-2)
keepfold handoff verify capsule.json --public-key signer.pub --render > opening.txt
printf '{"sourceCarrier":"chat-1","targetCarrier":"chat-2","capsule":%s}' "$(cat capsule.json)" |
  call "$new" PUT /transfers/attempt-1 @- > transfer.json

echo "4. The owner approves"
hash=$(keepfold handoff verify capsule.json --public-key signer.pub)
call "$owner" POST /transfers/attempt-1/approve "{\"capsuleHash\":\"$hash\"}" > receipt.json
call "$new" PATCH "" '{"epoch":2,"state":"BUSY","currentTaskId":"task:reminders"}'
! call "$old" PATCH "" '{"epoch":2,"state":"AVAILABLE"}'   # 409 STALE_EPOCH, even with the new epoch

echo "The new conversation's opening message is $PWD/opening.txt"
