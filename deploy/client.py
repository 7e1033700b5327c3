"""Scores the lines of standard input on a SparseCore server, and prints the alerts.

    pip install grpcio grpcio-tools
    python3 deploy/client.py --server 127.0.0.1:50051 < plant.log

It compiles the project's proto/ folder as it starts. tests/clients/grpc.sh runs it.
"""

import argparse
import json
import sys
from pathlib import Path

import grpc

sys.path.append(str(Path(__file__).resolve().parent.parent))
messages, services = grpc.protos_and_services("proto/scoring.proto")


def connect(server: str, authority: Path | None) -> grpc.Channel:
    direct = [("grpc.enable_http_proxy", 0)]
    if authority is None:
        return grpc.insecure_channel(server, direct)
    return grpc.secure_channel(server, grpc.ssl_channel_credentials(authority.read_bytes()), direct)


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores the lines of standard input.")
    parser.add_argument("--server", default="127.0.0.1:50051")
    parser.add_argument("--tls-ca", type=Path, help="the authority of the server's certificate")
    parser.add_argument("--token-file", type=Path)
    flags = parser.parse_args()
    headers = []
    if flags.token_file:
        token = flags.token_file.read_text(encoding="utf-8-sig").split()[-1]
        headers.append(("authorization", f"Bearer {token}"))

    # As bytes, since logs are not always UTF-8. One stream keeps the events in order.
    requests = (messages.ScoreRequest(events=[{"message": line}]) for line in sys.stdin.buffer)
    stub = services.ScoringStub(connect(flags.server, flags.tls_ca))
    try:
        for line, response in enumerate(stub.ScoreStream(requests, metadata=headers), start=1):
            result = response.results[0]
            if result.error:
                print(f"line {line}: {result.error!r}", file=sys.stderr)
            elif result.alert:
                attack = result.attack.decode(errors="replace")
                alert = {"line": line, "attack": attack, "score": result.score, "id": result.id}
                print(json.dumps(alert), flush=True)
    except grpc.RpcError as error:
        sys.exit(f"error: {error.details()}")


if __name__ == "__main__":
    main()
