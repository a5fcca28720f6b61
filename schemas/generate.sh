#!/bin/sh
# Regenerates veche_schemas/v1 from the .proto files. Needs the dev extra on PATH.
set -eu
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
python -m grpc_tools.protoc -Iproto --python_out="$out" --mypy_out=quiet:"$out" proto/veche/v1/*.proto
# protoc names Python modules after the Protobuf package, and ours live in veche_schemas.
for file in "$out"/veche/v1/*; do
    sed -E -e 's/veche\.v1(\.[a-z_]+_pb2| import)/veche_schemas.v1\1/g' "$file" > "veche_schemas/v1/$(basename "$file")"
done
