"""test_packaging.py CASE: a user's project, app/, builds and runs outside the source tree."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD"])
ICD = "etc/OpenCL/vendors/halyard.icd"
HSA = "halyard/libhsa-runtime64.so.1"
OUTPUT = "1 11 21 31\n"


class Case(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.app = shutil.copytree(Path(__file__).with_name("app"), self.work / "my app")
        self.app_build = self.work / "app build"

    def call(self, *words, status=0, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "DESTDIR"))}
        environment = inherited | {"HALYARD_CACHE_DIR": self.work / "cache"} | variables
        run = subprocess.run(
            words, cwd=self.work, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.assertEqual(run.returncode, status, f"{words}\n{run.stdout}")
        return run.stdout

    def configure_app(self, *options, status=0):
        return self.call("cmake", "-S", self.app, "-B", self.app_build, *options, status=status)

    def run_app(self):
        self.call("cmake", "--build", self.app_build, "--target", "app", "--parallel", str(os.cpu_count()))
        return self.call(self.app_build / "app")

    def expect_rebuild_for_a_header(self):
        self.assertNotIn("Compiling kernel", self.call("cmake", "--build", self.app_build, "--target", "app"))
        (self.app / "include/factor.h").write_text("#define FACTOR 2\n")
        self.assertEqual(self.run_app(), "1 3 5 7\n")

    def expect_library_from(self, folder):
        self.assertIn(f"libhalyard.so.0 => {folder}/", self.call("ldd", self.app_build / "app"))


class Headers(Case):
    def test_each_compiles_alone(self):
        headers = sorted(ROOT.glob("include/halyard/*.h"))
        self.assertTrue(headers)
        sources = [self.work / f"{header.stem}.c" for header in headers]
        for header, source in zip(headers, sources, strict=True):
            source.write_text(f"#include <halyard/{header.name}>\n" * 2 + "extern int not_empty;\n")
        sources.append(self.work / "together.c")
        sources[-1].write_text("#define HY_CHECKED\n" + "".join(f"#include <halyard/{h.name}>\n" for h in headers))
        flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror", f"-I{ROOT}/include"]
        for compiler in ["gcc", "clang-19"]:
            for language in [("-xc", "-std=c11"), ("-xc++", "-std=c++17")]:
                with self.subTest(compiler=compiler, language=language):
                    self.call(compiler, *language, *flags, *sources)


class WithoutLlvm(Case):
    def configure(self, *options, status=0):
        """Once CMake has the C compiler, it finds no other program, llvm-config among them."""
        hide = self.work / "hide.cmake"
        hide.write_text(f'set(CMAKE_FIND_ROOT_PATH "{self.app}")\nset(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM ONLY)\n')
        options += (f"-DCMAKE_PROJECT_halyard_INCLUDE={hide}",)
        return self.call("cmake", "-S", ROOT, "-B", "build", "-GNinja", *options, status=status)

    def test_the_runtime_configures(self):
        self.assertIn("without the OpenCL C compiler", self.configure())
        commands = self.call("ninja", "-C", "build", "-t", "commands")
        for product in ["lib/libhalyard.so", "lib/libhalyard-opencl.so", f"lib/{HSA}", "bin/halyard"]:
            self.assertIn(f"-o {product}", commands)
        self.assertNotRegex(commands, "halyard-hlc|llvm-19|LLVM")

        self.assertIn("needs clang, LLVM", self.configure("-DHALYARD_HLC=ON", status=1))


class Packages(Case):
    def test_the_pair(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.work)
        (runtime,) = self.work.glob("halyard-runtime_*.deb")
        (compiler,) = self.work.glob("halyard-compiler_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", runtime, "Depends"), r"^libc6 \([^)]*\)$")
        for package in ["halyard-runtime (= ", "clang-19", "libclc-19", "libllvm19", "libpng"]:
            self.assertIn(package, self.call("dpkg-deb", "--field", compiler, "Depends"))

        root = self.work / "root"
        self.call("dpkg-deb", "--extract", runtime, root)
        self.assertEqual((root / ICD).read_text(), "/usr/lib/libhalyard-opencl.so\n")
        self.assertTrue((root / "usr/lib/libhalyard-opencl.so").is_file())
        self.assertTrue((root / "usr/lib" / HSA).is_file())
        options = ["-GNinja", f"-Dhalyard_ROOT={root}/usr"]
        self.assertIn("Halyard's compiler", " ".join(self.configure_app(*options, status=1).split()))

        self.call("dpkg-deb", "--extract", compiler, root)
        self.configure_app(*options)
        self.assertEqual(self.run_app(), OUTPUT)
        self.expect_library_from(root)
        self.expect_rebuild_for_a_header()

        shutil.rmtree(root)
        self.call("dpkg-deb", "--extract", runtime, root)
        self.assertEqual(self.call(self.app_build / "app"), "1 3 5 7\n")


class MovedPrefix(Case):
    def test_the_default_prefix_registers_the_platform(self):
        self.call("env", f"DESTDIR={self.work}/staged", "cmake", "--install", BUILD, "--prefix", "/usr/local",
                  "--component", "runtime")
        self.assertEqual((self.work / "staged" / ICD).read_text(), "/usr/local/lib/libhalyard-opencl.so\n")

    def test_cmake_and_pkg_config(self):
        self.call("cmake", "--install", BUILD, "--prefix", "first")
        self.assertEqual((self.work / "first" / ICD).read_text(), f"{self.work}/first/lib/libhalyard-opencl.so\n")
        prefix = (self.work / "first").rename(self.work / "moved prefix")
        self.assertEqual([path for path in prefix.rglob("*") if not path.resolve().is_relative_to(prefix)], [])

        self.configure_app("-GUnix Makefiles", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assertEqual(self.run_app(), OUTPUT)
        self.expect_library_from(prefix)
        self.expect_rebuild_for_a_header()

        flags = self.call("pkg-config", "--cflags", "--libs", "halyard", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
        self.call("cc", self.app / "main.c", f"-I{self.app_build}/app.kernels", *shlex.split(flags), "-o", "plain")
        self.assertEqual(self.call("./plain", LD_LIBRARY_PATH=prefix / "lib"), "1 3 5 7\n")

    def test_hsa_with_a_code_object(self):
        self.call("cmake", "--install", BUILD, "--prefix", "first")
        prefix = (self.work / "first").rename(self.work / "moved prefix")
        example, folder = ROOT / "examples/15_hsa_dispatch", prefix / "lib/halyard"
        self.call("cc", f"{example}.c", '-DHY_SOURCE_FOLDER=""', "-DLITTLEENDIAN_CPU",
                  f"-L{folder}", "-lhsa-runtime64", "-o", "dispatch")
        self.call(prefix / "bin/halyard", "finalize", f"{example}.hsail", "--target", "x86-avx2", "-o", "square.hco")
        self.assertEqual(self.call("./dispatch", "square.hco", LD_LIBRARY_PATH=folder), "4 144 998001\n")
        self.assertIn(f"libhalyard.so.0 => {prefix}/", self.call("ldd", "dispatch", LD_LIBRARY_PATH=folder))


class FetchContent(Case):
    def test_from_a_git_url(self):
        repository = self.work / "repository"
        for folder in ["cmake", "include", "kernellib", "src"]:
            shutil.copytree(ROOT / folder, repository / folder)
        for file in ["CMakeLists.txt", "LICENSE"]:
            shutil.copy(ROOT / file, repository)
        for command in ["init --initial-branch=main", "add .", "commit --message=Sources"]:
            git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
            self.call(*git, *command.split(), GIT_CONFIG_GLOBAL=os.devnull)

        self.configure_app("-GNinja", f"-DHALYARD_URL={repository.as_uri()}", "-DCMAKE_C_FLAGS=-O0")
        self.assertEqual(self.run_app(), OUTPUT)
        self.expect_library_from(self.app_build)
        self.expect_rebuild_for_a_header()
        compile_main = self.call("ninja", "-C", self.app_build, "-t", "commands", "CMakeFiles/app.dir/main.c.o")
        self.assertNotRegex(compile_main.splitlines()[-1], "halyard-src/src|-Wall|_GNU_SOURCE")


if os.environ["SANITIZE"] == "1":
    print("skipped: a sanitized build is not for packaging")
    sys.exit(77)
unittest.main()
