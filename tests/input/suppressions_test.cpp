#include "watch/collector/suppressions.hpp"

#include "input/hostile_text.hpp"
#include "record/scratch.hpp"

namespace plainfault::test {
namespace {

class SuppressionsFile : public ScratchTest {
 protected:
  bool covers(const std::string& rules, const std::string& source) {
    watch::Suppressions suppressions;
    suppressions.load(holding(rules));
    RecordedFault fault;
    fault.file = source;
    return suppressions.covers(fault);
  }

  /// With "F" for the file's name.
  std::string refusal(const std::string& rules) {
    std::string text = thrown_by<std::runtime_error>([&] { return covers(rules, ""); });
    const std::size_t at = text.find(file.string());
    return at == std::string::npos ? text : text.replace(at, file.string().size(), "F");
  }
};

TEST_F(SuppressionsFile, APatternCanHoldSpacesAccentsAndAHash) {
  for (const char* rule : {R"(file="mes noyaux/é #1.cl" # why)", R"(file=mes\ noyaux/é\ \#1.cl)",
                           R"("file=mes noyaux/*")"}) {
    EXPECT_TRUE(covers(rule, "mes noyaux/é #1.cl")) << rule;
    EXPECT_FALSE(covers(rule, "mes")) << rule;
  }
}

TEST_F(SuppressionsFile, ACommentEndsAtAnyKindOfLineEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    EXPECT_TRUE(covers("kernel=k\n# why" + end + "file=a.cl", "a.cl"));
    EXPECT_EQ(refusal("\n# why" + end + "file=\"a"), "F:3: a quotation mark is not closed");
  }
}

TEST_F(SuppressionsFile, WhatWouldHideTooMuchOrNothingIsRefused) {
  EXPECT_EQ(refusal({"file=*\0.cl", 10}), "cannot read F: it is not text in UTF-8");
  EXPECT_EQ(refusal("access=\x1b[2J"),
            "F:1: cannot use \"access=\\x1b[2J\": an access is read or write");
  for (const std::string rule : {"line=2,3", "kernel=k,buffer=a"}) {
    EXPECT_EQ(refusal(rule), "F:1: cannot use \"" + rule +
                                 "\": put spaces between fields, and each choice on its own line");
  }
}

TEST_F(SuppressionsFile, ALineOrAFilePastItsLimitIsRefused) {
  EXPECT_TRUE(covers("file=" + std::string(4091, 'a'), std::string(4091, 'a')));
  EXPECT_EQ(refusal("file=" + std::string(4092, 'a')),
            "F:1: the line is longer than the limit of 4096 bytes");
  EXPECT_EQ(refusal(std::string((1 << 20) + 1, '\n')),
            "cannot read F: it is larger than the limit of 1 MiB");
}

}  // namespace
}  // namespace plainfault::test
