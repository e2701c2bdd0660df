// The host trusts nothing in a channel.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "fault/bare_channel.hpp"
#include "fault/words.hpp"

namespace plainfault::test {
namespace {

BareChannel with_faults() {
  BareChannel bare;
  const int sizes[] = {4, 5};
  for (int thread = 3; thread >= 0; --thread) expect_zero(bare.at(1, thread), 10 + thread);
  PF_REPORT(bare.at(2, 9), "{} of {} is {}", "axis", PF_SHAPE(sizes, 2), 0.5);
  return bare;
}

TEST(Damage, WhatIsNotAChannelIsNeverTakenForACleanOne) {
  std::vector<char> zeros(channel::size);
  EXPECT_TRUE(channel::failed(zeros.data(), zeros.size()));
  EXPECT_EQ(to_string(channel::decode(zeros.data(), zeros.size())),
            "error: the channel has no mark: it was never initialised, or was overwritten with "
            "zeros");

  const std::string too_small =
      "error: the channel cannot be read: its buffer is null, or smaller than a channel";
  EXPECT_EQ(to_string(channel::decode(nullptr, channel::size)), too_small);
  EXPECT_EQ(to_string(channel::decode(with_faults().words.data(), channel::size - 1)), too_small);
  EXPECT_FALSE(channel::init(zeros.data(), channel::size - 1, channel::Order::in_order));
  EXPECT_FALSE(channel::reset(nullptr, channel::size, channel::Order::in_order));
  EXPECT_THAT(zeros, testing::Each(0));
}

TEST(Damage, AnyChangedWordOfACleanSummaryIsNoticed) {
  BareChannel bare;
  for (std::size_t i = 0; i < channel::summary_size / 4; ++i) {
    bare.words[i] ^= 0x100U;
    EXPECT_TRUE(bare.failed()) << i;
    if (i < 2 * PF_STATUS_WORDS) {
      EXPECT_NE(bare.decode().damage, nullptr) << i;
    }
    bare.words[i] ^= 0x100U;
  }
}

TEST(Damage, ChangedTextOrValuesAreNoticedAndNeverShown) {
  const BareChannel sound = with_faults();
  const FaultReport truth = sound.decode();
  ASSERT_THAT(by_tag(truth), testing::ElementsAre("1: got 10 x4", "2: axis of (4, 5) is 0.5 x1"));
  for (std::size_t i = PF_BODIES; i < sound.words.size(); ++i) {
    if (sound.words[i] == 0 && i % 997 != 0) continue;
    BareChannel bare = sound;
    bare.words[i] ^= 1U << (i % 32);
    const FaultReport report = bare.decode();
    EXPECT_NE(report.damage, nullptr) << i;
    EXPECT_GE(report.faults.size(), 1U) << "one word cannot harm both faults";
    for (const Fault& fault : report.faults) {
      EXPECT_EQ(fault.message, fault.tag == 1 ? "got " + std::to_string(10 + fault.thread[0])
                                              : truth.faults[1].message);
    }
  }
}

TEST(Damage, EveryBitOfASlotItsTextAndItsTagIsCovered) {
  BareChannel bare;
  expect_zero(bare.at(1), 5);
  const auto flip_each_bit = [&](std::size_t from, std::size_t count) {
    for (std::size_t bit = 0; bit < 32 * count; ++bit) {
      bare.words[from + bit / 32] ^= 1U << bit % 32;
      EXPECT_THAT(by_tag(bare.decode()),
                  testing::ElementsAre(testing::StartsWith("the channel was overwritten")));
      bare.words[from + bit / 32] ^= 1U << bit % 32;
    }
  };
  flip_each_bit(PF_HEADS + PF_HEAD_TAG, 2);
  flip_each_bit(PF_BODIES, PF_SLOT_VALUES + 4);
  flip_each_bit(PF_BODIES + PF_SLOT_END - 1, 2);
  flip_each_bit(PF_TEXTS, 2);
  flip_each_bit(PF_TEXTS + PF_TEXT_END - 1, 1);
}

TEST(Damage, FaultSurvivesAnEarlierScribbleOverTheBodies) {
  BareChannel bare;
  std::fill(bare.words.begin() + PF_BODIES, bare.words.end(), 0x3F800000U);
  expect_zero(bare.at(1), 5);
  EXPECT_THAT(
      by_tag(bare.decode()),
      testing::ElementsAre(testing::StartsWith("the channel was overwritten"), "1: got 5 x1"));
}

TEST(Damage, AnEarlierScribbleThatLooksLikeValuesIsNoticedAndNotShown) {
  const auto expect_alone = [](BareChannel& bare, const char* fault) {
    EXPECT_THAT(by_tag(bare.decode()),
                testing::ElementsAre(testing::StartsWith("the channel was overwritten"), fault));
  };
  for (std::uint32_t word = 1; word <= PF_TYPE_SHAPE; ++word) {
    BareChannel bare;
    std::fill(bare.words.begin() + PF_BODIES, bare.words.end(), word);
    PF_REPORT(bare.at(1), "{} is {}", "the row", 5);
    PF_REPORT(bare.at(2), "got {}", "four");
    EXPECT_THAT(by_tag(bare.decode()),
                testing::ElementsAre(testing::StartsWith("the channel was overwritten"),
                                     "1: the row is 5 x1", "2: got four x1"));
  }
  for (std::size_t i = PF_SLOT_VALUES + 7; i < PF_SLOT_END; ++i) {
    BareChannel bare;
    bare.words[PF_BODIES + i] = PF_TYPE_SIGNED;
    PF_CHECK_INDEX(bare.at(1), 7, 0, 3);
    expect_alone(bare, "1: index 7 is out of bounds for dimension 0 with size 3 x1");
  }
}

void reseal(BareChannel& bare) {
  const detail::Words words(bare.words.data());
  for (std::uint32_t slot = 0; slot < PF_RECORDS * PF_SLOTS; ++slot) {
    std::uint32_t& sum = bare.words[PF_BODIES + slot * PF_SLOT_WORDS + PF_SLOT_END];
    if (sum != 0) sum = detail::checksum(words, slot);
  }
}

// The checksums are made right again, so that the noise reaches the code behind them.
TEST(Damage, NoiseNeverCrashesAKernelOrTheHostOrReachesTheTerminal) {
  const BareChannel sound = with_faults();
  std::vector<std::size_t> in_use;
  for (std::size_t i = 0; i < sound.words.size(); ++i) {
    if (sound.words[i] != 0) in_use.push_back(i);
  }
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    BareChannel bare = sound;
    for (int hit = 0; hit < 6; ++hit) {
      const std::size_t i = in_use[random() % in_use.size()];
      const std::size_t length = std::min<std::size_t>(random() % 40, bare.words.size() - i);
      const std::uint32_t mask = random() % 2 == 0 ? ~0U : 0x0F07U;
      std::generate_n(&bare.words[i], length, [&] { return random() & mask; });
    }
    reseal(bare);
    for (std::uint32_t tag = 0; tag < 4; ++tag) expect_zero(bare.at(tag, 4 - tag), 1);
    const std::string text = to_string(bare.decode());
    EXPECT_THAT(text, testing::StartsWith("error: "));
    EXPECT_TRUE(std::none_of(text.begin(), text.end(),
                             [](unsigned char letter) { return letter < ' ' && letter != '\n'; }));
  }
}

}  // namespace
}  // namespace plainfault::test
