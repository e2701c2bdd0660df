"""Jobs of an OpenCL program. srun is not run: the variables that it documents are set instead."""

import json
import os
import signal
import time
import unittest

from launched import PLAINFAULT, RUN, LaunchTest, portable

SUBJECT = os.environ["SUBJECT"]
NO_ROOM = (
    "cannot allocate a buffer: it needs 800 bytes, and the budget of 1024 bytes has 124 bytes left"
)
WHERE = "  where    on HOST, TIME into its run"


def task(number, tasks=3, job="41", step="0"):
    return {
        "SLURM_JOB_ID": job,
        "SLURM_STEP_ID": step,
        "SLURM_PROCID": str(number),
        "SLURM_NTASKS": "64",
        "SLURM_STEP_NUM_TASKS": str(tasks),
    }


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.01)


class Mpirun(LaunchTest):
    MPIRUN = (
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "oob_tcp_if_include",
        "lo",
    )

    def test_the_rank_that_crashed_leads_and_those_that_were_killed_follow(self):
        script = """if [ $OMPI_COMM_WORLD_RANK != 1 ]; then
                      "$0" buffer 100 && touch $OMPI_COMM_WORLD_RANK && exec sleep 200
                    fi
                    until [ -e 0 ] && [ -e 2 ]; do sleep 0.02; done
                    ulimit -c 0; exec "$0" buffer 900 buffer 800 abort"""
        words = *self.MPIRUN, "-n", "3", *RUN, "--memory-limit", "1k", "--", "sh", "-c", script
        self.assertEqual(self.finish(self.start(*words, SUBJECT))[0], 128 + signal.SIGABRT)
        files = list(self.records.glob("*.json"))
        self.assertEqual(
            sorted(file.name.split("-")[-2] for file in files), ["rank0", "rank1", "rank2"]
        )
        # mpirun does not wait for the collector of a rank that it has killed.
        wait_until(lambda: self.command("report", "records", "--strict").returncode == 0)
        summary, _, peaks, *_ = (paragraph.splitlines() for paragraph in self.report())
        self.assertEqual(
            summary[:2],
            [
                f"rank 1 of 3 failed first: {NO_ROOM}",
                f"{WHERE}; it then ended by signal 6 (SIGABRT)",
            ],
        )
        # Its SIGKILL follows its SIGTERM closely, and either may come first.
        stopped = (
            r" +(others +)?ranks? [02, ]+ had to stop, and ended by signal \d+ \(SIG(TERM|KILL)\)"
        )
        self.assertRegex("".join(summary[2:]), f"^({stopped})+$")
        self.assertEqual(
            peaks[1:3],
            [
                "  highest  900 bytes on rank 1, 9.00 times the median",
                "  lowest   100 bytes on ranks 0, 2",
            ],
        )

    def test_ranks_inside_one_run_each_have_the_access_that_is_printed_once(self):
        words = *RUN, "--", *self.MPIRUN, "-n", "2", os.environ["BLUR"]
        status, errors = self.finish(self.start(*words))
        self.assertEqual((status, errors.count("plainfault: error: ")), (1, 1), errors)
        fault = self.report()[1].splitlines()
        self.assertEqual(
            [fault[0], fault[-1]],
            [
                'error: read at index 3072 is out of bounds for "image" with 3072 elements',
                "  seen     in ranks 0-1",
            ],
        )

    def test_one_run_round_the_whole_job_ends_with_its_summary(self):
        script = """[ $OMPI_COMM_WORLD_RANK = 0 ] && "$0" buffer 1 && exec touch first
                    until [ -e first ]; do sleep 0.02; done; exec "$0" buffer 1 raise 9"""
        words = PLAINFAULT, "run", "--", *self.MPIRUN, "-n", "2", "sh", "-c", script, SUBJECT
        self.assertEqual(
            portable(self.finish(self.start(*words))[1]).splitlines()[-3:],
            [
                "plainfault: rank 1 of 2 failed first: it ended by signal 9 (SIGKILL)",
                WHERE,
                "  others   rank 0 finished",
            ],
        )


class SrunsVariables(LaunchTest):
    def play(self, script, variables):
        words = *RUN, "--memory-limit", "1k", "--", SUBJECT, *script.split()
        return self.finish(self.start(*words, **variables))

    def test_a_later_step_is_shown_without_the_earlier_and_its_absent_task_is_named(self):
        self.play("buffer 1", task(1))
        for number in 2, 0:
            self.assertEqual(
                self.play("buffer 900 buffer 800 exit 3", task(number, step="1"))[0], 3
            )
        self.assertEqual(
            self.summary(),
            [
                f"rank 2 of 3 failed first: {NO_ROOM}",
                f"{WHERE}; it then exited with status 3",
                "  others   rank 0 failed in the same way",
                "  missing  rank 1 left no record, and may have failed sooner",
                "  left out 1 record of an earlier job: FILE",
            ],
        )

    def test_a_task_has_a_record_from_its_start_and_one_that_is_told_to_stop_has_not_failed(self):
        script = "trap 'exit 1' TERM; echo ready; while :; do sleep 0.02; done"
        tasks = [self.start(*RUN, "--", "sh", "-c", script, **task(n, 2)) for n in (0, 1)]
        self.assertEqual([each.stdout.readline() for each in tasks], ["ready\n"] * 2)
        wait_until(lambda: len(list(self.records.glob("[0-9]*.json"))) == 2)
        self.assertEqual(self.summary()[0], "no rank of 2 is known to have failed")
        tasks[0].terminate()
        tasks[1].kill()
        self.assertEqual([self.finish(each)[0] for each in tasks], [1, -signal.SIGKILL])
        self.assertEqual(
            self.summary(),
            [
                "no rank of 2 failed, but the job was stopped",
                "  ranks    rank 0 had to stop",
                "           rank 1 had to stop, and ended by signal 9 (SIGKILL)",
            ],
        )

    def test_the_innermost_launcher_numbers_the_ranks(self):
        torchrun = {"RANK": "5", "LOCAL_RANK": "1", "WORLD_SIZE": "8", "MASTER_PORT": "29500"}
        for variables, expected in [
            (task(1), ["srun", "41.0", 1, 3]),
            (task(1) | {"SLURM_RESTART_COUNT": "2"}, ["srun", "41+2.0", 1, 3]),
            (task(1) | {"PMI_RANK": "1", "PMI_SIZE": "3"}, ["srun", "41.0", 1, 3]),
            (task(1) | {"PMI_RANK": "6", "PMI_SIZE": "12"}, ["mpirun", "41", 6, 12]),
            (task(1) | {"RANK": "0", "WORLD_SIZE": "1"}, ["srun", "41.0", 1, 3]),
            (task(1) | torchrun | {"TORCHELASTIC_RUN_ID": "x"}, ["torchrun", "41.x", 5, 8]),
            (torchrun | {"TORCHELASTIC_RUN_ID": "none"}, ["torchrun", "29500", 5, 8]),
            ({"SLURM_JOB_ID": "41", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, [None] * 4),
            ({"RANK": "-1", "WORLD_SIZE": "../x"}, [None] * 4),
        ]:
            self.finish(self.start(*RUN, "--", "true", **variables))
            (file,) = self.records.iterdir()
            program = json.loads(file.read_text())["runs"][0]["program"]
            file.unlink()
            found = [program.get(name) for name in ("launcher", "job", "rank", "world_size")]
            self.assertEqual(found, expected, variables)

    def test_a_folder_that_cannot_be_made_stops_the_run_before_it_starts(self):
        self.records.touch()
        self.assertEqual(
            self.finish(self.start(*RUN, "--", "touch", "ran")),
            (2, 'plainfault: cannot make the folder "records": Not a directory\n'),
        )
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
