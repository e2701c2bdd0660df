"""scripts/setup, as a user who is not root, with stand-ins for Debian's tools."""

import os
import shutil
import subprocess
import unittest

from harness import CHECKOUT, Scratch

NOBODY = 65534
GOING_ON = (
    "setup: going on without clang-14, which apt does not offer here.\n"
    "setup: the lists are for Debian 12. To look again, remove build/unoffered.txt.\n"
)


class Setup(Scratch):
    def setUp(self):
        super().setUp()
        lists = self.folder / "scripts/packages/build"
        lists.mkdir(parents=True)
        (lists / "base.apt").write_text("# A comment\ncmake\n\ng++\nclang-14\n")
        shutil.copy(CHECKOUT / "scripts/setup", self.folder / "scripts")
        (self.folder / "installed").write_text("g++\n")
        (self.folder / "bin").mkdir()
        for name in ["bash", "dirname", "echo", "env", "grep", "mkdir", "sed", "sort", "xargs"]:
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        self.stand_in("dpkg-query", 'grep -qxF "$4" installed && echo install ok installed')
        self.stand_in("apt-cache", '[ "$2" = clang-14 ] || echo "  Candidate: 1:2.3"')
        self.stand_in(
            "apt-get",
            'echo "apt-get $*"; [ "$1" = update ] || printf "%s\\n" "$@" >>installed',
        )

    def stand_in(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def run_setup(self, tier="build", options=()):
        user = None
        if os.geteuid() == 0:
            user = NOBODY
            for path in self.folder, *self.folder.rglob("*"):
                os.chown(path, user, -1, follow_symlinks=False)
        done = subprocess.run(
            [self.folder / "scripts/setup", *options, tier],
            cwd=self.folder,
            env={"PATH": str(self.folder / "bin")},
            user=user,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout

    def test_without_sudo_it_gives_the_command_for_root(self):
        said = (
            "setup: packages are missing, and there is no sudo. As root, run:\n"
            "  apt-get update && apt-get install --no-install-recommends clang-14 cmake\n"
        )
        self.assertEqual(self.run_setup(), (1, said))

    def test_package_that_is_not_offered_is_named_and_asked_for_only_once(self):
        self.stand_in("sudo", 'echo -n "sudo "; exec "$@"')
        said = (
            "setup: installing clang-14 cmake\n"
            "sudo apt-get update -qq\n"
            "sudo apt-get install -y -qq --no-install-recommends cmake\n"
        )
        self.assertEqual(self.run_setup(), (0, said + GOING_ON))
        self.assertEqual(self.run_setup(), (0, GOING_ON))
        self.assertEqual(self.run_setup(options=["--strict"]), (1, GOING_ON))

    def test_nothing_is_said_or_asked_for_when_all_is_installed(self):
        (self.folder / "installed").write_text("clang-14\ncmake\ng++\n")
        self.assertEqual(self.run_setup(), (0, ""))
        self.assertEqual(self.run_setup(options=["--strict"]), (0, ""))

    def test_failed_installation_stops_the_build(self):
        self.stand_in("sudo", "exit 100")
        self.assertEqual(self.run_setup(), (100, "setup: installing clang-14 cmake\n"))

    def test_environment_that_cannot_be_made_fails(self):
        (self.folder / "installed").write_text("clang-14\ncmake\ng++\n")
        (self.folder / "scripts/packages/build/base.pip").write_text("numpy\n")
        for name in "cat", "cmp":
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        self.stand_in("python3", "echo there is no venv; exit 3")
        self.assertEqual(self.run_setup(), (1, "setup: installing build/venv\nthere is no venv\n"))

    def test_another_system_gets_the_list(self):
        (self.folder / "bin/dpkg-query").unlink()
        said = (
            "setup: this is not Debian or Ubuntu, so nothing is installed. "
            "The build uses: clang-14 cmake g++\n"
        )
        self.assertEqual(self.run_setup(), (0, said))

    def test_unknown_tier_is_refused(self):
        said = (
            'setup: there is no tier "tests": '
            "choose from build, test, format, all, kit, deb and ci\n"
        )
        self.assertEqual(self.run_setup("tests"), (2, said))


if __name__ == "__main__":
    unittest.main()
