"""plainfault inside another project, through add_subdirectory and FetchContent."""

import shutil
import unittest

from harness import AS_THIS_BUILD, CHECKOUT, CMAKE, FEATURES, HERE, copy_sources
from prefix import Prefix

CORTEX_M4 = [
    "-DCMAKE_SYSTEM_NAME=Generic",
    "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
    "-DCMAKE_C_COMPILER=none",
    "-DCMAKE_CXX_FLAGS=-mcpu=cortex-m4 -fno-exceptions --specs=nosys.specs",
]


class Subproject(Prefix):
    def added(self):
        project = self.consumer()
        copy_sources(project / "plainfault")
        return [project]

    def fetched(self):
        repository = copy_sources(self.folder / "repository")
        git = "git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"
        self.output_of(*git, "init", "--initial-branch=main")
        self.output_of(*git, "add", "--force", ".")
        self.output_of(*git, "commit", "--no-verify", "--no-gpg-sign", "--message=All")
        return [self.consumer(), f"-DPLAINFAULT_URL={repository.as_uri()}"]

    def install_and_delete_the_rest(self, out):
        """Gives the prefix, and the files in it."""
        prefix = self.folder / "prefix"
        self.output_of(CMAKE, "--install", out, "--prefix", prefix)
        for folder in self.folder.iterdir():
            if folder != prefix:
                shutil.rmtree(folder)
        files = (file.relative_to(prefix) for file in prefix.rglob("*") if file.is_file())
        return prefix, sorted(map(str, files))

    def objects(self, out):
        built = [*out.rglob("*.cpp.o"), *out.rglob("*.cpp.obj")]
        return sorted(file.name.split(".")[0] for file in built)


class CheckAlone(Subproject):
    def expect_only_the_consumer(self, project):
        out = self.build(*project, "-DPARTS=check")
        self.assertEqual(self.objects(out), ["check"])
        prefix, files = self.install_and_delete_the_rest(out)
        self.assertEqual(files, ["bin/uses_check"])
        self.expect_reports(prefix / "bin", ["check"])

    def test_added_project_builds_and_installs_nothing_of_its_own(self):
        self.expect_only_the_consumer(self.added())

    def test_fetched_project_builds_and_installs_nothing_of_its_own(self):
        self.expect_only_the_consumer(self.fetched())


class Configuring(Subproject):
    def test_project_in_c_is_told_to_enable_cpp(self):
        project = shutil.copytree(HERE / "c_consumer", self.folder / "c_consumer")
        copy_sources(project / "plainfault")
        lists = project / "CMakeLists.txt"
        added = "add_subdirectory(plainfault)"
        lists.write_text(lists.read_text().replace("find_package(plainfault REQUIRED)", added))
        said = self.output_of(CMAKE, "-S", project, "-B", "out", status=1)
        self.assertIn(
            "plainfault is C++, so a project in C that links it must list CXX in project()",
            " ".join(said.split()),
        )
        lists.write_text(lists.read_text().replace("runtime C)", "runtime C CXX)"))
        self.assertNotIn("Warning", self.output_of(CMAKE, "-S", project, "-B", "out"))

    def test_command_is_configured_without_the_optional_packages(self):
        missing = "nlohmann_json", "OpenCL", "Vulkan", "CUDAToolkit", "SPIRV-Tools"
        options = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in missing]
        said = self.output_of(CMAKE, "-S", CHECKOUT, "-B", "out", *options)
        self.assertIn(
            "plainfault: leaving out saved records and profiles, since nlohmann_json was not found "
            "(Debian: nlohmann-json3-dev)\n",
            said,
        )

    def test_checkout_with_an_odd_name_still_has_every_folder(self):
        checkout = copy_sources(self.folder / "é [1] checkout")
        self.output_of(CMAKE, "-S", checkout, "-B", "out", "-DPLAINFAULT_EXAMPLES=OFF")
        self.assertTrue((self.folder / "out/src/backend/cpu").is_dir())


class BareMetal(Subproject):
    def test_added_project_needs_no_threads_or_c_compiler(self):
        out = self.build(*self.added(), "-DPARTS=check", *CORTEX_M4)
        self.assertEqual(self.objects(out), ["check"])

    def test_headers_installed_on_the_host_serve_another_architecture(self):
        self.output_of(CMAKE, "-S", CHECKOUT, "-B", "headers", "-DPLAINFAULT_LIBRARIES=OFF")
        self.output_of(CMAKE, "--install", "headers", "--prefix", self.folder / "prefix")
        found = f"-DCMAKE_PREFIX_PATH={self.folder}/prefix"
        out = self.build(self.consumer(), found, "-DPARTS=check", *CORTEX_M4)
        self.assertEqual(self.objects(out), ["check"])


class Libraries(Subproject):
    def setUp(self):
        super().setUp()
        self.parts = [part for part in ("plainfault", "opencl") if part in FEATURES]
        self.options = f"-DPARTS={';'.join(self.parts)}", "-DCMAKE_CXX_STANDARD=11"

    def test_fetched_project_builds_only_what_is_linked_and_does_every_job(self):
        self.hide_the_checkout()
        out = self.build(*self.fetched(), *self.options)
        self.assertEqual(list(out.rglob("libplainfault_vulkan.*")), [])
        prefix, files = self.install_and_delete_the_rest(out)
        self.assertEqual(files, sorted(f"bin/uses_{part}" for part in self.parts))
        self.expect_reports(prefix / "bin", self.parts)

    @unittest.skipUnless({"vulkan", "spirv"} <= FEATURES, "this build has no shaders")
    def test_shader_needs_none_of_the_commands_packages(self):
        missing = "CLI11", "fmt", "nlohmann_json", "ClangLibraries", "CUDAToolkit"
        options = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in missing]
        options += [f"-D{each}" for each in (*AS_THIS_BUILD, "CMAKE_BUILD_TYPE=Release")]
        [project] = self.added()
        out = self.build(project, "-DPARTS=vulkan", *options, out=project / "plainfault/build")
        self.expect_reports(out, ["vulkan"])

    def test_added_project_with_shared_libraries_and_the_command_does_every_job(self):
        whole = "BUILD_SHARED_LIBS=ON", "PLAINFAULT_TOOLS=ON", "PLAINFAULT_INSTALL=ON"
        options = [f"-D{each}" for each in (*whole, *AS_THIS_BUILD, "CMAKE_BUILD_TYPE=Release")]
        [project] = self.added()
        out = self.build(project, *self.options, *options, out=project / "plainfault/build")
        self.hide_the_checkout()
        self.expect_reports(out, self.parts)
        prefix, _ = self.install_and_delete_the_rest(out)
        self.assertTrue(list(prefix.rglob("libplainfault.so")))
        self.expect_working(self.moved(prefix))


if __name__ == "__main__":
    unittest.main()
