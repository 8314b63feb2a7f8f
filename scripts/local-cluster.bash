# A private Slurm and a private SeaweedFS, on loopback, for check-cluster to source.
# Everything is kept in $work, and goes when the shell ends.
# shellcheck shell=bash

work=$(mktemp -d)
mkdir "$work"/{logs,state,spool,store}
declare -A daemons
PATH=$PATH:/usr/sbin

# The user's own cluster and store must play no part.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SINFO_@}" "${!AWS_@}"
export SLURM_CONF=$work/slurm.conf no_proxy=127.0.0.1

# Ten free ports, below those that the kernel hands out.
until port=$((20000 + RANDOM % 1000 * 10)) && [[ -z $(ss -Htan "sport >= $port and sport < $((port + 10))") ]]; do :; done

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Arguments: what is waited for, and a command that succeeds once it is so.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waited in vain for $1"
    sleep 0.2
  done
}

# Arguments: a name, and a command that stays in the foreground.
start() {
  "${@:2}" >>"$work/logs/$1.log" 2>&1 </dev/null &
  daemons[$1]=$!
}

stop() {
  kill -KILL "${daemons[$1]}" || true
  wait "${daemons[$1]}" || true
  unset "daemons[$1]"
} 2>/dev/null

idle() { [[ -z $(squeue --noheader) ]]; }

tidy_up() {
  local status=$? name
  set +e
  if ((status != 0)); then
    tail -n 25 "$work"/logs/* >&2
    [[ ! ${daemons[slurmctld]:-} ]] || timeout 5 squeue --states=all >&2
  fi
  # Jobs would outlive the daemons.
  if [[ ${daemons[slurmd]:-} ]] && timeout 5 scancel --me; then
    for _ in {1..50}; do idle || sleep 0.2; done
  fi
  for name in "${!daemons[@]}"; do stop "$name"; done
  rm -rf "$work" /tmp/seaweedfs-*-grpc-$((port / 10))?.sock # no flag moves those
}
trap tidy_up EXIT
trap 'exit 1' INT TERM HUP

node_is_up() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

start_slurm() {
  # Slurm listens either everywhere, or at the address of the host's name.
  local address
  address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
  [[ $address == 127.* ]] || fail "Slurm would not stay on loopback: give $(hostname) such an address in /etc/hosts"

  cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=/dev/null
SlurmdLogFile=/dev/null
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
KillWait=5
# Finished jobs stay to be looked at.
MinJobAge=3600
# A requeued job is held until its credential expires, by default for 120 s.
AuthInfo=socket=$work/munge.socket,cred_expire=10
SchedulerParameters=sched_interval=1,batch_sched_delay=0
# More cores than the machine may have, so that no job waits for another.
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=node NodeHostname=$(hostname -s) NodeAddr=$address CPUs=16
PartitionName=all Nodes=node Default=YES
END
  chmod a+x "$work" # munged insists that anyone can reach its socket
  mungekey --create --keyfile="$work/munge.key"
  start munged munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munged.pid" --seed-file="$work/munged.seed"
  await munged test -S "$work/munge.socket"
  start slurmctld slurmctld -D
  start slurmd slurmd -D -N node
  await "Slurm's node" node_is_up
}

export AWS_ENDPOINT_URL=http://127.0.0.1:$((port + 2)) AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=check
AWS_SECRET_ACCESS_KEY=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
export AWS_SECRET_ACCESS_KEY

# A client that shares no code with latticebench. Arguments: a path, and options for curl.
s3() {
  curl --silent --show-error --fail --max-time 60 --config <(echo "user = $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY") \
    --aws-sigv4 aws:amz:us-east-1:s3 --header x-amz-content-sha256:UNSIGNED-PAYLOAD "${@:2}" "$AWS_ENDPOINT_URL/$1"
}

# SeaweedFS answers up to 15 s before it takes writes, so only a write shows that it is up.
store_is_up() {
  s3 survey --request PUT
  s3 survey/probe --upload-file "${BASH_SOURCE[0]}" --max-time 2
} &>/dev/null

# Starts it with a bucket named survey. It accepts only the keys in the environment. Argument: the weed command.
start_store() {
  start weed "$1" -logtostderr server -dir="$work/store" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
    -s3 -s3.port=$((port + 2)) -s3.port.grpc=$((port + 3)) -s3.port.iceberg=0 -s3.localSocket="$work/s3.socket" \
    -master.port=$((port + 4)) -master.port.grpc=$((port + 5)) -master.electionTimeout=1s -master.volumeSizeLimitMB=256 \
    -volume.port=$((port + 6)) -volume.port.grpc=$((port + 7)) -volume.max=200 -volume.minFreeSpace=0 \
    -filer.port=$((port + 8)) -filer.port.grpc=$((port + 9)) -filer.localSocket="$work/filer.socket"
  await SeaweedFS store_is_up
}

check_loopback() {
  local name addresses
  for name in slurmctld slurmd weed; do
    addresses=$(ss -Hlntup | awk -v owner="pid=${daemons[$name]}," 'index($0, owner) { print $5 }')
    # No address at all fails too.
    if grep -qv '^127\.' <<<"$addresses"; then fail "$name listens at [$addresses]"; fi
  done
}
