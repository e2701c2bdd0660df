// The samples are a Cortex-M4's table and log in version 1, which every release must decode.
#include "tokens/log_filter.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <plainfault/core/token.hpp>
#include <plainfault/core/token_site.hpp>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

namespace plainfault::tokens {
namespace {

std::string sample(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(SAMPLES "/" + name, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string section(std::string one_record_a_line) {
  std::replace(one_record_a_line.begin(), one_record_a_line.end(), '\n', '\0');
  return one_record_a_line;
}

class Log : public testing::Test {
 protected:
  static std::string decoded(const std::string& bytes, const SiteTable& table) {
    LogFilter filter(table);
    const std::string most = filter.feed(bytes);
    return most + filter.finish();
  }
  std::string decoded(const std::string& bytes) const { return decoded(bytes, sites); }

  /// The log's token number `index`.
  std::string token(int index) const {
    std::size_t start = log.find('@');
    while (index-- != 0) start = log.find('@', start + 1);
    return log.substr(start, log.find('\n', start) - start);
  }

  const std::string records = sample("v1.table");
  const SiteTable sites{section(records)};
  const std::string log = sample("v1.log");
  std::mt19937 random{1};
};

TEST_F(Log, VersionOneStillDecodes) {
  ASSERT_THAT(log, testing::HasSubstr("@pf1"));
  EXPECT_EQ(decoded(log), sample("v1.txt"));
}

TEST_F(Log, HowTheBytesArriveChangesNothing) {
  for (const std::size_t most : {1, 3, 50}) {
    LogFilter filter(sites);
    std::string output;
    for (std::size_t at = 0, size = 0; at < log.size(); at += size) {
      size = 1 + random() % most;
      output += filter.feed(log.substr(at, size));
    }
    EXPECT_EQ(output + filter.finish(), sample("v1.txt"));
  }
}

TEST_F(Log, KeepsTimestampsColoursAndCrlf) {
  EXPECT_EQ(decoded("[ 1.250] \x1b[31m" + token(3) + "\r\n[ 1.251] ok\r\n"),
            "[ 1.250] \x1b[31merror: -1 is not positive\r\n"
            "  at       in_template, checks.cpp:32\r\n[ 1.251] ok\r\n");
}

TEST_F(Log, PassesOtherTextThroughAtOnce) {
  const std::string other("\xef\xbb\xbfroot@pf1:~ @@pf @pf1ab \0\xff login: ", 35);
  LogFilter filter(sites);
  EXPECT_EQ(filter.feed(other), other);
  EXPECT_EQ(filter.undecoded(), 0U);
}

TEST_F(Log, DecodesALastTokenWithNoNewline) {
  EXPECT_EQ(decoded(token(2)), "  at       passes_on, checks.cpp:65");
}

TEST_F(Log, KeepsATokenThatItCannotDecodeAndSaysWhy) {
  EXPECT_EQ(decoded(token(0), SiteTable("")),
            token(0) + " [plainfault: this token is not from this firmware]");
  EXPECT_EQ(decoded("@pf2abcdefgH\n"),
            "@pf2abcdefgH [plainfault: this token needs a newer plainfault]\n");
}

TEST_F(Log, AnUnknownNameMakesTheTokenUnknown) {
  std::string without = records;
  without.replace(without.find("\"add\""), 5, "\"sub\"");
  EXPECT_EQ(decoded(token(1), SiteTable(section(without))),
            token(1) + " [plainfault: this token is not from this firmware]");
}

TEST_F(Log, DoesNotGuessBetweenTwoSitesWithOneId) {
  std::string long_name;
  for (int word = 0; word < 16; ++word) long_name += " 774778414";  // "...."
  std::string doubled = records;
  std::istringstream lines(records);
  for (std::string line; std::getline(lines, line);) {
    if (line[0] == '=')
      doubled += line.substr(0, line.find(' ', line.find(' ') + 1)) + long_name + "\n";
  }
  EXPECT_EQ(decoded(token(3), SiteTable(section(doubled))),
            token(3) + " [plainfault: two checks in this firmware share this id]");
}

TEST_F(Log, AWrongOrLostLetterNeverGivesAMessage) {
  const std::string letters = "abcdefghijklmnopABCDEFGHIJKLMNOP";
  for (const std::string& whole : {token(0), token(1), token(3)}) {
    for (std::size_t at = 4; at < whole.size(); ++at) {
      std::vector<std::string> damaged = {whole.substr(0, at), std::string(whole).erase(at, 1)};
      for (const char letter : letters) {
        if (letter != whole[at]) damaged.push_back(std::string(whole).replace(at, 1, 1, letter));
      }
      for (const std::string& text : damaged) ASSERT_EQ(decoded(text).substr(0, 4), "@pf1") << text;
    }
  }
}

TEST_F(Log, ATableWithAVastRecordIsRefused) {
  const std::string record = "0, \"\", \"" + std::string(16 << 10, 'a') + '"';
  EXPECT_THAT(
      [&] { SiteTable{record}; },
      testing::ThrowsMessage<std::runtime_error>(testing::StrEq(
          "the .plainfault section has a check whose text is longer than the limit of 16 KiB")));
}

TEST_F(Log, AShortTokenCannotAskForAVastText) {
  const std::string record = "0, \"\", \"" + std::string(16000, 'x') + '"';
  const auto repeating = [&](int names) {
    std::string letters;
    std::uint16_t sum = 0;
    const auto put = [&](std::uint32_t number) {
      for (bool last = false; !last; number >>= 4) {
        last = number < 16;
        letters += static_cast<char>((last ? 'A' : 'a') + number % 16);
        sum = detail::add_to_checksum(sum, letters.back());
      }
    };
    const std::uint32_t id = detail::site_hash(record);
    put(id);
    for (int name = 0; name < names; ++name) {
      for (const std::uint32_t number : {std::uint32_t{PF_TYPE_STRING}, id, 0U}) put(number);
    }
    put(0);
    put(sum);
    return "@pf1" + letters;
  };
  EXPECT_THAT(decoded(repeating(4), SiteTable(record)), testing::StartsWith("error: xxx"));
  EXPECT_EQ(decoded(repeating(5), SiteTable(record)),
            repeating(5) + " [plainfault: this token is damaged or cut short]");
}

TEST_F(Log, ADamagedFunctionNameIsNotShown) {
  std::string damaged = records;
  damaged.replace(damaged.find(" 1868526437 110 "), 16, " 1868526437 111 ");  // passes_oo
  EXPECT_EQ(decoded(token(2), SiteTable(section(damaged))),
            token(2) + " [plainfault: this token is not from this firmware]");
}

TEST_F(Log, ADamagedTableNeverGivesAWrongMessage) {
  const std::string right = decoded(token(0));
  for (int round = 0; round < 100; ++round) {
    std::string table = section(records);
    for (int change = 0; change < 100; ++change) {
      table[random() % table.size()] = "\"\\R(,=9xu \0"[random() % 11];
    }
    EXPECT_THAT(decoded(token(0), SiteTable(table)),
                testing::AnyOf(right, testing::StartsWith(token(0) + " [plainfault: ")));
  }
}

}  // namespace
}  // namespace plainfault::tokens
