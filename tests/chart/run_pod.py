"""Stands in for a kubelet: runs one pod of the API server with a local build, until SIGTERM.

Bubblewrap gives each container the pod's user, its volumes at their paths, and a read-only root.
Pods share one network, so 0.0.0.0 in a ConfigMap becomes the pod's address; nothing else is
changed. It prints `ready` once all three probes pass.
"""

import argparse
import base64
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def get(kind: str, name: str) -> Json:
    found: Json = json.loads(subprocess.check_output(["kubectl", "get", kind, name, "-o", "json"]))
    return found


def make_volume(volume: Json, address: str) -> Path:
    if claim := volume.get("persistentVolumeClaim"):
        folder = Path("claims", get("pvc", claim["claimName"])["metadata"]["uid"])
        (folder / "lost+found").mkdir(parents=True, exist_ok=True)
        return folder
    folder = Path(tempfile.mkdtemp(dir="."))
    if "configMap" in volume:
        for name, text in get("configmap", volume["configMap"]["name"])["data"].items():
            (folder / name).write_text(text.replace('"0.0.0.0:', f'"{address}:'))
    elif "projected" in volume:
        for source in volume["projected"]["sources"]:
            data = get("secret", source["secret"]["name"])["data"]
            for item in source["secret"]["items"]:
                (folder / item["path"]).parent.mkdir(exist_ok=True)
                (folder / item["path"]).write_bytes(base64.b64decode(data[item["key"]]))
    elif "emptyDir" not in volume:
        sys.exit(f"can't make the volume {volume}")
    return folder


def sandbox(spec: Json, container: Json, volumes: dict[str, Path], build: Path) -> list[str]:
    """Bubblewrap's arguments, and then the container's. `sparsecore` is the image's entry point."""
    user = spec["securityContext"]
    words = ["--unshare-user", "--uid", str(user["runAsUser"]), "--gid", str(user["runAsGroup"])]
    words += ["--dev", "/dev", "--ro-bind", "hosts", "/etc/hosts", "--ro-bind", str(build), "/opt"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/proc"):
        words += ["--ro-bind-try", path, path]
    for mount in container["volumeMounts"]:
        bind = "--ro-bind" if mount.get("readOnly") else "--bind"
        words += [bind, str(volumes[mount["name"]]), mount["mountPath"]]
    words += ["--remount-ro", "/", "--chdir", "/", "--clearenv"]
    words += ["--setenv", "PATH", "/opt:/usr/bin:/bin"]
    words += ["--setenv", "LD_LIBRARY_PATH", "/opt/cann-double"]
    return [*words, *container.get("command", ["sparsecore"]), *container.get("args", [])]


def passes(probe: Json, container: Json, address: str) -> bool:
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    try:
        if http := probe.get("httpGet"):
            url = f"http://{address}:{ports[http['port']]}{http['path']}"
            urllib.request.urlopen(url, timeout=probe["timeoutSeconds"]).close()
        else:
            socket.create_connection((address, ports[probe["tcpSocket"]["port"]])).close()
    except OSError:
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pod")
    parser.add_argument("address")
    parser.add_argument("build", type=Path, help="holds sparsecore and cann-double")
    arguments = parser.parse_args()

    spec = get("pod", arguments.pod)["spec"]
    volumes = {volume["name"]: make_volume(volume, arguments.address) for volume in spec["volumes"]}
    for container in spec.get("initContainers", []):
        if subprocess.call(["bwrap", *sandbox(spec, container, volumes, arguments.build)]) != 0:
            return 1

    (container,) = spec["containers"]
    reader, writer = os.pipe()
    server = subprocess.Popen(
        ["bwrap", "--info-fd", str(writer), *sandbox(spec, container, volumes, arguments.build)],
        pass_fds=[writer],
    )
    os.close(writer)
    with open(reader) as info:
        inner = json.load(info)["child-pid"]  # Bubblewrap does not pass signals on.
    signal.signal(signal.SIGTERM, lambda *_: os.kill(inner, signal.SIGTERM))

    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        while not passes(container[probe], container, arguments.address):
            if server.poll() is not None:
                return 1
            time.sleep(0.1)
    print("ready", flush=True)
    return server.wait()


if __name__ == "__main__":
    sys.exit(main())
