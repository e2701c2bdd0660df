"""The OpenCL layer, on a program that knows nothing of it."""

# ruff: noqa: E501

import json
import os
import random
import re
import shutil
import subprocess
import unittest

from harness import MIB, PLAINFAULT, SUBJECTS, RunTest, portable

LATE_LAYER = SUBJECTS / "liblate_layer.so"


class OpenCL(RunTest):
    subject = SUBJECTS / "opencl_subject"

    def test_explains_a_failure_when_it_happens_and_sums_up_at_exit(self):
        script = f"buffer {2 * MIB} svm {MIB} say before buffer {2 * MIB} say after release 0"
        result = self.play("--memory-limit 4m", script)
        self.assertEqual((result.stdout, result.returncode), ("0\n0\n-4\n", 0))
        self.assertEqual(
            result.stderr,
            """\
before
plainfault: error: cannot allocate a buffer: it needs 2.0 MiB, and the budget of 4.0 MiB has 1.0 MiB left
  short    by 1.0 MiB, for this request alone
  driver   clCreateBuffer gave CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)
  in use   3.0 MiB of TOTAL, with a budget of 4.0 MiB
  holders  2.0 MiB in 1 allocation, from make_buffer (<buffer>)
           "SVM" 1.0 MiB in 1 allocation, from main (<svm>)
  stack    make_buffer (<buffer>)
           main (<main buffer>)
after
plainfault: 2 allocations on DEVICE
  peak     3.0 MiB in 2 allocations
           2.0 MiB in 1 allocation, from make_buffer (<buffer>)
           "SVM" 1.0 MiB in 1 allocation, from main (<svm>)
  at end   never freed: 1.0 MiB in 1 allocation
           "SVM" 1.0 MiB in 1 allocation, from main (<svm>)
plainfault: 1 allocation failed: 1 budget
""",
        )
        (fault,) = self.record()["faults"]
        self.assertEqual((fault["kind"], fault["bytes"]), ("allocation", 2 * MIB))
        place = f"{fault['function']} ({os.path.basename(fault['file'])}:{fault['line']})"
        self.assertEqual(portable(place), "make_buffer (<buffer>)")

    def test_holders_that_share_a_helper_are_told_apart(self):
        result = self.play("--memory-limit 4k", "image 16 8 array 8 4 2 buffer 2048 release 0")
        image = "2048 bytes in 1 allocation, from make_image under main (<main image>)"
        array = "1024 bytes in 1 allocation, from make_image under main (<main array>)"
        report = subprocess.check_output([PLAINFAULT, "report", self.output], text=True)
        # At the failure, at the peak and at the end, where a lone leak still names its caller.
        for text in (result.stderr, portable(report)):
            lines = re.sub(r"make_image \(.*?\)", "make_image", text).splitlines()
            holders = [line[11:] for line in lines if ", from " in line]
            self.assertEqual(holders, [image, array, image, array, array])

    def test_says_if_the_allocation_to_fail_never_came(self):
        self.assertEqual(
            self.play("-q --fail-allocation 2", "buffer 64").stderr,
            "plainfault: --fail-allocation 2 did nothing, as no process was seen to get that far\n",
        )
        self.assertNotIn("did nothing", self.play("--fail-allocation 1", "buffer 64").stderr)

    def test_program_gets_the_drivers_own_errors(self):
        _, largest, side, slices = map(int, self.plain("limits").split())
        script = (
            f"buffer {largest + 1} buffer {1 << 50} buffer {2**64 - 4} buffer 0 "
            f"image {side + 1} 64 array 1 1 {slices + 1} svm {1 << 50}"
        )
        self.assertEqual(self.play("", script).stdout, self.plain(script))
        expected = ["allocation_limit", "never_fits", "bad_size", "bad_size"]
        expected += ["dimension_limit", "dimension_limit", "never_fits"]
        self.assertEqual(self.verdicts(), expected)
        self.assertEqual(self.play("--memory-limit 1m", script).stdout, self.plain(script))

    def test_empty_buffer_is_a_bad_size(self):
        self.assertEqual(
            self.play("-q", "buffer 0").stderr,
            """\
plainfault: error: cannot allocate a buffer: its size is 0 bytes
  driver   clCreateBuffer gave CL_INVALID_BUFFER_SIZE (-61)
  stack    make_buffer (<buffer>)
           main (<main buffer>)
""",
        )

    def test_writes_a_page_with_the_failure_and_its_source_line(self):
        page = self.folder / "page.html"
        self.play(f"--html {page} --memory-limit 1k", "buffer 2048", cwd=os.environ["BUILD"])
        self.assertIn("it needs 2048 bytes, and the budget of 1024 bytes", page.read_text())
        self.assertIn("line: buffer", page.read_text())

    def test_repeats_are_folded(self):
        result = self.play("--memory-limit 1k", "buffer 2048 " * 100)
        self.assertEqual(result.stderr.count("error:"), 1)
        self.assertEqual(
            result.stderr.splitlines()[-1],
            "plainfault: 100 allocations failed: 100 budget; 99 repeats not shown",
        )
        self.assertEqual([fault["count"] for fault in self.record()["faults"]], [100])

    def test_views_are_not_counted_twice(self):
        self.play("", "buffer 8192 sub 0 sub 0 svm 4096 over-svm")
        self.assertEqual(self.peak_and_live(), (12288, 12288))

    def test_free_counts_when_the_object_is_destroyed(self):
        for held, let_go in (
            ("retain 0 release 0", "release 0"),
            ("sub 0 release 0", "release 1"),
            ("hold 0 release 0", "let-go"),
        ):
            script = f"buffer 8192 {held} buffer 4096 {let_go} buffer 4096"
            self.assertEqual(
                self.play("--memory-limit 8k", script).stdout.split()[-2:], ["-4", "0"]
            )
            self.assertEqual(self.peak_and_live(), (8192, 4096))

    def test_release_that_the_driver_has_not_finished_is_no_leak(self):
        self.play("", "buffer 8192 hold 0 release 0")
        self.assertEqual(self.peak_and_live(), (8192, 0))
        self.play("", "buffer 8192 sub 0 release 0")
        self.assertEqual(self.peak_and_live(), (8192, 8192))

    def test_images_and_svm_are_counted_and_freed(self):
        self.play("", "image 64 32 svm 1000 svm 2000 release 0 free-svm 0 queue-free-svm 1")
        self.assertEqual(self.peak_and_live(), (64 * 32 * 16 + 3000, 0))

    def test_queries_see_the_smaller_device(self):
        self.assertEqual(self.play("", "limits").stdout, self.plain("limits"))
        self.assertEqual(self.play("--memory-limit 999t", "limits").stdout, self.plain("limits"))
        seen = self.play("--memory-limit 64m --device-profile OpenCL-Embedded", "limits").stdout
        self.assertEqual(list(map(int, seen.split())), [64 * MIB, 32 * MIB, 2048, 256])

    def test_sizes_are_read_as_people_write_them(self):
        for text, size in (
            ("0.25GiB", 256 * MIB),
            (" 0.5 gb ", 512 * MIB),
            ("1.5M", 1536 * 1024),
            ("512m", 512 * MIB),
            ("3Ki", 3072),
            ("4096", 4096),
            ("100 bytes", 100),
        ):
            command = self.command("-q", self.subject, "limits")
            command[2:2] = ["--memory-limit", text]
            self.assertEqual(int(subprocess.check_output(command).split()[0]), size)

    def test_profile_gives_its_devices_errors(self):
        profile = self.folder / "phone.json"
        limits = {"total_bytes": 8192, "max_allocation_bytes": 6000, "max_slices": 4}
        profile.write_text(json.dumps({"format": 1, "name": "phone", "limits": limits}))
        script = "array 1 1 4 array 1 1 5 buffer 9000 buffer 6001 buffer 6000 buffer 4000"
        result = self.play(f"--device-profile {profile}", script)
        self.assertEqual(result.stdout.split(), ["0", "-40", "-61", "-61", "0", "-4"])
        self.assertEqual(
            self.verdicts(), ["dimension_limit", "never_fits", "allocation_limit", "full"]
        )

    def test_fails_the_nth_allocation_once(self):
        result = self.play("-q --fail-allocation 3", "buffer 4096 sub 0 svm 64 buffer 64 buffer 64")
        self.assertEqual(result.stdout.split(), ["0", "0", "0", "-4", "0"])
        self.assertEqual(
            result.stderr.splitlines()[0],
            "plainfault: error: cannot allocate a buffer: allocation number 3 was set to fail",
        )

    def test_leak_across_launches_is_growth_and_loading_is_not(self):
        self.play("--memory-limit 10k", "buffer 1024 launch 0 " * 11)
        self.assertEqual(self.verdicts(), ["growing"])
        self.play("--memory-limit 10k", "buffer 1024 " * 11)
        self.assertEqual(self.verdicts(), ["budget"])

    def test_threads_cannot_pass_the_limit_together(self):
        self.assertEqual(self.play("--memory-limit 1m", "race 1024").stdout, "1024\n")
        self.assertEqual((self.peak_and_live(), self.verdicts()), ((MIB, MIB), ["budget"]))

    def test_matches_a_model_of_the_limit(self):
        for seed in range(5):
            choose = random.Random(seed)
            script, statuses, live, peak = [], [], {}, 0
            for _ in range(400):
                if live and choose.random() < 0.45:
                    index = choose.choice(sorted(live))
                    script.append(f"release {index}")
                    del live[index]
                    continue
                size = choose.randint(1, 20000)
                script.append(f"buffer {size}")
                fits = sum(live.values()) + size <= 65536
                if fits:
                    live[len(statuses)] = size
                statuses.append("0" if fits else "-4")
                peak = max(peak, sum(live.values()))
            result = self.play("--memory-limit 64k", " ".join(script))
            self.assertEqual(result.stdout.split(), statuses)
            self.assertEqual(self.peak_and_live(), (peak, sum(live.values())))

    def test_users_own_layer_keeps_working(self):
        environment = {**os.environ, "OPENCL_LAYERS": str(LATE_LAYER)}
        self.assertEqual(self.play("", "buffer 64 launch 0", env=environment).stdout, "0\n-4\n")
        self.assertEqual(self.peak_and_live(), (64, 64))

    def test_failed_launch_names_the_buffer_that_it_first_used(self):
        beneath = f'OPENCL_LAYERS={LATE_LAYER}:$OPENCL_LAYERS exec "$@"'
        script = f"buffer {MIB} sub 0 launch 1".split()
        result = self.wrap("-q", "sh", "-c", beneath, "sh", self.subject, *script)
        self.assertEqual(
            result.stderr,
            """\
plainfault: error: cannot allocate memory for launch "touch": it needs 1.0 MiB, and the cause is unknown
  because  it is past no known limit, and there is no figure for free memory
  new      a buffer 1.0 MiB, from make_buffer (<buffer>)
  driver   clEnqueueTask gave CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)
  in use   1.0 MiB of TOTAL, counting the new
  holders  1.0 MiB in 1 allocation, from make_buffer (<buffer>)
  stack    launch (<launch>)
           main (<main launch>)
""",
        )

    def test_works_from_an_installed_prefix_that_was_moved(self):
        prefix, moved = self.folder / "prefix", self.folder / "some where else"
        install = ["--install", f"{os.environ['BUILD']}/src", "--prefix", prefix]
        subprocess.check_output([os.environ["CMAKE"], *install])
        shutil.move(prefix, moved)
        link = self.folder / "link"
        link.symlink_to(moved / "bin/plainfault")
        command = self.command(
            "-q", "sh", "-c", 'echo "$OPENCL_LAYERS"; "$0" buffer 64', self.subject
        )
        printed = subprocess.check_output([link, *command[1:]], text=True)
        self.assertTrue(printed.startswith(str(moved)), printed)
        self.assertEqual(self.peak_and_live(), (64, 64))


if __name__ == "__main__":
    unittest.main()
