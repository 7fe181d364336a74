#!/usr/bin/env bash
# tests/one_node_slurm.sh COMMAND [...]   run a command beside a throwaway one-node SLURM
#
# Needs root, and Debian's iproute2, munge, slurmctld, slurmd and slurm-client. The cluster lives in
# namespaces of its own, with only loopback, and ends with the command. CPUS sets its size.
set -euo pipefail
if [ -z "${ONE_NODE_SLURM:-}" ]; then ONE_NODE_SLURM=1 exec unshare --net --mount "$0" "$@"; fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, the resolver finds that there is no IPv4

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
stop() {
    scancel --me 2>/dev/null && sleep 2
    kill "${daemons[@]}" || true
    wait
    rm -rf "$state"
}
trap stop EXIT

mount -t tmpfs tmpfs /etc/slurm # seen only in here; jobs would not inherit SLURM_CONF
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=boltzbook
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
MinJobAge=86400
MessageTimeout=60
NodeName=node NodeAddr=127.0.0.1 CPUs=${CPUS:-1} RealMemory=$((4000 * ${CPUS:-1}))
PartitionName=main Nodes=node Default=YES MaxTime=INFINITE State=UP
CONF

daemon() {
    "$@" >"$state/$1.log" 2>&1 &
    daemons+=($!)
}
await() {
    local deadline=$((SECONDS + 60))
    while ((SECONDS < deadline)); do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 1
    done
    tail "$state"/*.log >&2
    exit 1
}
is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }

mungekey --keyfile "$state/munge.key"
daemon munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
await test -S "$state/munge.socket"
mkdir "$state/controller" "$state/node"
daemon slurmctld -D
daemon slurmd -D -N node
await is_idle
"$@"
