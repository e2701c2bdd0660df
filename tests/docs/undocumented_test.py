"""The check of public names fails for each kind of name, and passes over those that are hidden."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HEADER = """\
#ifndef PLAINFAULT_A_H
#define PLAINFAULT_A_H
#define PF_SHOWN 1
#define PF_DETAIL_HIDDEN 1
int pf_hidden(void);
namespace plainfault {
namespace detail { struct Hidden { int inside; }; }
class Ledger {
 public:
  Ledger();
  int totals() const { using Local = int; return Local(); }
  bool operator==(const Ledger&) const;
 private:
  struct State { int inside; };
  int bytes_;
};
enum class Verdict { full };
struct Request { int bytes; };
using Alias = Request;
inline constexpr int limit = std::size_t{4} * 2;
void diagnose();
}
#endif
"""
NAMES = [
    *("PF_SHOWN", "plainfault", "Ledger", "totals", "Verdict", "full", "Request", "bytes"),
    *("Alias", "limit", "diagnose"),
]


def undocumented(page):
    with tempfile.TemporaryDirectory() as root:
        Path(root, "README.md").write_text(page)
        Path(root, "include").mkdir()
        Path(root, "include/a.h").write_text(HEADER)
        command = [sys.executable, "-B", Path(__file__).with_name("undocumented.py"), root]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    return done.returncode, done.stdout


def page_without(missing):
    return " ".join(f"`{name}`" for name in NAMES if name != missing)


class Undocumented(unittest.TestCase):
    def test_page_with_each_public_name_passes(self):
        self.assertEqual(undocumented(page_without(None)), (0, ""))

    def test_each_kind_of_name_is_missed(self):
        for name in NAMES:
            with self.subTest(name):
                status, said = undocumented(page_without(name))
                self.assertEqual(status, 1)
                self.assertRegex(said, rf"\Ainclude/a.h:\d+: (\w+::)*{name} is on no page\n\Z")

    def test_word_in_prose_or_in_output_does_not_count(self):
        page = f"{page_without('totals')} totals\n```\ntotals\n```\n"
        said = "include/a.h:11: plainfault::Ledger::totals is on no page\n"
        self.assertEqual(undocumented(page), (1, said))


if __name__ == "__main__":
    unittest.main()
