"""`submit`, on a real Slurm cluster of one node in this test's own namespace."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD, ROOT, Case, lines_of, run_file, wait_for

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.2)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=localhost NodeAddr=127.0.0.2 CPUs=3
PartitionName=other Nodes=ALL Default=YES State=DOWN
PartitionName=gpu Nodes=ALL
"""


def call(command):
    return subprocess.check_output(command.split(), text=True)


def setUpModule():
    for command in ["ip link set lo up", "ip address add 127.0.0.2/8 dev lo", "hostname localhost"]:
        call(command)
    # Slurm's sockets need a short path. This mount is ours alone.
    folder = Path("/run")
    call(f"mount -t tmpfs none {folder}")
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    for daemon in ["slurmctld", "slurmd"]:
        call(daemon)
    wait_for(lambda: call("sinfo -h -p gpu -o %t") == "idle\n", "the node", 120, 0.5)


def field(job, name):
    return re.search(rf"\b{name}=(\S+)", call(f"scontrol show job {job}"))[1]


def wait_for_the_queue():
    wait_for(lambda: not call("squeue -h"), "the jobs to end", pause=0.5)


class Submit(Case):
    def test_a_cancelled_task_is_named_and_a_requeued_one_resumes(self):
        budget = 20
        # Cached kernels could let a task finish before it is stopped.
        os.environ["XETUNE_CACHE_DIR"] = "cache"
        run_file([8, 16, 24], 1)
        [ids] = self.xetune(
            f"submit run.yaml --shards 3 --budget {budget} --jobs 1 -p gpu --time=30 --json"
        ).json()
        array, merge = ids["array_job"], ids["merge_job"]
        self.assertEqual(field(merge, "TimeLimit"), "00:30:00")

        def trials_of(task):
            return [line for line in lines_of(f"slurm-{array}_{task}.out") if ": trial " in line]

        actions = {2: "scancel", 3: "scontrol requeue"}

        def stop_tasks_midway():
            for task in [task for task in actions if trials_of(task)]:
                call(f"{actions.pop(task)} {array}_{task}")
            return not actions

        wait_for(stop_tasks_midway, "the first trials")
        wait_for(lambda: field(f"{array}_3", "JobState") == "PENDING", "the requeue", pause=0.5)
        # Slurm would wait two minutes. It refuses a job in the second that it stopped it.
        call(f"scontrol update job={array}_3 StartTime=now+3")
        wait_for_the_queue()

        log = Path(f"slurm-{array}_3.out").read_text()
        new, reused = map(int, re.findall(r"after (\d+) new trials?, (\d+) reused", log)[-1])
        self.assertTrue(new > 0 and reused > 0)
        self.assertEqual(new + reused, budget, "no trial is done twice")
        self.assertEqual(field(merge, "ExitCode"), "1:0")
        self.assertIn("unfinished shards: 2/3;", Path(f"slurm-{merge}.out").read_text())
        sizes = [trial["problem"]["m"] for trial in self.trials()]
        self.assertEqual([sizes.count(m) for m in (8, 16, 24)], [budget, len(trials_of(2)), budget])

        # Submitting again does only what is left.
        [ids] = self.xetune("submit run.yaml --shards 3 --budget 20 --json -- -p gpu").json()
        wait_for_the_queue()
        self.assertEqual(field(ids["merge_job"], "ExitCode"), "0:0")
        self.assertEqual([trial["status"] for trial in self.trials()], ["ok"] * 3 * budget)

    def test_nothing_is_queued_for_bad_input(self):
        run_file(8, 1)
        for arguments, code, message in [
            ("absent.yaml --shards 2", 2, "cannot read absent.yaml"),
            ("run.yaml", 2, "--shards is required"),
            ("run.yaml --shards 2 --array=1-9", 2, "sets --array=1-9 itself"),
            ("run.yaml --shards 2 --db absent/x.db", 2, "its folder exists"),
            ("run.yaml --shards 2 --no-such-option", 2, "unrecognized option"),
            ("run.yaml --shards 2 -p absent", 3, "invalid partition"),
        ]:
            self.assertIn(message, self.xetune(f"submit {arguments}", code).stderr())
        elsewhere = self.xetune("submit run.yaml --shards 2", 3, PATH="/none")
        self.assertIn("no sbatch", elsewhere.stderr())
        self.assertEqual(call("squeue -h"), "")

    def test_a_task_refuses_a_run_file_that_has_changed(self):
        run_file(8, 1)
        [ids] = self.xetune("submit run.yaml --shards 1 --hold -p gpu --json").json()
        run_file(16, 1)
        call(f"scontrol release {ids['array_job']},{ids['merge_job']}")
        wait_for_the_queue()
        self.assertIn("changed since it was submitted", "".join(lines_of(f"slurm-{ids['array_job']}_1.out")))
        self.assertEqual(self.trials(), [])

    def test_the_manual(self):
        run_doc = ROOT / "tests/support/run-doc"
        variables = os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
        subprocess.run([run_doc, ROOT / "docs/slurm.md"], check=True, env=variables)
        wait_for_the_queue()
        self.assertEqual(len(self.trials()), 4)


os.environ["PATH"] += ":/usr/sbin:/sbin"
if not all(map(shutil.which, ["ip", "sbatch", "slurmctld", "slurmd"])):
    print("skipped: Slurm is not installed; see scripts/setup")
    sys.exit(77)
unittest.main()
