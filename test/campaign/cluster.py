"""A private Slurm cluster of two nodes, in network and process namespaces of its own."""

import os
import subprocess
from contextlib import contextmanager

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MailProg=/bin/true
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=7001 CPUs=1
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.2 Port=7002 CPUs=1
PartitionName=fuzz Nodes=ALL Default=YES
"""

# Slurm resolves no address until the loopback device has a second one. When the shell has read to
# the end of its input it exits, and the kernel ends every other process of the namespace.
START = """
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
head -c 128 /dev/urandom > munge.key
chmod 600 munge.key
munged --force --socket="$PWD/munge.socket" --key-file="$PWD/munge.key" \\
  --pid-file="$PWD/munge.pid" --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld -i
slurmd -N one
slurmd -N two
echo started
read -r _ || true
"""


@contextmanager
def cluster(folder):
    """Yields the words that run a command inside the cluster."""
    for name in ("state", "spool-one", "spool-two"):
        (folder / name).mkdir(parents=True)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    setting = f"SLURM_CONF={folder}/slurm.conf"
    namespaces = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with subprocess.Popen(
        ["env", setting, *namespaces, "sh", "-c", START],
        cwd=folder,
        env={"PATH": f"{os.environ['PATH']}:/usr/sbin"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        assert holder.stdout.readline() == b"started\n"
        with open(f"/proc/{holder.pid}/task/{holder.pid}/children") as children:
            yield [
                "nsenter",
                "--all",
                "--wd=.",
                "--target",
                children.read().strip(),
                "env",
                setting,
            ]
