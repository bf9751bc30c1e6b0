"""Programs that report their own results. They exit with 0 after many kinds of failure, so their output is read."""
import re
import subprocess
import unittest


def output_of(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    text = re.sub(r"\x1b\[\d+m", "", result.stdout)  # colours
    if result.returncode != 0:
        raise AssertionError(f"{command[0]} exited with {result.returncode}:\n{text}")
    return text


class Clinfo(unittest.TestCase):
    def test_no_query_fails(self):
        text = output_of("clinfo")
        self.assertRegex(text, r"Platform Name +Halyard")
        self.assertRegex(text, r"Preferred work group size multiple \(kernel\) +\d+")  # it built a kernel
        self.assertEqual(re.findall(r".*<.*(?:error|mismatch).*", text), [])


class Clpeak(unittest.TestCase):
    def test_every_measurement_is_made(self):
        text = output_of("clpeak")
        self.assertNotRegex(text, r"(?i)skipped|error|\(-\d+\)")
        for heading in ("Global memory bandwidth", "Single-precision", "Half-precision", "Double-precision",
                        "Integer compute (", "Integer compute Fast"):
            self.assertRegex(text, re.escape(heading) + r".*\n(?: +\w+ *: \d+\.\d+\n){5}")
        self.assertRegex(text, r"enqueueReadBuffer +: \d")
        self.assertRegex(text, r"Kernel launch latency : \d")


class Clblast(unittest.TestCase):
    def check(self, routine, precisions="SDCZ"):
        """CLBlast compares with the host's BLAS, and skips ("-") the sizes that it knows to be invalid."""
        reports = output_of(f"clblast_test_x{routine}").split("Starting tests for the '")[1:]
        for precision in precisions:
            with self.subTest(precision=precision):
                own = [report for report in reports if report.startswith(precision + routine.upper())]
                self.assertTrue(own)
                for report in own:
                    marks = "".join(re.findall(r"^   (\S+)$", report, re.MULTILINE))
                    self.assertEqual(set(marks) - set(".-"), {":"}, report)
                    self.assertRegex(report, r" 0 test\(s\) failed")

    def test_axpy(self):
        self.check("axpy")

    def test_dot(self):
        self.check("dot", "SD")
        self.check("dotu", "CZ")
        self.check("dotc", "CZ")

    def test_gemv(self):
        self.check("gemv")

    def test_gemm(self):
        self.check("gemm")

    def test_trsm(self):
        self.check("trsm")


if __name__ == "__main__":
    unittest.main()
