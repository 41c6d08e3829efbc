#!/bin/sh
# Runs a command as two ranks on two "machines": network namespaces with names of their own, joined
# by a virtual cable and to nothing else. Writes what the first received to ./bytes_received.
# Ends with status 77 where namespaces are denied.
set -eu

if [ "$1" != --inside ]; then
  if ! unshare --map-root-user --net --uts ip link add type veth; then
    echo "cannot make a network namespace with a veth pair" >&2
    exit 77
  fi
  exec unshare --map-root-user --net --uts sh "$0" --inside "$@"
fi
shift

within_a_minute() { # repeats a command until it succeeds
  for _ in $(seq 1200); do
    if "$@"; then return; fi
    sleep 0.05
  done
  echo "gave up waiting for: $*" >&2
  exit 1
}
second_exists() { [ "$(readlink "/proc/$second/ns/uts")" != "$(readlink /proc/self/ns/uts)" ]; }
plugged_in() { $1 ip link show cable | grep -q "state UP"; }

unshare --net --uts sleep 600 &
second=$!
trap 'kill $second' EXIT
within_a_minute second_exists
there="nsenter --target $second --net --uts"

ip link add cable type veth peer name cable netns $second
set_up() { # the way in, the name, the address
  $1 sh -c "hostname $2; ip link set lo up; ip address add $3/24 dev cable; ip link set cable up"
}
set_up env first 10.0.0.1
set_up "$there" second 10.0.0.2
for side in env "$there"; do # the cable counts as plugged in up to a second later
  within_a_minute plugged_in "$side"
done

# mpirun calls this in place of ssh, with the host's name and a command.
printf '#!/bin/sh\nshift\nexec %s sh -c "$*"\n' "$there" >enter_host
chmod +x enter_host
if mpirun --version | grep -q HYDRA; then # MPICH
  export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=./enter_host HYDRA_IFACE=cable
  export UCX_TLS=tcp UCX_NET_DEVICES=cable FI_PROVIDER=tcp
  # It looks for the cable in /sys, which shows a namespace only once it is mounted there.
  set -- unshare --mount sh -c 'mount -t sysfs sysfs /sys && exec "$@"' sh "$@"
else # Open MPI 4 and 5
  export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=cable OMPI_MCA_oob_tcp_if_include=cable
  export OMPI_MCA_plm_rsh_agent=./enter_host PRTE_MCA_plm_ssh_agent=./enter_host
  export PRTE_MCA_rmaps_default_mapping_policy=node:oversubscribe
fi
mpirun -np 2 -host 10.0.0.1,10.0.0.2 "$@"
awk '$1 == "cable:" { print $2 }' /proc/net/dev >bytes_received
