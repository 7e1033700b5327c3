#!/usr/bin/env bash
# A real Kubernetes control plane takes the chart, and the pods that it makes run on a local build:
# through an install, a scaling, restores and a move. It all happens on the loopback device of a network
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
  submit "$@" >/dev/null
  helm install sparsecore "$package" "$@" >/dev/null
  echo "ok: the API server accepts the chart with ${*:-its defaults}"
}
upgrade() { helm upgrade sparsecore "$package" --reuse-values "$@" >/dev/null; }

secret() { kubectl get secret "sparsecore-$1" -o "jsonpath={.data.${2/./\\.}}" | base64 -d; }
fetch_credentials() {
  secret tls ca.crt >issuer.pem
  for identity in admin shipper; do secret tokens $identity >$identity.token; done
}

declare -A pods
run_pod() {
  kubectl wait --for create "pod/sparsecore-$1-0" --timeout 2m >/dev/null
  exec python3 "$here/run_pod.py" "sparsecore-$1-0" "${!1}" "$(dirname "$sparsecore")"
}
start() {
  : >"$1.log"
  run_pod "$1" >>"$1.log" 2>&1 &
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
# With no kubelet no pod is ever ready, so this also shows that a broken primary is replaced.
restore() {
  local old
  old=$(uid)
  upgrade --set "backup.restore=$1"
  await is_replaced "$old"
}
backups() { echo "claims/$(kubectl get pvc sparsecore-backups -o 'jsonpath={.metadata.uid}')"; }

helm lint --quiet --strict "$chart"
helm package "$chart" >/dev/null
package=$(echo sparsecore-*.tgz)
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
refused 'move findings-syslog to primary.config' --set config.findings-syslog=tcp://siem.example:514
refused networkPolicy.egress --set primary.config.findings-syslog=tcp://siem.example:514
refused tls.clientAuthoritySecret --set identities.siem.certificateName=siem
refused 'no server would score' --set primary.scores=false
refused backup.enabled --set backup.enabled=false,backup.restore=1

enter manual
sed -n '/^# plant.yaml$/,/^```$/p' "$repository/docs/kubernetes.md" | grep -vF '```' >plant.yaml
submit --values plant.yaml >/dev/null
echo "ok: the API server accepts the manual's example"

enter defaults
install
fetch_credentials
start primary
import
same "the primary scores with an imported model" 1 "$(version primary)"
if call primary shipper models list; then fail "a shipper may list the models"; fi

first=$(uid)
openssl rand -hex 32 | tr -d '\n' >shipper.token
kubectl patch secret sparsecore-tokens -p "{\"stringData\": {\"shipper\": \"$(<shipper.token)\"}}" >/dev/null
upgrade --set replicas.count=1
start replica
same "a replica follows, and the authority and a rotated token outlast an upgrade" 1 "$(version replica)"
same "scaling leaves the primary's pod alone" "$first" "$(uid)"
kubectl wait --for 'jsonpath={.status.expectedPods}=2' pdb/sparsecore >/dev/null

backup=$(call primary admin backup create | grep -oP '"id":\K\d+')
import
await serves replica 2
stop primary
restore 99
if (run_pod primary) >restore.log 2>&1; then fail "a missing backup was restored"; fi
grep -q 'no backup 99' restore.log || fail "a failed restore does not say why" restore.log
grep -q "\"id\":$backup," restore.log || fail "a failed restore does not list the backups" restore.log
restore 0
start primary
same "a failed restore changes nothing" 2 "$(version primary)"
stop primary
restore "$backup"
start primary
await serves replica 1
same "a restore takes both back" 1 "$(version primary)"
import
latest=$(version primary)
stop primary
rm -r claims/*/"before-restore-$backup"
start primary
same "a restart does not restore again" "$latest" "$(version primary)"
stop replica primary

flock --shared "$(backups)" tar -C "$(backups)" --exclude lost+found -c . >backups.tar
mkdir tls tokens
for key in ca.crt tls.crt tls.key; do secret tls $key >tls/$key; done
for key in admin replica shipper siem; do secret tokens $key >tokens/$key; done
helm uninstall sparsecore >/dev/null
same "uninstalling leaves the three claims" 3 "$(kubectl get pvc --no-headers | grep -c Pending)"

enter elsewhere
for kind in tls tokens; do kubectl create secret generic "own-$kind" --from-file $kind >/dev/null; done
install --set backup.every=,tls.existingSecret=own-tls,tokens.existingSecret=own-tokens
start primary
tar -C "$(backups)" --strip-components 1 -x <backups.tar
same "a new installation takes the old one's credentials and backups" "$backup" \
  "$(call primary admin backup list | grep -oP '"id":\K\d+' | grep -x "$backup")"
stop primary
restore "$backup"
start primary
same "and restores one" 1 "$(version primary)"
call primary admin backup create >/dev/null
stop primary

enter everything
install --values "$here/everything.yaml"
kubectl create secret generic clients --from-file ca.crt=authority.pem >/dev/null
fetch_credentials
start primary
import
start replica
as_relay() {
  "$sparsecore" "$@" --server $replica:50051 --tls-ca issuer.pem --tls-server-name sparsecore.example \
    --tls-cert relay.pem --tls-key relay.key 2>>calls.log
}
guess 1 | as_relay score - --ids >scored.json
same "a replica scores for a client certificate" 1 "$(grep -oP '"model_version":\K\d+' scored.json)"
same "and passes its feedback on" 1 \
  "$(as_relay feedback add --id "$(grep -oP '"id":"\K[^"]+' scored.json)" --label guess | grep -oP '"added":\K\d+')"
logger --server $replica --port 5515 --udp --rfc3164 --tag sshd --id=4242 "$(guess 40001)"
call primary admin findings --after 0 >findings.jsonl &
expect_finding 40001 "syslog to the replica becomes a finding on the primary"
stop replica primary

enter ascend
install --values "$chart/values-ascend.yaml" --set replicas.count=1
fetch_credentials
start primary
import
start replica
same "both run on the CANN double" 2 "$(grep -liE 'will run on ascend' primary.log replica.log | wc -l)"
same "the replica scores there" 1 "$(version replica)"
stop replica primary
