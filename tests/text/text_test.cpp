#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "text/file.hpp"
#include "text/rows.hpp"
#include "text/size.hpp"

namespace plainfault::text {
namespace {

TEST(Counts, AreGroupedFromFiveDigits) {
  EXPECT_EQ(times_text(1, true).view(), "once");
  EXPECT_EQ(times_text(4096, true).view(), "4096 times");
  EXPECT_EQ(times_text(100000, false).view(), "at least 100,000 times");
  EXPECT_EQ(number_text(UINT64_MAX).view(), "18,446,744,073,709,551,615");
  EXPECT_EQ(hex_text(UINT64_MAX).view(), "0xffffffffffffffff");
}

TEST(Sizes, AreReadAsPeopleWriteThem) {
  const std::pair<const char*, std::uint64_t> cases[] = {
      {"4096", 4096}, {"4096.0 bytes", 4096}, {" 2 gb\n", 2ULL << 30},           {"1.5G", 3U << 29},
      {".5Ki", 512},  {"0.1KiB", 102},        {"9223372036854775807", INT64_MAX}};
  for (const auto& [given, bytes] : cases) EXPECT_EQ(parse_size(given), bytes) << given;
  for (const char* given :
       {"", ".", "G", "0", "1.5", "1.5b", "-1", "1e3", "1.2.3G", "1,5G", "8 cats", "0.0001k",
        "8388608T", "9223372036854775808", "99999999999999999999"}) {
    EXPECT_EQ(parse_size(given), std::nullopt) << given;
  }
}

TEST(Sizes, WhatAReportWritesReadsBackToWithinItsRounding) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t bytes = 1 + (random() >> (15 + random() % 49));
    const auto read = static_cast<double>(parse_size(size_text(bytes)).value_or(0));
    EXPECT_NEAR(read / static_cast<double>(bytes), 1, bytes < 10000 ? 0 : 0.05) << bytes;
  }
}

TEST(Rows, ComeBackAsTheyWereLaidOut) {
  std::mt19937 random(2);
  const std::string headings[] = {"at", "in use", "left out"};
  const std::string lines[] = {"", " ", "a, b:3", "  source   x", "é"};
  for (int round = 0; round < 300; ++round) {
    std::vector<Row> rows(1 + random() % 4);
    std::string out;
    for (Row& row : rows) {
      row.heading = headings[random() % 3];
      for (auto left = 1 + random() % 3; left != 0; --left) {
        start_line(out, row.lines.empty() ? row.heading : "");
        out += row.lines.emplace_back(lines[random() % 5]);
      }
    }
    const std::vector<Row> read = rows_of(out.substr(1));
    ASSERT_EQ(read.size(), rows.size()) << out;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      EXPECT_EQ(read[index].heading, rows[index].heading) << out;
      EXPECT_EQ(read[index].lines, rows[index].lines) << out;
    }
  }
}

TEST(Rows, TextInAnotherLayoutIsKept) {
  const std::vector<Row> rows = rows_of("first\r\n second");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_THAT(rows[0].lines, testing::ElementsAre("first", " second"));
}

TEST(BoundedFile, ReadsUpToItsLimitAndSaysWhyItStopped) {
  const auto read = [](const std::string& path) {
    BoundedFile file(path, 1);
    const auto bytes = file.rest();
    return bytes ? std::to_string(bytes->size()) : file.error();
  };
  const std::string path = testing::TempDir() + "bounded" + std::to_string(std::random_device()());
  EXPECT_EQ(read(path), "No such file or directory");
  std::ofstream(path) << std::string(1 << 20, 'x');
  EXPECT_EQ(read(path), "1048576");
  std::ofstream(path, std::ios::app) << 'x';
  EXPECT_EQ(read(path), "it is larger than the limit of 1 MiB");
  std::filesystem::remove(path);
  EXPECT_EQ(read("/dev/zero"), "it is larger than the limit of 1 MiB");
  EXPECT_EQ(read(testing::TempDir()), "Is a directory");
}

}  // namespace
}  // namespace plainfault::text
