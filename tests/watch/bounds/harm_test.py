"""A run harms neither the user's files nor the rest of a job."""

import json
import os
import shutil
import unittest
from pathlib import Path

from checking import HERE, BoundsTest

COMMAND = os.environ["PLAINFAULT"]
BLUR = [Path(os.environ["BUILD"]) / "examples/bin/blur"]


class Harm(BoundsTest):
    def test_only_an_empty_file_or_an_earlier_output_is_replaced(self):
        others = {"train.py": "print(1)", "a.html": "<!DOCTYPE html><title>mine</title>"}
        others["profile"] = '{"format": 1, "limits": {}}'
        for option in "--output", "--html":
            for name, text in others.items():
                (self.folder / name).write_text(text)
                result = self.execute(COMMAND, "run", option, name, "--", "echo", "ran")
                cause = "it exists, and is not an earlier record or page"
                self.assertEqual(
                    (result.returncode, result.stdout, result.stderr),
                    (2, "", f'plainfault: cannot write "{name}": {cause}\n'),
                )
                self.assertEqual((self.folder / name).read_text(), text)
            (self.folder / "out").write_text("")
            for _ in range(2):
                self.plain([COMMAND, "run", option, "out", "--", "true"])

    def test_a_file_that_the_program_writes_under_that_name_is_kept(self):
        result = self.execute(COMMAND, "run", "-o", "result", "--", "sh", "-c", "echo mine >result")
        self.assertIn('cannot write "result": it exists', result.stderr)
        self.assertEqual((self.folder / "result").read_text(), "mine\n")

    def test_a_record_as_an_editor_saves_it_is_still_a_record(self):
        text = json.dumps(self.checked(["true"]).record, indent=2).replace("\n", "\r\n")
        (self.folder / "record.json").write_bytes(text.encode("utf-8-sig"))
        self.assertEqual(self.checked(["true"]).returncode, 0)

    def test_a_page_says_what_it_quotes_and_can_quote_nothing(self):
        line = "cl_mem image = clCreateBuffer"
        shutil.copy(HERE.parents[2] / "examples/blur/blur.c", self.folder)
        self.plain([os.environ["C_COMPILER"], "-g", "blur.c", "-lOpenCL", "-o", "blur"])
        said = self.checked(["./blur"], "--html", "page.html").stderr
        self.assertRegex(said, r'wrote "page.html", with lines from 1 file:\n  .*blur\.c\n')
        self.assertIn(line, (self.folder / "page.html").read_text())
        self.assertNotIn(
            "wrote", self.checked(["./blur"], "--html", "page.html", "--no-source").stderr
        )
        self.assertNotIn(line, (self.folder / "page.html").read_text())

    def test_the_cache_is_private_even_if_it_was_not(self):
        cache = self.folder / "cache/plainfault"
        for _ in range(2):
            self.checked(BLUR)
            self.assertEqual(len(list(cache.glob("kernels/*"))), 1)
            for folder in cache, cache / "kernels":
                self.assertEqual(folder.stat().st_mode & 0o777, 0o700)
                folder.chmod(0o777)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a folder to another user")
    def test_another_users_cache_is_not_used(self):
        cache = self.folder / "cache/plainfault"
        cache.mkdir()
        os.chown(cache, 65534, -1)
        self.assertEqual(self.checked(BLUR).returncode, 1)
        self.assertEqual(list(cache.iterdir()), [])

    def test_one_of_several_ranks_keeps_its_status_and_report_gives_the_jobs(self):
        for variables, status in [
            ({"OMPI_COMM_WORLD_SIZE": "2"}, 0),
            ({"PMI_SIZE": "8"}, 0),
            ({"SLURM_JOB_ID": "5", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}, 0),
            ({"SLURM_JOB_ID": "5", "SLURM_NTASKS": "4"}, 1),
            ({"SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "1"}, 1),
            ({"OMPI_COMM_WORLD_SIZE": "1"}, 1),
        ]:
            result = self.checked(BLUR, **variables)
            self.assertEqual(result.returncode, status, variables)
            self.assertEqual("keeps its exit status" in result.stderr, status == 0)
        self.assertEqual(self.checked(BLUR, "--fault-status", "3", PMI_SIZE="8").returncode, 3)
        report = [COMMAND, "report", "record.json"]
        self.assertEqual(self.execute(*report).returncode, 0)
        self.assertEqual(self.execute(*report, "--fault-status", "4").returncode, 4)
        self.checked(["true"])
        self.assertEqual(self.execute(*report, "--fault-status", "4").returncode, 0)


if __name__ == "__main__":
    unittest.main()
