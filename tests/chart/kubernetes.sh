#!/usr/bin/env bash
# A real Kubernetes control plane takes the chart, and the pods that it makes run on a local build:
# through an install, a scaling and a restore. It all happens on the loopback device of a network
# namespace of its own. CRDS may name the Prometheus operator's real definitions.
#
#   micromamba create -p DIR -c conda-forge kubernetes-server kubernetes-client kubernetes-helm etcd
#   PATH=DIR/bin:$PATH [CRDS=FILE_OR_FOLDER] tests/chart/kubernetes.sh [SPARSECORE]
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
PATH=$PATH:/usr/sbin
if (($$ != 1)); then
  hash etcd helm kube-apiserver kube-controller-manager kubectl
  "$here/../../scripts/install.sh" bubblewrap iproute2 openssl python3
  exec unshare --map-root-user --net --pid --kill-child --mount-proc "$0" "$@"
fi
crds=$(realpath "${CRDS:-$here/crds.yaml}")
# shellcheck source=tests/clients/common.sh
source "$here/../clients/common.sh"
chart=$repository/deploy/helm/sparsecore
export KUBECONFIG=$folder/kubeconfig KUBECACHEDIR=$folder/cache

# The pods' addresses are not 127.x, so that the servers hold their callers to all that access demands.
primary=192.0.2.1
replica=192.0.2.2
ip link set lo up
for address in $primary $replica; do ip address add "$address" dev lo; done
echo "$primary sparsecore-primary" >hosts

start_control_plane() {
  openssl genrsa -out accounts.key 2>/dev/null
  certificate operator "${issued[@]}" -subj /O=system:masters/CN=operator
  etcd --data-dir etcd >etcd.log 2>&1 &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --shutdown-delay-duration 0s \
    --service-cluster-ip-range 10.96.0.0/24 --service-account-issuer test \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --tls-cert-file server.pem --tls-private-key-file server.key --client-ca-file authority.pem \
    >apiserver.log 2>&1 &
  disown -a # They are slow to stop, and end with the namespace.
  {
    kubectl config set-cluster test --server https://127.0.0.1:6443 --certificate-authority authority.pem
    kubectl config set-credentials operator --client-certificate operator.pem --client-key operator.key
    kubectl config set-context test --cluster test --user operator
    kubectl config use-context test
  } >/dev/null
  until quietly kubectl get --raw /readyz; do
    ((SECONDS < 300)) || fail "the API server did not start" apiserver.log
    sleep 1
  done
  kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
    --controllers statefulset,serviceaccount,disruption >controllers.log 2>&1 &
  disown
  kubectl apply --server-side -f "$crds" >/dev/null
  kubectl wait --for condition=established crd --all >/dev/null
}

quietly() { "$@" >/dev/null 2>&1; }
fail() {
  echo "FAILED: $1" >&2
  tail -n 20 "${@:2}" /dev/null >&2
  exit 1
}
# Takes what it shows, the right answer, and the one that came.
same() { if [[ $2 == "$3" ]]; then echo "ok: $1"; else fail "$1: expected $2, got $3"; fi; }

# Goes on in a new namespace, which holds its pods to the restricted Pod Security Standard.
enter() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/{enforce,warn}=restricted
  kubectl config set-context --current --namespace "$1"
} >/dev/null

submit() {
  helm template sparsecore "$chart" "$@" >rendered.yaml &&
    kubectl apply -f rendered.yaml --dry-run=server --validate=strict --warnings-as-errors
}
refused() {
  if submit "${@:2}" >refusal.log 2>&1; then fail "${*:2} was accepted"; fi
  grep -qF "$1" refusal.log || fail "${*:2} was refused, but not for '$1'" refusal.log
  echo "ok: refused ${*:2}"
}
install() {
  enter "$1"
  submit "${@:2}" >/dev/null
  helm install sparsecore "$chart" "${@:2}" >/dev/null
  echo "ok: the API server accepts the chart: $1"
}
upgrade() { helm upgrade sparsecore "$chart" --reuse-values "$@" >/dev/null; }

secret() { kubectl get secret "sparsecore-$1" -o "jsonpath={.data.${2/./\\.}}" | base64 -d; }
fetch_credentials() {
  secret tls ca.crt >issuer.pem
  for identity in admin shipper; do secret tokens $identity >$identity.token; done
}

declare -A pods
start() {
  kubectl wait --for create "pod/sparsecore-$1-0" --timeout 2m >/dev/null
  : >"$1.log"
  python3 "$here/run_pod.py" "sparsecore-$1-0" "${!1}" "$(dirname "$sparsecore")" >>"$1.log" 2>&1 &
  pods[$1]=$!
  await grep -qx ready "$1.log"
}
stop() {
  for role in "$@"; do
    kill "${pods[$role]}"
    wait "${pods[$role]}" || fail "the $role did not stop cleanly" "$role.log"
  done
}

# Takes a role, an identity and a command.
call() {
  "$sparsecore" "${@:3}" --server "${!1}:50051" --tls-ca issuer.pem --tls-server-name sparsecore \
    --token-file "$2.token" 2>>calls.log
}
version() { guess 1 | call "$1" shipper score - | grep -oP '"model_version":\K\d+'; }
serves() { [[ $(version "$1") == "$2" ]]; }
import() { call primary admin models import model --activate >/dev/null; }
uid() { kubectl get pod sparsecore-primary-0 -o 'jsonpath={.metadata.uid}' --ignore-not-found; }
is_replaced() { [[ $(uid) != "$1" ]]; }

helm lint --quiet --strict "$chart"
same "the chart is of this release" "$("$sparsecore" --version)" \
  "sparsecore $(sed -n 's/^appVersion: //p' "$chart/Chart.yaml")"
"$sparsecore" models export 1 model --store store 2>/dev/null
start_control_plane

enter broken
refused 'unknown field "spec.template.spec.nodeSelecter"' --set pod.nodeSelecter.a=b
refused 'violate PodSecurity "restricted' --set pod.hostPID=true
refused 'must be less than or equal to memory limit' --set primary.resources.requests.memory=9Gi
refused replicaCount --set replicaCount=2
refused 'the chart sets listen' --set config.listen=127.0.0.1:1
refused 'move findings-file to primary.config' --set config.findings-file=/tmp/findings
refused networkPolicy.egress --set primary.config.findings-syslog=tcp://siem.example:514
refused tls.clientAuthoritySecret --set identities.siem.certificateName=siem
refused 'no server would score' --set primary.scores=false
refused backup.enabled --set backup.enabled=false,backup.restore=1

install defaults
fetch_credentials
start primary
import
same "the primary scores with an imported model" 1 "$(version primary)"
if call primary shipper models list; then fail "a shipper may list the models"; fi

first=$(uid)
upgrade --set replicas.count=1
start replica
same "a replica follows, and the old authority and tokens hold" 1 "$(version replica)"
same "scaling leaves the primary's pod alone" "$first" "$(uid)"
kubectl wait --for 'jsonpath={.status.expectedPods}=2' pdb/sparsecore >/dev/null

backup=$(call primary admin backup create | grep -oP '"id":\K\d+')
import
await serves replica 2
stop primary
upgrade --set "backup.restore=$backup"
kubectl delete pod sparsecore-primary-0 --ignore-not-found >/dev/null
await is_replaced "$first"
start primary
await serves replica 1
same "a restore takes both back" 1 "$(version primary)"
import
latest=$(version primary)
stop primary
start primary
same "a restart does not restore again" "$latest" "$(version primary)"
stop replica primary

install everything --values "$here/everything.yaml"
kubectl create secret generic clients --from-file ca.crt=authority.pem >/dev/null
fetch_credentials
start primary
import
start replica
same "a replica scores for a client certificate" 1 "$(guess 1 | "$sparsecore" score - \
  --server $replica:50051 --tls-ca issuer.pem --tls-server-name sparsecore.example \
  --tls-cert relay.pem --tls-key relay.key 2>>calls.log | grep -oP '"model_version":\K\d+')"
logger --server $replica --port 5515 --udp --rfc3164 --tag sshd --id=4242 "$(guess 40001)"
call primary admin findings --after 0 >findings.jsonl &
expect_finding 40001 "syslog to the replica becomes a finding on the primary"
stop replica primary

install ascend --values "$chart/values-ascend.yaml" --set replicas.count=1
fetch_credentials
start primary
import
start replica
same "both run on the CANN double" 2 "$(grep -liE 'loaded model .* on .*ascend' primary.log replica.log | wc -l)"
same "the replica scores there" 1 "$(version replica)"
stop replica primary
